"""Roles that are given rather than inferred: by flags, or by a file beside the train file."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

from stackbike.errors import StackbikeError

HINTS_FILE = "columns.json"


@dataclass(frozen=True)
class Hints:
    time: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    series: tuple[str, ...] = ()  # a lone empty name says that there is one series
    known: tuple[str, ...] = ()  # covariates that are known in advance
    outcomes: tuple[str, ...] = ()  # known only afterwards
    labels: tuple[str, ...] = ()  # for display
    country: str | None = None


def with_hints_file(flags: Hints, train: Path) -> Hints:
    """The flags, completed by the hints file if there is one."""
    path = train.with_name(HINTS_FILE)
    if not path.is_file():
        return flags
    try:
        written = json.loads(path.read_bytes())
        found = {field.name: written.get(field.name) for field in fields(Hints)}
        country = found.pop("country")
        roles = {role: tuple(map(str.strip, [] + (names or []))) for role, names in found.items()}
        country = flags.country or (country and country.strip())
    except (ValueError, TypeError, AttributeError):
        raise StackbikeError(
            f'{path} must hold lists of columns, as in {{"time": ["time"], "targets": ["trips"]}}. '
            "Mend or remove it."
        ) from None
    merged = {role: getattr(flags, role) or names for role, names in roles.items()}
    return replace(Hints(**merged, country=country), known=flags.known + roles["known"])
