"""`report`: gather what a workspace has so far, and write it as one page."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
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
    trips,
)
from stackbike.report.summaries.drivers import covariate_effects
from stackbike.report.summaries.errors import Errors
from stackbike.report.summaries.history import History
from stackbike.report.summaries.models import Blend
from stackbike.stacking.saved import score_caveat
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
        blend, modelling = _modelling(folder, task, histories)
        data = [
            demand.section(histories),
            drivers.section(task, histories),
            memory.section(histories),
        ]
        sections = [*data, *([trips.section(details)] if details else []), *modelling]
    first = histories[task.settings.targets[0]]
    findings = overview.findings(first, sections)
    if len(task.settings.targets) > 1:
        findings.insert(
            1,
            f"Selectors cover {len(histories)} of the {len(task.settings.targets)} targets. Scores "
            f"are means over all; the rest of this summary is about {first.target}.",
        )
    write_text(path, render(folder.name, overview.facts(first, blend), findings, sections))
    return Report(
        path, {s.title: {c.title: c.sentence for c in s.cards if c.views} for s in sections}
    )


def _histories(task: Task, details: TripDetails | None) -> dict[str, History]:
    day_off = Timeline(task).off[: len(task.train)]
    names = trips.zone_labels(details) if details else {}
    labels = pd.Index([names.get(series, series) for series in task.series_names])
    targets = task.settings.targets[:MOST_TARGETS]
    return {target: History(task, target, day_off, labels) for target in targets}


def _modelling(
    folder: Path, task: Task, histories: dict[str, History]
) -> tuple[Blend | None, list[Section]]:
    """Without folds or usable trials, the Models section says what stands in the way."""
    cards = []
    try:
        project = Project.of(folder, task)
        cards.append(models.folds_card(project))
        blend = Blend.of(project, project.run.candidates())
    except StackbikeError as obstacle:
        return None, [Section("Models", str(obstacle), cards)]

    telling = covariate_effects(next(iter(histories.values())))
    cards += models.cards(blend, list(dict.fromkeys([*telling, *task.train.covariates])))
    period = task.frequency.period_name
    lead = f"Scores are {task.metric.label} on held-out {period}s, and lower is better."
    if not blend.saved:
        lead += " No blend is saved yet, so this is the one that `stackbike blend` would learn."
    lead = f"{lead} {score_caveat(blend.stack.facts)}".rstrip()
    warning = ONE_STEP_LABEL * task.settings.one_step
    sections = [Section("Models", lead, cards, warning)]
    if blend.oof:
        lead = f"The blend on {period}s that its members never saw. Its weights did see them, so "
        lead += "these errors can be a little lower than its held-out score."
        by_target = {name: Errors.of(blend, history) for name, history in histories.items()}
        sections.append(Section("Errors", lead, errors.cards(by_target, period), warning))
    return blend, [*sections, forecast.section(blend, histories)]
