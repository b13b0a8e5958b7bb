"""`init`: find the files, infer the task, check that it loads, and write the settings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.times import parse_duration
from stackbike.task.columns import holiday_flags, times_of
from stackbike.task.holidays import match_calendar, standard_code
from stackbike.task.inference.hints import Hints, with_earlier_roles, with_hints_file
from stackbike.task.inference.ledger import Role
from stackbike.task.inference.roles import infer_roles
from stackbike.task.loading import build_task, load_task
from stackbike.task.overview import overview
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import check_settings, read_setting, read_settings
from stackbike.task.settings_template import write_settings
from stackbike.task.sources import DATA_FOLDER, Sources, find_files, open_sources, side_tables
from stackbike.task.task import Task
from stackbike.task.vocabulary import listed

RUSH_HOURS = (7, 8, 9, 16, 17, 18)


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


def initialise(
    folder: Path,
    *,
    data: Path | str | None = None,
    time: Sequence[str] = (),
    targets: Sequence[str] = (),
    series: Sequence[str] = (),
    known: Sequence[str] = (),
    country: str | None = None,
    metric: str | None = None,
    horizon: str | None = None,
    date_order: str | None = None,
    past_only: bool | None = None,
    priors: bool | None = None,
    one_step: bool | None = None,
) -> Inference:
    """Infer the task and write its settings, keeping earlier ones that nothing here decides."""
    earlier = _earlier_settings(folder)
    files = _files(folder, data, earlier)
    rules = {"past_only": past_only, "priors": priors, "one_step": one_step}
    flags = {"metric": metric, "horizon": horizon, "date_order": date_order, **rules}
    chosen: dict[str, Any] = {
        key: read_setting(key, value) for key, value in flags.items() if value is not None
    }
    chosen |= {"train": files.train, "test": files.test, "sample": files.sample}
    start = replace(earlier or files, **chosen)
    hints = Hints(tuple(time), tuple(targets), tuple(series), tuple(known), country=country)
    same_files = earlier and (earlier.train, earlier.test) == (files.train, files.test)
    inference = _infer(folder, start, hints, keep_roles=bool(same_files) and data is None)
    backup = write_settings(folder, inference.settings)
    remarks = [f"Wrote {SETTINGS_FILE}. Next: stackbike tune"]
    if unused := side_tables(folder, inference.settings):
        advice = "To use their columns, join them to the train and test files."
        remarks.insert(0, f"Not read: {listed(unused)}. {advice}")
    if backup:
        changes = _changes(earlier, inference.settings)
        remarks.insert(-1, f"The earlier settings are saved as {backup.name}. {changes}")
    return replace(inference, remarks=tuple(remarks))


def load_or_infer(folder: Path) -> Task:
    """The workspace's task, inferred in memory if it has no settings file."""
    if (folder / SETTINGS_FILE).exists():
        return load_task(folder)
    return _infer(folder, find_files(folder, folder / DATA_FOLDER), Hints()).task


def _files(folder: Path, data: Path | str | None, earlier: Settings | None) -> Settings:
    """Without `data`, the files stay as they were; data/ is searched again for new ones."""
    default = folder / DATA_FOLDER
    if data is None and earlier:
        train = folder / earlier.train
        if train.is_file() and (train.parent != default or train.stem.lower() != "train"):
            return earlier
    return find_files(folder, default if data is None else Path(data))


def _infer(
    folder: Path, settings: Settings, flags: Hints, *, keep_roles: bool = False
) -> Inference:
    parse_duration(settings.horizon)
    hints = with_hints_file(flags, folder / settings.train)
    within = standard_code(hints.country) if hints.country else None
    sources = open_sources(folder, settings)
    if keep_roles:
        hints = with_earlier_roles(hints, settings, sources.train)
    settings, roles = infer_roles(sources, settings, hints)
    country, calendar = _choose_calendar(sources, settings, within)
    settings = replace(settings, country=country)
    if settings.metric == "weighted_rmsle" and not settings.peak_hours:
        settings = replace(settings, peak_hours=RUSH_HOURS)
    check_settings(settings)
    return Inference(build_task(settings, sources), roles, calendar)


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


def _earlier_settings(folder: Path) -> Settings | None:
    try:
        return read_settings(folder)
    except StackbikeError:
        return None  # absent, or broken: then it is backed up, and `_changes` says so


def _changes(earlier: Settings | None, settings: Settings) -> str:
    if earlier is None:
        return "They could not be read, so none was kept."
    names = [field.name for field in fields(Settings)]
    changed = [
        f"{name} ({_shown(before)} to {_shown(after)})"
        for name in names
        if (before := getattr(earlier, name)) != (after := getattr(settings, name))
    ]
    return f"Changed: {', '.join(changed)}; the rest are kept." if changed else "All are kept."


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
