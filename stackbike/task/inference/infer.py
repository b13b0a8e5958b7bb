"""From files to a task: its columns' roles and its calendar, each with the reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stackbike.files.stamps import read_stamps
from stackbike.files.tables import Table, read_table
from stackbike.files.times import parse_duration
from stackbike.files.zones import ADVICE
from stackbike.metrics.own import OwnScore
from stackbike.task.absent import asks_for_zeros, require_zero_rows
from stackbike.task.inference.calendars import choose_calendars
from stackbike.task.inference.files import find_files, find_wide
from stackbike.task.inference.hints import Hints, with_earlier_roles, with_hints_file
from stackbike.task.inference.id_format import with_id_format
from stackbike.task.inference.joins import find_joins
from stackbike.task.inference.ledger import Role
from stackbike.task.inference.removals import Removals
from stackbike.task.inference.roles import find_keys, infer_roles
from stackbike.task.levels import levels_text
from stackbike.task.loading import build_task, load_task
from stackbike.task.overview import overview
from stackbike.task.repeats import require_a_choice
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import check_settings
from stackbike.task.sources import DATA_FOLDER, open_files, with_sample_as_test
from stackbike.task.task import Task


@dataclass(frozen=True, repr=False)
class Inference:
    task: Task
    roles: dict[str, Role]
    calendar: str  # the holiday calendar, and why
    joins: tuple[str, ...]  # a line for each side table
    remarks: tuple[str, ...] = ()  # what happened to the files

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def _metric(self) -> str:
        metric, weight = self.task.metric, self.settings.weight
        trained = f" (trained as {metric.trained_as.label})" if isinstance(metric, OwnScore) else ""
        return metric.label + trained + f", weighted by {weight}" * bool(weight)

    def __repr__(self) -> str:
        settings, width = self.settings, max(map(len, [*self.roles, "column"]))
        table = [("column", Role("role", "why")), *self.roles.items()]
        files = [settings.train, settings.test, settings.sample, settings.wide_calendar]
        facts = {
            "Files": ", ".join(dict.fromkeys(filter(None, files))),
            **({"Ids": settings.id_format} if settings.id_format else {}),
            **({"Quantiles": levels_text(levels)} if (levels := self.task.layout.levels) else {}),
            **overview(self.task),
            "Holidays": self.calendar,
            "Metric": self._metric,
            "Rules": f"{'past data only' if settings.past_only else 'later data allowed'}, "
            f"holiday priors {'on (outside data)' if settings.priors else 'off'}",
        }
        blocks = (
            [f"{name:<{width}}  {role.name:<12}  {role.reason}" for name, role in table],
            [f"{label:<9} {fact}" for label, fact in facts.items()],
            [f"Join      {line}" for line in self.joins],
            [*self.task.notes, *self.remarks],
        )
        return "\n\n".join("\n".join(block) for block in blocks if block)


def load_or_infer(folder: Path) -> Task:
    """The workspace's task, inferred in memory if it has no settings file."""
    if (folder / SETTINGS_FILE).exists():
        return load_task(folder)
    return infer(folder, *find_files(folder, folder / DATA_FOLDER), Hints()).task


def infer(
    folder: Path,
    settings: Settings,
    side_files: Sequence[str],
    flags: Hints,
    *,
    removals: Removals | None = None,
    keep_roles: bool = False,
    absent_settled: bool = False,
    metric_settled: bool = False,
) -> Inference:
    if settings.horizon != "auto" and not settings.horizon.isdigit():
        parse_duration(settings.horizon)
    hints = with_hints_file(flags, folder / settings.train)
    train = read_table(folder / settings.train)
    settings, hints = find_wide(folder, train, settings, hints, side_files)
    sources = open_files(folder, settings, train)
    if sources.asks_quantiles and not metric_settled:
        settings = replace(settings, metric="pinball")
    # Joins need the time. A sample that stands for the test needs the series as well.
    settings, why_time = find_keys(sources, settings, hints, keep=keep_roles)
    if sources.test is None:
        settings = with_id_format(sources, settings)
    joins = find_joins(with_sample_as_test(sources, settings), side_files, settings, hints.targets)
    sources = joins.sources
    settings = replace(settings, joins=tuple(side.join for side in sources.sides))
    if keep_roles:
        hints = with_earlier_roles(hints, settings, sources.train)
    settings, roles = infer_roles(joins, settings, hints, why_time, removals)
    settings = with_id_format(sources, settings)
    settings, calendar = choose_calendars(sources, joins.tables, settings, hints.countries)
    check_settings(settings)
    task = build_task(settings, sources)
    task.layout.require_proof()
    require_a_choice(task, train.name)
    if not (settings.fill_absent or absent_settled):
        if not settings.test:
            require_zero_rows(task, sources.train)
        elif asks_for_zeros(task, sources.train):
            task = build_task(replace(settings, fill_absent=True), sources)
    return Inference(task, roles, calendar, joins.lines, _about_utc(task, sources.train))


def _about_utc(task: Task, train: Table) -> tuple[str, ...]:
    if task.settings.timezone or not task.frequency.subdaily:
        return ()
    if not (read_stamps(train, task.settings.time[0]).offsets == 0).all():
        return ()
    return (f"The times are in UTC, so days and holidays turn at midnight UTC. {ADVICE}",)
