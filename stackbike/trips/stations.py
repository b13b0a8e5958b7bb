"""One id for each place, however the files spell it and whenever it was renumbered."""

from collections.abc import Sequence

from stackbike.trips.reading import Source
from stackbike.trips.schemas import CUSTOM
from stackbike.trips.sql import Database, literal

BLANKS = ("", "null", "\\n", "nan", "none", "n/a", "#n/a")
METRES_A_DEGREE = 111_000
SAME_SPOT = 30  # metres
MOVED = 500  # metres: a station of the same name that is further away is another
LEAST_TRIPS = 10  # with fewer, two neighbours might take turns by chance


def identify_zones(db: Database, sources: Sequence[Source]) -> int:
    """Make the table `ids`, from each spelling to its zone. Count the stations renumbered."""
    unknown = set(BLANKS)
    for source in sources:
        if source.schema is not CUSTOM:
            unknown.add("na")  # elsewhere it may be a name
        if not source.strict:
            unknown.update(source.schema.nowhere)
    db.execute(f"""
        CREATE TABLE ids AS
        SELECT raw, min(id) OVER (PARTITION BY lower(nfc_normalize(id))) AS zone
        FROM (SELECT raw, zone_id(raw) AS id FROM (
            SELECT DISTINCT origin AS raw FROM tallies
            UNION SELECT DISTINCT destination FROM tallies));
        DELETE FROM ids WHERE raw IS NULL OR lower(zone) IN ({", ".join(map(literal, unknown))})""")
    latest = _successors(db)
    for old in latest:
        while latest[old] in latest:
            latest[old] = latest[latest[old]]
    if latest:
        pairs = ", ".join(f"({literal(old)}, {literal(new)})" for old, new in latest.items())
        db.execute(f"""UPDATE ids SET zone = later FROM (VALUES {pairs}) AS changes(earlier, later)
            WHERE zone = earlier""")
    return len(latest)


def _successors(db: Database) -> dict[str, str]:
    """For an id that falls out of use, one that starts afterwards with its name or on its spot."""
    query = f"""
        WITH stations AS MATERIALIZED (
            SELECT zone, sum(trips) AS trips,
                quantile_disc(slot, 0.01) AS opens, quantile_disc(slot, 0.99) AS closes,
                nullif(regexp_replace(lower(mode(zone_name)), '[^\\pL\\pN]', '', 'g'), '') AS title,
                median(nullif(latitude, 0)) AS north, median(nullif(longitude, 0)) AS east
            FROM tallies JOIN ids ON raw = origin
            WHERE zone_name IS NOT NULL OR latitude IS NOT NULL GROUP BY ALL),
        pairs AS (
            SELECT a.zone AS earlier, b.zone AS later, b.opens, a.title = b.title AS same_name,
                least(a.trips, b.trips) AS trips, {METRES_A_DEGREE} * sqrt(
                    (a.north - b.north) ^ 2 + ((a.east - b.east) * cos(radians(a.north))) ^ 2
                ) AS metres
            FROM stations a JOIN stations b ON a.closes <= b.opens AND a.opens < b.opens)
        SELECT earlier, first(later ORDER BY same_name DESC, metres, opens, later) FROM pairs
        WHERE same_name AND coalesce(metres, 0) <= {MOVED}
            OR metres <= {SAME_SPOT} AND trips >= {LEAST_TRIPS}
        GROUP BY earlier"""
    return dict(db.execute(query).fetchall())
