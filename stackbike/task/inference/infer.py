"""From files to a task: its columns' roles and its calendar, each with the reason."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stackbike.files.times import parse_duration
from stackbike.task.absent import require_zero_rows
from stackbike.task.columns import holiday_flags, times_of
from stackbike.task.holidays import match_calendar, standard_code
from stackbike.task.inference.hints import Hints, with_earlier_roles, with_hints_file
from stackbike.task.inference.ledger import Role
from stackbike.task.inference.roles import infer_roles
from stackbike.task.loading import build_task, load_task
from stackbike.task.overview import overview
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import check_settings
from stackbike.task.sources import DATA_FOLDER, Sources, find_files, open_sources
from stackbike.task.task import Task


@dataclass(frozen=True, repr=False)
class Inference:
    task: Task
    roles: dict[str, Role]
    calendar: str  # the holiday calendar, and why
    remarks: tuple[str, ...] = ()  # what happened to the files

    @property
    def settings(self) -> Settings:
        return self.task.settings

    def __repr__(self) -> str:
        settings, width = self.settings, max(map(len, [*self.roles, "column"]))
        table = [("column", Role("role", "why")), *self.roles.items()]
        facts = {
            "Files": ", ".join(filter(None, [settings.train, settings.test, settings.sample])),
            **overview(self.task),
            "Holidays": self.calendar,
            "Metric": self.task.metric.label,
            "Rules": f"{'past data only' if settings.past_only else 'later data allowed'}, "
            f"holiday priors {'on (outside data)' if settings.priors else 'off'}",
        }
        blocks = (
            [f"{name:<{width}}  {role.name:<12}  {role.reason}" for name, role in table],
            [f"{label:<9} {fact}" for label, fact in facts.items()],
            [*self.task.notes, *self.remarks],
        )
        return "\n\n".join("\n".join(block) for block in blocks if block)


def load_or_infer(folder: Path) -> Task:
    """The workspace's task, inferred in memory if it has no settings file."""
    if (folder / SETTINGS_FILE).exists():
        return load_task(folder)
    return infer(folder, find_files(folder, folder / DATA_FOLDER), Hints()).task


def infer(
    folder: Path,
    settings: Settings,
    flags: Hints,
    *,
    keep_roles: bool = False,
    absent_settled: bool = False,
) -> Inference:
    if settings.horizon != "auto" and not settings.horizon.isdigit():
        parse_duration(settings.horizon)
    hints = with_hints_file(flags, folder / settings.train)
    within = standard_code(hints.country) if hints.country else None
    sources = open_sources(folder, settings)
    if keep_roles:
        hints = with_earlier_roles(hints, settings, sources.train)
    settings, roles = infer_roles(sources, settings, hints)
    country, calendar = _choose_calendar(sources, settings, within)
    settings = replace(settings, country=country)
    check_settings(settings)
    task = build_task(settings, sources)
    if not (
        settings.test or settings.sample or settings.fill_absent or keep_roles or absent_settled
    ):
        require_zero_rows(task, sources.train)
    return Inference(task, roles, calendar)


def _choose_calendar(
    sources: Sources, settings: Settings, within: str | None
) -> tuple[str | None, str]:
    flag, why = settings.holiday_flag, "the files have no holiday flag"
    if flag and "-" not in (within or ""):
        time = np.concatenate(times_of(sources.tables, settings))
        flagged = np.concatenate([holiday_flags(table, flag) for table in sources.tables])
        if matches := match_calendar(time, flagged, within):
            best, *ties = matches
            why = (
                f"agrees with '{flag}' on {best.shared} of the {best.either} weekdays either marks"
            )
            if ties:
                why += f" ({len(ties)} more fit as well, such as {ties[0].country}: see --country)"
            return best.country, f"{best.country}: {why}"
        why = f"no calendar clearly matches '{flag}', whose days still count as days off"
    if within:
        return within, f"{within}, as given" + f"; {why}" * bool(flag and "-" not in within)
    if settings.country:
        return settings.country, f"{settings.country}, as in the earlier settings"
    return None, f"none: {why}. Name a calendar with --country CC"
