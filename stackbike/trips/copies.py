"""Files that hold the same trips, as when an archive has a month beside its own parts."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from stackbike.errors import StackbikeError
from stackbike.trips.reading import Source
from stackbike.trips.scan import Counts, sampled, trips_by, typed_trips
from stackbike.trips.sql import Database

SAMPLE = 20_000  # trips that are compared one by one
LEAST_SHARED = 10
STRAYS = 0.005  # of a file's trips: so few may also be in the next month's file
BEYOND_CHANCE = 10  # times the rate at which trips within one file look alike


def refuse_copies(db: Database, sources: Sequence[Source], hourly: Counts) -> None:
    if files := _whole_and_parts(db, hourly) or _overlapping(db, sources, hourly):
        first, *others = (str(sources[file].path) for file in files)
        raise StackbikeError(
            f"{first} and {' + '.join(others)} hold the same trips, in whole or in part, which "
            "would count twice. Give each trip once: a whole file or its parts, not both."
        )


def _whole_and_parts(db: Database, hourly: Counts) -> list[int]:
    """A file, and others that add up to it by hour and by zone. Times may have been rounded."""
    for whole, trips in hourly.items():
        inside = [file for file in hourly if file != whole and not hourly[file] - trips]
        for parts in (inside, *([file] for file in inside)):
            if sum((hourly[file] for file in parts), Counter()) == trips:
                by_zone = trips_by(db, "zone_id(origin)")
                if sum((by_zone[file] for file in parts), Counter()) == by_zone[whole]:
                    return [whole, *parts]
    return []


def _overlapping(db: Database, sources: Sequence[Source], hourly: Counts) -> list[int]:
    """Two files that share more trips than look-alikes would explain."""
    suspects = set()
    for (one, trips), (other, more) in combinations(hourly.items(), 2):
        if (trips & more).total() > STRAYS * min(trips.total(), more.total()):
            suspects |= {sources[one], sources[other]}
    if not suspects:
        return []
    one_in = max(1, sum(source.approximate_rows for source in suspects) // SAMPLE)
    samples = " UNION ALL ".join(
        f"""SELECT {source.number} AS file, zone_id(starts_in) AS zone,
            hash(micros{", seconds" * ("end_time" in source.columns)}) AS mark
        FROM ({typed_trips(source)}) WHERE {sampled(one_in, "micros")}"""
        for source in suspects
    )
    pair = db.execute(f"""
        WITH marks AS MATERIALIZED (
            SELECT file, zone, mark, count(*) AS trips FROM ({samples}) GROUP BY ALL),
        files AS (
            SELECT file, sum(trips) AS trips, 1 - count(*) / sum(trips) AS alike
            FROM marks GROUP BY ALL),
        pairs AS (
            SELECT a.file AS one, b.file AS other, count(*) AS shared
            FROM marks a JOIN marks b USING (mark, zone) WHERE a.file < b.file GROUP BY ALL)
        SELECT one, other FROM pairs JOIN files a ON a.file = one JOIN files b ON b.file = other
        WHERE shared >= {LEAST_SHARED} AND shared / least(a.trips, b.trips)
            > greatest({STRAYS}, {BEYOND_CHANCE} * a.alike, {BEYOND_CHANCE} * b.alike)
        ORDER BY ALL""").fetchone()
    return list(pair or ())
