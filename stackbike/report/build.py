"""`report`: gather what a workspace has so far, and write it as one page."""

from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from stackbike.errors import StackbikeError
from stackbike.features.timeline import Timeline
from stackbike.files.atomic import write_text
from stackbike.report.page import Section, render
from stackbike.report.sections import (
    demand,
    drivers,
    errors,
    forecast,
    memory,
    models,
    overview,
    series,
    trips,
)
from stackbike.report.summaries.drivers import covariate_effects
from stackbike.report.summaries.forecast import Outlook
from stackbike.report.summaries.history import History, labelled
from stackbike.report.summaries.models import Blend
from stackbike.report.summaries.series import groupings
from stackbike.stacking.saved import score_caveat
from stackbike.stacking.totals import add_up_kept
from stackbike.store.project import Project
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.task import Task
from stackbike.text import ONE_STEP_LABEL, counted
from stackbike.trips.details import TripDetails, read_details

DEFAULT_NAME = "report.html"
MOST_TARGETS = 6


@dataclass(frozen=True, repr=False)
class Report:
    path: Path
    sections: dict[str, dict[str, str]]  # each card's first sentence, by section and title

    def __repr__(self) -> str:
        cards = counted(sum(map(len, self.sections.values())), "finding")
        return f"Wrote {self.path}: {cards} in {', '.join(self.sections)}."


def write_report(folder: Path, out: Path | None = None) -> Report:
    path = out or folder / DEFAULT_NAME
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise StackbikeError(f"--out {path} must name a file that ends in .html.")
    task = load_or_infer(folder)
    details = read_details((folder / task.settings.train).parent)
    histories = _histories(task, details)
    with threadpool_limits(1):  # the fits are small, and a `tune` may be using the cores
        blend, modelling = _modelling(folder, histories)
        lead, outlooks = _outlooks(blend, histories) if blend else ("", {})
        sections = [
            series.section(histories, blend, outlooks),
            demand.section(histories),
            drivers.section(task, histories),
            memory.section(histories),
            *([trips.section(details)] if details else []),
            *modelling,
            *([forecast.section(lead, outlooks)] if blend else []),
        ]
    first = histories[task.settings.targets[0]]
    findings = overview.findings(first, sections)
    if len(task.settings.targets) > 1:
        findings.insert(
            1,
            f"Selectors cover {len(histories)} of the {len(task.settings.targets)} targets. Scores "
            f"are means over all; the rest of this summary is about {first.target}.",
        )
    facts = overview.facts(first, blend)
    write_text(path, render(folder.name, facts, findings, sections, first.is_panel))
    return Report(
        path, {s.title: {c.title: c.sentence for c in s.cards if c.views} for s in sections}
    )


def _histories(task: Task, details: TripDetails | None) -> dict[str, History]:
    day_off = Timeline(task).off[: len(task.train)]
    labels = labelled(task, trips.zone_labels(details) if details else {})
    targets = task.settings.targets[:MOST_TARGETS]
    return {target: History(task, target, day_off, labels) for target in targets}


def _modelling(folder: Path, histories: dict[str, History]) -> tuple[Blend | None, list[Section]]:
    """Without folds or usable trials, the Models section says what stands in the way."""
    first, cards = next(iter(histories.values())), []
    task, period = first.task, first.task.frequency.period_name
    try:
        project = Project.of(folder, task)
        cards.append(models.folds_card(project))
        blend = Blend.of(project, project.run.candidates())
    except StackbikeError as obstacle:
        return None, [Section("Models", str(obstacle), cards)]

    covariates = list(dict.fromkeys([*covariate_effects(first), *task.train.covariates]))
    lead = f"Scores are {task.metric.label} on held-out {period}s, and lower is better."
    if blend.oof and blend.stack.facts["folds"] != str(project.folds):
        lead += f" The blend is scored on {blend.stack.facts['folds']}, since its weights need "
        lead += "an earlier fold to learn from; a trial is scored on all."
    if not blend.saved:
        lead += " No blend is saved yet, so this is the one that `stackbike blend` would learn."
    warnings = [ONE_STEP_LABEL * task.settings.one_step, score_caveat(blend.stack.facts)]
    cards += models.cards(blend, covariates)
    return blend, [
        Section("Models", lead, cards, warnings),
        errors.section(blend, histories, warnings),
    ]


def _outlooks(blend: Blend, histories: dict[str, History]) -> tuple[str, dict[str, Outlook]]:
    """What is to be said of the forecast, and each target's, if there is one."""
    try:
        whose, last = blend.forecast()
    except StackbikeError as obstacle:
        return str(obstacle), {}
    project, totals = blend.project, []
    if len(last.levels) > 1 and not set(last.series).isdisjoint(project.task.series_names):
        totals = [add_up_kept(project, blend.stack, last, by) for by in groupings(project.task)]
    outlooks = {name: Outlook.of(history, last, totals) for name, history in histories.items()}
    return " ".join([whose, *last.notes]), outlooks
