"""Export out-of-fold and test predictions, and import a teammate's as candidates for the blend."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.execution.jobs import Workers
from stackbike.outputs.folds_file import check_folds, write_folds
from stackbike.outputs.prediction_files import Sheet
from stackbike.stacking.final_fits import member_predictions
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import is_current
from stackbike.store.fits import Fits
from stackbike.store.lock import exclusive
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Candidate, Member
from stackbike.store.stack import Stack
from stackbike.text import table
from stackbike.workflows.rescore import rescore

OOF, TEST, FOLDS = ".oof.csv", ".test.csv", "folds.csv"
LONGEST_NAME = 60


@dataclass(frozen=True, repr=False)
class Exported:
    folder: Path
    names: list[str]

    def __repr__(self) -> str:
        if not self.names:
            return f"Wrote {self.folder / FOLDS}. This workspace has no predictions of its own yet."
        files = table((name + OOF, name + TEST) for name in self.names)
        return f"Wrote {FOLDS} and these predictions to {self.folder}\n{files}"


@dataclass(frozen=True, repr=False)
class Imported:
    metric: str
    scores: dict[str, float]

    def __repr__(self) -> str:
        rows = [(name, f"{score:.4f}") for name, score in self.scores.items()]
        return (
            f"{table([('imported', self.metric), *rows])}\n\n"
            "The rows and folds match, and `stackbike blend` will weigh these with the trials.\n"
            "The files cannot show what their models saw: outside data, later rows, or the "
            "held-out answers."
        )


def export_predictions(folder: Path, workers: Workers, out: Path, everything: bool) -> Exported:
    # Files left from another export would be imported along with these.
    if out.exists() and any(out.iterdir()):
        raise StackbikeError(f"{out} is not empty. Export to a new folder.")
    project = Project.open(folder)
    task, run, members = project.task, project.run, _own_members(project, workers, everything)
    with exclusive(folder, "blend"):
        needed = [(member, np.ones(len(task.test), bool)) for member in members]
        fitted = member_predictions(needed, task, workers, Fits(project, task))
    write_folds(out / FOLDS, task, project.folds)
    held_out, test = Sheet.out_of_fold(task, project.folds), Sheet.test(task)
    for name, prediction in fitted.items():
        held_out.write(out / (name + OOF), run.oof(name))
        test.write(out / (name + TEST), prediction.values)
    return Exported(out, list(fitted))


def _own_members(project: Project, workers: Workers, everything: bool) -> list[Member]:
    own = (each for each in project.run.candidates() if each.member.family != IMPORTED)
    if not any(each.state == "complete" for each in own):
        return []
    rescore(project, workers)
    members = [each.member for each in project.complete() if is_current(each, project)]
    if not everything:
        stack = Stack.load(project.run)
        # A refitted blend has no out-of-fold predictions on today's data.
        if stack is None or stack.facts.get("refitted"):
            stack = learn_stack(project)
        names = {member.name for member in stack.members}
        members = [member for member in members if member.name in names]
    return [member for member in members if member.family != IMPORTED]


def import_predictions(folder: Path, source: Path, name: str | None, past_only: bool) -> Imported:
    """Nothing is stored unless every file passes."""
    project, files = Project.open(folder), _oof_files(source)
    task, run, home = project.task, project.run, files[0].parent
    if task.settings.past_only and not past_only:
        raise StackbikeError(
            "This task is past-only, and files cannot show that their models saw no later data. "
            "If you know that they saw none, say so with --past-only."
        )
    if (home / FOLDS).exists():
        check_folds(home / FOLDS, task, project.folds)
    actuals, sender = Actuals.of(task, project.folds), _safe(name or home.resolve().name)
    sheets = Sheet.out_of_fold(task, project.folds), Sheet.test(task)
    with exclusive(folder, "import"):
        taken = {each.name for each in run.candidates() if is_current(each, project)}
        arrivals: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for file in files:
            # The dot keeps it apart from any trial's name, and the prefix from Windows' devices.
            label = f"from-{sender}.{_safe(file.name.removesuffix(OOF))}"
            if label in arrivals:
                raise StackbikeError(f"{file} and another file would both be {label}. Rename one.")
            arrivals[label] = _read_pair(file, *sheets, actuals)
            if label in taken:
                _require_unchanged(project, label, *arrivals[label])
        scores = {label: actuals.score(oof) for label, (oof, _) in arrivals.items()}
        for label, (oof, test) in arrivals.items():
            # Priors cannot be ruled out, so no entry with this member may say that it had none.
            run.save_arrays(f"test/{label}", values=test, used_priors=True)
            member, folds = Member(label, IMPORTED, "", {}, 0), len(project.folds.folds)
            project.add(Candidate(None, member, "complete", scores[label], folds_fitted=folds), oof)
        project.make_latest()
    return Imported(task.metric.label, scores)


def _oof_files(source: Path) -> list[Path]:
    found = sorted(source.glob("[!.]*")) if source.is_dir() else [source]
    if not (files := [path for path in found if path.name.endswith(OOF)]):
        raise StackbikeError(
            f"{source} is neither a file named NAME{OOF} nor a folder that holds one. "
            f"Each model needs NAME{OOF} and NAME{TEST}, side by side."
        )
    return files


def _read_pair(
    file: Path, held_out: Sheet, test: Sheet, actuals: Actuals
) -> tuple[np.ndarray, np.ndarray]:
    oof = held_out.read(file)
    if np.allclose(oof, actuals.values) and np.ptp(actuals.values) > 0:
        raise StackbikeError(
            f"{file.name} holds the true values. Predict each fold with a model that never saw it."
        )
    return oof, test.read(file.with_name(file.name.removesuffix(OOF) + TEST))


def _require_unchanged(project: Project, label: str, oof: np.ndarray, test: np.ndarray) -> None:
    """A stored blend may rest on the earlier import."""
    stored = project.run.oof(label), project.run.arrays(f"test/{label}")["values"]
    if not all(map(np.array_equal, stored, (oof, test))):
        raise StackbikeError(
            f"{label} was imported before, with other values. Give these a new name with --name."
        )


def _safe(name: str) -> str:
    """Fit for a file name on any system, and for `--weights`."""
    plain = re.sub(r"[^\w-]+", "-", name.lower()).strip("-")
    return plain.encode()[:LONGEST_NAME].decode(errors="ignore") or "unnamed"
