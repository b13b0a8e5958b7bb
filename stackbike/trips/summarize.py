"""The small tables that the report's Trips section is drawn from."""

import json
from collections.abc import Mapping, Sequence

from stackbike.trips.cells import means
from stackbike.trips.period import Clock
from stackbike.trips.sql import Database, Records, literal, records

MOST_ROUTES = 1000
PERIODS = {"night": 0, "morning": 6, "midday": 10, "afternoon": 16, "evening": 20}  # first hours


def name_zones(
    db: Database, labels: Mapping[str, Mapping[str, str]], airports: Sequence[str]
) -> list[str]:
    """Make the table `names`, and return those of its label columns that hold anything."""
    rows = json.dumps([{"zone": zone, **given} for zone, given in labels.items()])
    shape = '[{"zone": "VARCHAR", "zone_name": "VARCHAR", "borough": "VARCHAR"}]'
    db.execute(f"""
        CREATE MACRO is_airport(zone) AS zone IN ({", ".join(map(literal, ["", *airports]))});
        CREATE TABLE stations AS
            SELECT place, nullif(trim(arg_max(zone_name, (slot, zone_name))), '') AS station,
                round(avg(nullif(latitude, 0)), 5) AS latitude,
                round(avg(nullif(longitude, 0)), 5) AS longitude
            FROM kept WHERE zone_name IS NOT NULL OR latitude IS NOT NULL GROUP BY ALL;
        CREATE TABLE names AS
            SELECT zone, coalesce(zone_name, station) AS zone_name, borough, latitude, longitude
            FROM (SELECT unnest(from_json({literal(rows)}, '{shape}'), recursive := true))
            JOIN zones USING (zone) LEFT JOIN stations USING (place)""")
    counts = records(db, "SELECT count(COLUMNS('zone_name|borough')) FROM names")[0]
    return [label for label, count in counts.items() if count]


def zone_totals(db: Database, outcomes: Sequence[str]) -> Records:
    return records(
        db,
        f"""SELECT names.*, is_airport(zone) AS airport, totals.* EXCLUDE (place)
        FROM (SELECT place, sum(trips) AS trips {means(outcomes)} FROM kept GROUP BY ALL) AS totals
        JOIN zones USING (place) JOIN names USING (zone) ORDER BY place""",
    )


def tips(db: Database) -> Records:
    """Airport rides are those to an airport, and all others that start at one."""
    return records(
        db,
        """WITH by_zone AS MATERIALIZED (
            SELECT place, coalesce(sum(COLUMNS('card_trips.*|tipped.*')), 0) AS '\\0'
            FROM kept GROUP BY ALL)
        SELECT airport, sum(card_trips) AS card_trips, sum(tipped) AS tipped FROM (
            SELECT true, card_trips_to_airport, tipped_to_airport FROM by_zone
            UNION ALL
            SELECT is_airport(zone), card_trips - card_trips_to_airport, tipped - tipped_to_airport
            FROM by_zone JOIN zones USING (place)
        ) AS rides(airport, card_trips, tipped)
        WHERE rides.card_trips > 0 GROUP BY ALL ORDER BY airport""",
    )


def routes(db: Database, clock: Clock, outcomes: Sequence[str], one_in: int) -> Records:
    period = " ".join(f"WHEN hour >= {h} THEN '{name}'" for name, h in reversed(PERIODS.items()))
    rows = records(
        db,
        f"""WITH sampled AS MATERIALIZED (
            SELECT kept.* EXCLUDE (origin, destination), zones.zone AS origin,
                ids.zone AS destination,
                {clock.hour_of_slot} AS hours_since_1970
            FROM kept JOIN zones USING (place) JOIN ids ON raw = kept.destination
            WHERE kept.destination IS NOT NULL),
        busiest AS (
            SELECT origin, destination FROM sampled GROUP BY ALL
            ORDER BY sum(trips) DESC, origin, destination LIMIT {MOST_ROUTES})
        SELECT origin, destination, CASE {period} END AS period,
            (hours_since_1970 // 24 + 3) % 7 >= 5 AS weekend,  -- 1970 began on a Thursday
            is_airport(origin) OR is_airport(destination) AS airport,
            sum(trips) * {one_in} AS trips {means(outcomes)},
            list(hour) AS hours, list(trips) AS counts
        FROM (SELECT *, hours_since_1970 % 24 AS hour FROM sampled)
        JOIN busiest USING (origin, destination) GROUP BY ALL ORDER BY 1, 2, 3, 4""",
    )
    for row in rows:
        by_hour = [0] * 24
        for hour, trips in zip(row["hours"], row.pop("counts"), strict=True):
            by_hour[hour] += trips * one_in
        row["hours"] = by_hour
    return rows
