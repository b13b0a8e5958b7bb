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
from stackbike.report.summaries.forecast import Outlook
from stackbike.report.summaries.history import TargetHistory, labelled
from stackbike.report.summaries.models import Blend
from stackbike.report.summaries.series import groupings
from stackbike.stacking.totals import add_up_kept
from stackbike.store.project import Project
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.task import Task
from stackbike.text import counted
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
    first = next(iter(histories.values()))
    facts, headlines = overview.facts(first, blend), overview.headlines(histories, sections)
    write_text(path, render(folder.name, facts, headlines, sections, first.is_panel))
    return Report(
        path, {s.title: {c.title: c.sentence for c in s.cards if c.findings} for s in sections}
    )


def _histories(task: Task, details: TripDetails | None) -> dict[str, TargetHistory]:
    day_off = Timeline(task).off[: len(task.train)]
    labels = labelled(task, trips.zone_labels(details) if details else {})
    targets = task.settings.targets[:MOST_TARGETS]
    return {target: TargetHistory(task, target, day_off, labels) for target in targets}


def _modelling(
    folder: Path, histories: dict[str, TargetHistory]
) -> tuple[Blend | None, list[Section]]:
    """Without folds or usable trials, the Models section says what stands in the way."""
    first, cards = next(iter(histories.values())), []
    try:
        project = Project.of(folder, first.task)
        cards.append(models.folds_card(project))
        blend = Blend.of(project)
    except StackbikeError as obstacle:
        return None, [Section("Models", str(obstacle), cards)]
    return blend, [models.section(blend, first), errors.section(blend, histories)]


def _outlooks(blend: Blend, histories: dict[str, TargetHistory]) -> tuple[str, dict[str, Outlook]]:
    """What is to be said of the forecast, and each target's, if there is one."""
    try:
        whose, last = blend.forecast()
    except StackbikeError as obstacle:
        return str(obstacle), {}
    task, totals = blend.project.task, []
    if len(last.levels) > 1 and not set(last.series).isdisjoint(task.series_names):
        totals = add_up_kept(blend.project, blend.stack, last, groupings(task))
    return whose, {name: Outlook.of(history, last, totals) for name, history in histories.items()}
