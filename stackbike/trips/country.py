"""Whose holidays the riders keep."""

import re
from collections.abc import Sequence
from importlib.resources import files

from stackbike.trips.reading import Source


def country_of(sources: Sequence[Source], timezone: str | None) -> str | None:
    """That of the time zone; or else the US, if only its operators use these columns."""
    if code := timezone and _countries().get(timezone):
        import holidays

        return code if hasattr(holidays, code) else None
    return "US" if all(source.is_american for source in sources) else None


def _countries() -> dict[str, str | None]:
    """By time zone, and by older names such as US/Eastern. Bare ones such as EST name no place."""
    zones, rules = (
        files("tzdata.zoneinfo").joinpath(name).read_text("utf-8")
        for name in ("zone.tab", "tzdata.zi")
    )
    current = {zone: code for code, zone in re.findall(r"^(\w\w)\t\S+\t(\S+)", zones, re.M)}
    older = {old: current.get(zone) for zone, old in re.findall(r"^L (\S+) (.+/.+)", rules, re.M)}
    return older | current
