"""Roles that are given rather than inferred: by flags, or by a file beside the train file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stackbike.files.records import read_record
from stackbike.files.tables import Table
from stackbike.files.validation import validated
from stackbike.task.settings import Settings

HINTS_FILE = "columns.json"


@dataclass(frozen=True)
class Hints:
    time: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    series: tuple[str, ...] = ()  # a lone empty name says that there is one series
    known: tuple[str, ...] = ()  # covariates that are known in advance
    outcomes: tuple[str, ...] = ()  # known only afterwards
    labels: tuple[str, ...] = ()  # never covariates, though they may be static
    country: str | None = None  # the hints file's
    given_countries: tuple[str, ...] = ()  # codes, or pairs such as Lyon=FR
    kept: tuple[str, ...] = ()  # the columns whose roles come from the earlier settings

    @property
    def countries(self) -> tuple[str, ...]:
        return self.given_countries or ((self.country,) if self.country else ())


def with_earlier_roles(flags: Hints, earlier: Settings, train: Table) -> Hints:
    """The flags, completed by the earlier roles as long as the file has all those columns."""
    roles = {
        "time": earlier.time,
        "targets": earlier.targets,
        "series": earlier.series,
        "known": earlier.covariates + earlier.static,
    }
    if not all(train.find(name) for names in roles.values() for name in names):
        return flags
    given = {train.find(name) for role in roles for name in getattr(flags, role)}
    kept: dict[str, Any] = {
        role: tuple(name for name in map(train.find, names) if name not in given)
        for role, names in roles.items()
        if role == "known" or not getattr(flags, role)
    }
    hints = replace(flags, **kept, kept=sum(kept.values(), ()))
    return replace(hints, known=flags.known + hints.known)


def with_hints_file(flags: Hints, train: Path) -> Hints:
    """The flags, completed by the hints file if there is one."""
    path = train.with_name(HINTS_FILE)
    if not path.is_file():
        return flags
    found = validated(Hints, read_record(path, dict), path, "Mend or remove that file.")
    given = {role: value for role, value in vars(flags).items() if value}
    return replace(replace(found, **given), known=flags.known + found.known)
