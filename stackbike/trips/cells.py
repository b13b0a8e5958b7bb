"""From tallies to the complete time-by-zone table."""

from collections.abc import Sequence
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.trips.period import Clock
from stackbike.trips.scan import Fate
from stackbike.trips.sql import Database, first_row, identifier, literal

MOST_ROWS = 50_000_000

# Each outcome, with the role that it needs and its mean over a group of tallies.
OUTCOMES = {
    "mean_fare": ("fare", "sum(fare) / nullif(sum(priced), 0)"),
    "mean_distance": ("distance", "sum(distance) / nullif(sum(measured), 0)"),
    "mean_minutes": ("end_time", "sum(seconds) / nullif(sum(timed), 0) / 60"),
}
_REASONS = {
    Fate.UNREADABLE: "unreadable time, distance or fare",
    Fate.NO_TIME: "no start time",
    Fate.NO_DISTANCE: "distance not positive",
    Fate.NO_FARE: "fare not positive",
}


def means(outcomes: Sequence[str], kind: str = "DOUBLE") -> str:
    """Select-list items, each with its leading comma, that average the outcomes."""
    return "".join(
        f", try_cast({OUTCOMES[name][1]} AS DECIMAL(18, 2))::{kind} AS {name}" for name in outcomes
    )


def select_trips(db: Database, clock: Clock, steps: Sequence[int]) -> tuple[int, dict[str, int]]:
    """Make the tables `steps` and `zones` and the view `kept`. Count the kept and the dropped."""
    step_of_slot = f"slot // {clock.slots_in_step}"
    db.execute(f"""
        CREATE TABLE steps AS
            SELECT step, make_timestamp(step * {clock.step_seconds * 10**6})::VARCHAR AS time
            FROM (SELECT unnest({literal(list(steps))}::BIGINT[]) AS step);
        CREATE TABLE fates AS
            SELECT origin, zone, fate, {step_of_slot} IN (SELECT step FROM steps) AS in_period,
                sum(trips) AS trips
            FROM tallies LEFT JOIN ids ON raw = origin GROUP BY ALL;
        CREATE TABLE zones AS
            SELECT zone, row_number() OVER (ORDER BY try_cast(zone AS DOUBLE), zone) AS place
            FROM (SELECT DISTINCT zone FROM fates WHERE fate = {Fate.KEPT} AND in_period)
            WHERE zone IS NOT NULL;
        CREATE TABLE origins AS
            SELECT DISTINCT origin, place FROM fates JOIN zones USING (zone);
        CREATE VIEW kept AS
            SELECT tallies.*, step, place
            FROM tallies JOIN origins USING (origin) JOIN steps ON step = {step_of_slot}
            WHERE fate = {Fate.KEPT}""")
    cases = " ".join(f"WHEN fate = {fate} THEN '{why}'" for fate, why in _REASONS.items())
    query = f"""SELECT CASE WHEN NOT in_period AND fate <> {Fate.UNREADABLE}
            THEN 'outside the period' {cases} WHEN zone IS NULL THEN 'no zone' END,
        sum(trips) FROM fates GROUP BY 1 ORDER BY 2 DESC, 1"""
    dropped = dict(db.execute(query).fetchall())
    kept = dropped.pop(None, 0)
    if not kept:
        reasons = "; ".join(f"{trips:,} {why}" for why, trips in dropped.items())
        raise StackbikeError(f"Every trip was dropped ({reasons}). Check the columns and period.")
    return kept, dropped


def zone_ids(db: Database, n_steps: int) -> list[str]:
    (n_zones,) = first_row(db, "SELECT count(*) FROM zones")
    if n_zones * n_steps > MOST_ROWS:
        raise StackbikeError(
            f"{n_zones:,} zones by {n_steps:,} steps make more than {MOST_ROWS:,} rows. "
            "Use a longer --step, a shorter period or a coarser --zone."
        )
    return [zone for (zone,) in db.execute("SELECT zone FROM zones ORDER BY place").fetchall()]


def write_table(
    db: Database, path: Path, outcomes: Sequence[str], known: Sequence[str], labels: Sequence[str]
) -> None:
    """Write every step and zone. `known` are columns of `weather`, and `labels` of `names`."""
    extra = [*outcomes, *(f"weather.{identifier(name)}" for name in known), *labels]
    weather = "LEFT JOIN weather USING (step)" if known else ""
    db.execute(f"""
        SET enable_progress_bar = false;
        COPY (
            WITH cells AS (
                SELECT step, place, sum(trips)::BIGINT AS trips {means(outcomes, "DECIMAL(18, 2)")}
                FROM kept GROUP BY ALL),
            places AS MATERIALIZED (
                SELECT place, inert(zone) AS zone {"".join(f", inert({c}) AS {c}" for c in labels)}
                FROM zones JOIN names USING (zone))
            SELECT steps.time, zone, coalesce(trips, 0) AS trips {"".join(f", {c}" for c in extra)}
            FROM steps {weather} CROSS JOIN places LEFT JOIN cells USING (step, place)
            ORDER BY step, place
        ) TO {literal(path.absolute())} (FORMAT csv, HEADER, USE_TMP_FILE false)""")
