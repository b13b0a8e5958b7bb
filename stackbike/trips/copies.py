"""Files that hold the same trips, as when an archive has a month beside its own parts."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from stackbike.errors import StackbikeError
from stackbike.task.frequency import HOUR
from stackbike.trips.reading import Source
from stackbike.trips.sql import Database

LEAST_SHARED = 10  # marked trips
STRAYS = 0.005  # of a file's trips: so few may also be in the next month's file
BEYOND_CHANCE = 10  # times the rate at which trips within one file look alike


def refuse_copies(db: Database, sources: Sequence[Source], slot_seconds: int) -> None:
    if len(sources) > 1 and (files := _whole_and_parts(db, slot_seconds) or _overlapping(db)):
        first, *others = (str(sources[file].path) for file in files)
        raise StackbikeError(
            f"{first} and {' + '.join(others)} hold the same trips, in whole or in part, which "
            "would count twice. Give each trip once: a whole file or its parts, not both."
        )


def _whole_and_parts(db: Database, slot_seconds: int) -> list[int]:
    """A file, and others that add up to it by hour and by zone. Times may have been rounded."""
    hourly = _trips_by(db, f"slot // {HOUR // slot_seconds}")
    for whole, trips in hourly.items():
        inside = [file for file in hourly if file != whole and not hourly[file] - trips]
        for parts in (inside, *([file] for file in inside)):
            if sum((hourly[file] for file in parts), Counter()) == trips:
                by_zone = _trips_by(db, "zone_id(origin)")
                if sum((by_zone[file] for file in parts), Counter()) == by_zone[whole]:
                    return [whole, *parts]
    return []


def _trips_by(db: Database, key: str) -> dict[int, Counter[object]]:
    counts: dict[int, Counter[object]] = defaultdict(Counter)
    query = f"SELECT file, {key}, sum(trips) FROM tallies GROUP BY ALL ORDER BY file"
    for file, value, trips in db.execute(query).fetchall():
        counts[file][value] = trips
    return counts


def _overlapping(db: Database) -> list[int]:
    """Two files that share more of the marked trips than look-alikes would explain."""
    pair = db.execute(f"""
        WITH marks AS MATERIALIZED (
            SELECT file, mark, zone_id(origin) AS zone, sum(trips) AS trips
            FROM tallies WHERE mark IS NOT NULL GROUP BY ALL),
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
