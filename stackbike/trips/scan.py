"""The one pass over the trips. Everything later reads its small result, the table `tallies`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.task.frequency import DAY
from stackbike.trips.parsing import number_in, time_in
from stackbike.trips.reading import Source, blaming
from stackbike.trips.sql import Database, first_row

Counts = dict[int, Counter[Any]]  # trips by file, and by hour or zone

ROUTE_SAMPLE = 200_000
SHORTEST_RIDE = 60  # seconds: a meter that stops sooner was started by mistake
LONGEST_RIDE = DAY  # a longer one is a meter left running
TOLERATED_UNREADABLE = 0.01
_TIME_FIX = "a time. Mend it, or give its spelling, such as --time-format '%d/%m/%Y %H:%M'."


class Fate(IntEnum):
    """What becomes of a trip. The first reason to drop it is the one that counts."""

    KEPT = 0
    UNREADABLE = 1
    NO_TIME = 2
    NO_DISTANCE = 3
    NO_FARE = 4


# What is added up for each group of trips, by the roles that it needs.
_SUMS = {
    ("fare",): {"fare": "sum(fare)", "priced": "count(fare)"},
    ("distance",): {"distance": "sum(distance)", "measured": "count(distance)"},
    ("end_time",): {"seconds": "sum(seconds)", "timed": "count(seconds)"},
    ("tip", "payment"): {
        "card_trips": "count_if(by_card = 1)",
        "tipped": "count_if(by_card & with_tip = 1)",
        "card_trips_to_airport": "count_if(by_card & to_airport = 1)",
        "tipped_to_airport": "count_if(by_card & to_airport & with_tip = 1)",
    },
    ("zone_name",): {"zone_name": "min(zone_name)"},
    ("latitude", "longitude"): {"latitude": "avg(latitude)", "longitude": "avg(longitude)"},
}
_TALLIES = """CREATE TABLE tallies (
    file INTEGER, slot BIGINT, fate TINYINT, origin VARCHAR, destination VARCHAR, trips INTEGER,
    fare DOUBLE, priced INTEGER, distance DOUBLE, measured INTEGER,
    seconds DOUBLE, timed INTEGER,
    card_trips INTEGER, tipped INTEGER, card_trips_to_airport INTEGER, tipped_to_airport INTEGER,
    zone_name VARCHAR, latitude DOUBLE, longitude DOUBLE)"""


def scan(db: Database, sources: Sequence[Source], slot_seconds: int) -> int:
    """Tally the trips by file, time slot, origin and fate.

    A tally for every destination too would be nearly as long as the files. So only one trip in
    n keeps its destination, which is plenty for the busy routes. Returns n.
    """
    one_in = max(1, sum(source.approximate_rows for source in sources) // ROUTE_SAMPLE)
    db.execute(_TALLIES)
    for source in sources:
        with blaming(source.path):
            db.execute(f"INSERT INTO tallies BY NAME {_tally(source, slot_seconds, one_in)}")
            _refuse_unreadable(source)
    return one_in


def trips_by(db: Database, key: str) -> Counts:
    """Each file's trips, kept or not, by an SQL expression over `tallies`."""
    counts: Counts = defaultdict(Counter)
    query = f"SELECT file, {key}, sum(trips) FROM tallies GROUP BY ALL ORDER BY file"
    for file, value, trips in db.execute(query).fetchall():
        counts[file][value] = trips
    return counts


def sampled(one_in: int, key: str) -> str:
    return f"hash({key}) <= {(2**64 - 1) // one_in}"


def _tally(source: Source, slot_seconds: int, one_in: int) -> str:
    has = source.columns.keys()
    sums = "".join(
        f", {total} AS {name}"
        for roles, totals in _SUMS.items()
        if has >= set(roles)
        for name, total in totals.items()
    )
    # Dropped trips lose their origin, so that they make few groups.
    kept = f"fate = {Fate.KEPT}"
    routed = sampled(one_in, "micros, starts_in")
    return f"""
        SELECT {source.number} AS file, micros // {slot_seconds * 10**6} AS slot, fate,
            if({kept}, starts_in, NULL) AS origin, if({routed}, ends_in, NULL) AS destination,
            count(*) AS trips {sums}
        FROM (SELECT *, {_fate(source)} AS fate FROM ({typed_trips(source)})) GROUP BY ALL"""


def typed_trips(source: Source) -> str:
    """One typed row for each trip, under names that no column of the file can shadow."""
    has = source.columns.keys()
    typed: dict[str, str] = {
        role: time_in(source, role) for role in ("time", "end_time") if role in has
    }
    numbers = ("distance", "fare", "latitude", "longitude")
    typed |= {role: number_in(source, role) for role in numbers if role in has}
    faults = (source.unreadable(role, typed[role]) for role in _vital_roles(source))
    columns = {role: typed[role] for role in ("latitude", "longitude") if role in has} | {
        "micros": f"epoch_us({typed['time']})",
        "starts_in": source.raw("zone"),
        "ends_in": source.raw("destination") if "destination" in has else "NULL",
        "unreadable": " OR ".join(faults),
    }
    for role in has & {"distance", "fare"}:
        # DuckDB ranks NaN above every number, so the upper bound excludes it.
        columns[role] = f"if({typed[role]} > 0 AND {typed[role]} < 'inf', {typed[role]}, NULL)"
    columns["refunded"] = f"{typed['fare']} < 0" if "fare" in has else "false"
    columns["ends_nowhere"] = source.is_one_of("destination", source.schema.nowhere)
    if "end_time" in has:
        lasted = f"(epoch_us({typed['end_time']}) - {columns['micros']})"
        is_plausible = f"{lasted} BETWEEN 1 AND {LONGEST_RIDE * 10**6}"
        columns["seconds"] = f"if({is_plausible}, {lasted} * 1e-6, NULL)"
    if has >= {"tip", "payment"}:
        flags = {
            "by_card": source.is_one_of("payment", source.cards),
            "with_tip": f"{number_in(source, 'tip')} > 0",
            "to_airport": source.is_one_of("destination", source.airports),
        }
        # As bits, since AND branches on every trip and & does not.
        columns |= {name: f"({flag})::UTINYINT" for name, flag in flags.items()}
    if "zone_name" in has:
        columns["zone_name"] = source.raw("zone_name")
    selected = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT {selected} FROM {source.view}"


def _vital_roles(source: Source) -> list[str]:
    return [role for role in ("time", "distance", "fare") if role in source.columns]


def _fate(source: Source) -> str:
    """A ride that lacks its distance or its fare still happened, if it went somewhere."""
    has = source.columns.keys()
    no_distance, no_fare = (f"{x} IS NULL" if x in has else "false" for x in ("distance", "fare"))
    no_ride = f"({no_distance} AND {no_fare} OR refunded OR ({_went(source)}) IS NOT TRUE)"
    doubtful = "true" if source.strict else no_ride
    tests = {
        Fate.UNREADABLE: "unreadable",
        Fate.NO_TIME: "micros IS NULL",
        Fate.NO_DISTANCE: f"{no_distance} AND {doubtful}",
        Fate.NO_FARE: f"{no_fare} AND {doubtful}",
    }
    cases = " ".join(f"WHEN {test} THEN {fate}" for fate, test in tests.items())
    return f"(CASE {cases} ELSE {Fate.KEPT} END)::TINYINT"


def _went(source: Source) -> str:
    """Whether the ride reached another zone, or lasted."""
    types = [source.type_of(role) for role in ("zone", "destination") if role in source.columns]
    moved = (
        "zone_id(starts_in) <> zone_id(ends_in)" if "VARCHAR" in types else "starts_in <> ends_in"
    )
    lasted = f"seconds >= {SHORTEST_RIDE}" if "end_time" in source.columns else "false"
    return f"{moved} AND NOT ends_nowhere OR {lasted}"


def _refuse_unreadable(source: Source) -> None:
    """A few garbled trips are dropped. Many mean that a column is being misread."""
    garbled, total = first_row(
        source.db,
        f"""SELECT coalesce(sum(trips) FILTER (fate = {Fate.UNREADABLE}), 0), sum(trips)
        FROM tallies WHERE file = {source.number}""",
    )
    if not total:
        raise StackbikeError(f"{source.path} holds no trips. Leave it out.")
    if garbled < total and garbled <= max(1, TOLERATED_UNREADABLE * total):
        return
    for role in _vital_roles(source):
        parse, fix = (time_in, _TIME_FIX) if role == "time" else (number_in, "a number. Mend it.")
        faulty = source.unreadable(role, parse(source, role))
        query = f"SELECT {source.raw(role)} FROM {source.view} WHERE {faulty} LIMIT 1"
        for (value,) in source.db.execute(query).fetchall():
            raise StackbikeError(
                f"{source.path}: {garbled:,} of {total:,} trips cannot be read. For one, "
                f"{source.columns[role]} holds {value!r}, which is not {fix}"
            )
