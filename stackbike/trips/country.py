"""Whose holidays the riders keep."""

from collections.abc import Sequence
from importlib.resources import files

from stackbike.trips.reading import Source


def country_of(sources: Sequence[Source], timezone: str | None) -> str | None:
    """That of the time zone; or else the US, if only its operators use these columns."""
    lines = files("tzdata.zoneinfo").joinpath("zone.tab").read_text("utf-8").splitlines()
    for code, _, zone, *_ in (line.split("\t") for line in lines if not line.startswith("#")):
        if zone == timezone:
            import holidays

            return code if hasattr(holidays, code) else None
    return "US" if all(source.is_american for source in sources) else None
