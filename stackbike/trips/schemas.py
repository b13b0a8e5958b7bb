"""The schemas of published trip files: which column of a file plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from stackbike.errors import StackbikeError

# The roles that a user can name, each by its own flag.
ROLES = ("time", "zone", "end_time", "destination", "distance", "fare", "tip", "payment")


@dataclass(frozen=True)
class Schema:
    name: str
    spellings: Mapping[str, str]  # by role: its names over the years, in `plain` form
    timezone: str | None = None
    airports: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()  # the payment codes that mean a card
    nowhere: tuple[str, ...] = ()  # the zones that stand for an unknown place


def _tlc(name: str, **spellings: str) -> Schema:
    zones = {"zone": "pulocationid locationid", "destination": "dolocationid"}
    return Schema(
        f"NYC TLC {name}",
        zones | spellings,
        "America/New_York",
        airports=("1", "132", "138"),  # Newark, JFK and LaGuardia
        cards=("1",),
        nowhere=("264", "265"),
    )


_METER = {
    "distance": "tripdistance",
    "fare": "fareamount",
    "tip": "tipamount",
    "payment": "paymenttype",
}
SCHEMAS = (
    _tlc("yellow", time="tpeppickupdatetime", end_time="tpepdropoffdatetime", **_METER),
    _tlc("green", time="lpeppickupdatetime", end_time="lpepdropoffdatetime", **_METER),
    _tlc(
        "for-hire",
        time="pickupdatetime pickupdate",
        end_time="dropoffdatetime",
        distance="tripmiles tripdistance",
        fare="basepassengerfare fareamount",
    ),
    Schema(
        "Capital Bikeshare / Citi Bike",
        {
            "time": "startedat starttime startdate",
            "zone": "startstationid startstationnumber",
            "end_time": "endedat stoptime enddate",
            "destination": "endstationid endstationnumber",
            "zone_name": "startstationname startstation",
            "latitude": "startlat startstationlatitude",
            "longitude": "startlng startstationlongitude",
        },
    ),
)
CUSTOM = Schema("custom", {})
# Bike shares everywhere have the columns above. Only those of the US have these too.
AMERICAN_COLUMNS = {"membercasual", "membertype", "stoptime"}


def plain(name: str) -> str:
    """A column's name without the case, spaces and punctuation that vary between releases."""
    return re.sub(r"[\W_]", "", name.casefold())


def match_schema(
    file: str, header: Sequence[str], named: Mapping[str, str]
) -> tuple[Schema, dict[str, str]]:
    """The file's schema and its column for each role. Columns that the user named come first."""
    by_plain = {plain(column): column for column in header}
    listing = f"Its columns are: {', '.join(header)}."
    chosen = {}
    for role, name in named.items():
        column = name if name in header else by_plain.get(plain(name))
        if column is None:
            flag = role.replace("_", "-")
            raise StackbikeError(f"{file} has no column {name!r} for --{flag}. {listing}")
        chosen[role] = column

    for schema in SCHEMAS:
        found = {
            role: by_plain[spelling]
            for role, spellings in schema.spellings.items()
            for spelling in reversed(spellings.split())
            if spelling in by_plain
        }
        if {"time", "zone"} <= found.keys():
            if chosen.get("zone", found["zone"]) != found["zone"]:
                if chosen["zone"] != found.get("destination"):
                    schema = replace(schema, nowhere=())
                # These describe the schema's own zone column, not the user's.
                for role in ("zone_name", "latitude", "longitude", "destination"):
                    found.pop(role, None)
            return schema, found | chosen
    if {"time", "zone"} <= chosen.keys():
        return CUSTOM, chosen
    raise StackbikeError(
        f"{file} is in no trip layout that stackbike knows. Name the columns that hold the start "
        f"time and the zone with --time COL --zone COL. {listing}"
    )
