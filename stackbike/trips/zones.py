"""Zone names and outlines, from lookup tables and GeoJSON files."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.trips.schemas import plain
from stackbike.trips.sql import ZONE_PADDING

Row = dict[str, Any]  # by `plain` names
Outline = Any  # Shapely's, which is slow to load; or None

MOST_POINTS = 30_000  # in all outlines together: about 0.6 MB of JSON
MAP_PIXELS = 4000  # across: finer detail would not show
MOST_COARSENINGS = 6  # each halves the detail

_CONVERT = "ogr2ogr -t_srs EPSG:4326 zones.geojson FILE"
_IDS = ("locationid", "zoneid", "stationid", "shortname", "zone", "id")
_LABELS = {
    "zone_name": ("zonename", "stationname", "name", "zone"),
    "borough": ("borough", "boroname", "district", "region"),
}


@dataclass(frozen=True)
class Place:
    """A row of a lookup table, or a feature of a map."""

    zone: str
    fields: Row  # all but the id
    outline: Outline


def read_zones(paths: Sequence[Path], zones: Sequence[str]) -> list[Place]:
    places = []
    for path in paths:
        is_map = path.suffix.lower() in (".geojson", ".json")
        rows, outlines = _read_geojson(path) if is_map else _read_lookup(path)
        key = _id_column(path, rows, zones)
        for row, outline in zip(rows, outlines, strict=True):
            places.append(Place(_zone_id(row.pop(key, None)), row, outline))
    return places


def _id_column(path: Path, rows: list[Row], zones: Sequence[str]) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    matches = {name: len({_zone_id(row.get(name)) for row in rows} & {*zones}) for name in names}
    if not any(matches.values()):
        raise StackbikeError(
            f"{path}: no column holds the trips' zones, such as {zones[0]!r}. "
            "Give the zone file that goes with these trips."
        )
    # A row counter can match as many zones as the real ids do, so a telling name wins.
    return next((name for name in _IDS if matches.get(name)), max(names, key=matches.__getitem__))


def _read_lookup(path: Path) -> tuple[list[Row], list[Outline]]:
    if path.suffix.lower() in (".shp", ".dbf"):
        raise StackbikeError(f"{path} is a shapefile. Convert it: {_CONVERT}")
    from stackbike.files.tables import read_table

    table = read_table(path)
    cells = zip(*(table.text(name).fillna("") for name in table.columns), strict=True)
    rows = [dict(zip(map(plain, table.columns), row, strict=True)) for row in cells]
    return rows, [None] * len(rows)


def zone_labels(places: list[Place], zones: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each zone's name and borough. The first file that gives one wins."""
    labels: dict[str, dict[str, str]] = {zone: {} for zone in zones}
    for place in places:
        for label, spellings in _LABELS.items():
            value = next(filter(None, (_text(place.fields.get(name)) for name in spellings)), None)
            if value and place.zone in labels:
                labels[place.zone].setdefault(label, value)
    return labels


def zone_shapes(places: list[Place]) -> dict[str, Any] | None:
    """A small GeoJSON collection of every outline, whether or not its zone has trips."""
    outlines: dict[str, list[Outline]] = {}
    for place in places:
        if place.outline and place.outline.area > 0:
            outlines.setdefault(place.zone, []).append(place.outline)
    if not outlines:
        return None
    features = [
        {"type": "Feature", "id": zone, "properties": {}, "geometry": shape.__geo_interface__}
        for zone, shape in zip(outlines, _simplified(list(outlines.values())), strict=True)
        if not shape.is_empty
    ]
    return {"type": "FeatureCollection", "features": features}


def _simplified(outlines: list[list[Outline]]) -> Sequence[Outline]:
    import shapely

    shapes = [
        shapely.union_all(shapely.make_valid(parts, method="structure", keep_collapsed=False))
        for parts in outlines
    ]
    west, south, east, north = shapely.total_bounds(shapes)
    tolerance = max(east - west, north - south) / MAP_PIXELS
    for _ in range(MOST_COARSENINGS):
        shapes = shapely.simplify(shapes, tolerance)
        if shapely.get_num_coordinates(shapes).sum() <= MOST_POINTS:
            break
        tolerance *= 2
    # Plotly's maps take an anticlockwise ring for the whole globe outside it.
    return shapely.orient_polygons(shapely.set_precision(shapes, 1e-5), exterior_cw=True)


def _read_geojson(path: Path) -> tuple[list[Row], list[Outline]]:
    import shapely

    try:
        features = json.loads(path.read_bytes())["features"]
        rows = [{"id": each.get("id")} | (each.get("properties") or {}) for each in features]
        geometries = [
            shapely.geometry.shape(each["geometry"]) if each.get("geometry") else None
            for each in features
        ]
    except (ValueError, LookupError, TypeError, AttributeError, shapely.errors.ShapelyError):
        raise StackbikeError(
            f"{path} is not a GeoJSON FeatureCollection in UTF-8. Export it again: {_CONVERT}"
        ) from None
    if (abs(shapely.get_coordinates(geometries)) > 360).any():
        raise StackbikeError(f"{path} is not in longitude and latitude. Convert it: {_CONVERT}")
    return [{plain(name): value for name, value in row.items()} for row in rows], geometries


def _text(value: Any) -> str:
    return "" if value is None else unicodedata.normalize("NFC", str(value)).strip()


def _zone_id(value: Any) -> str:
    """Spell an id as the SQL macro `zone_id` does."""
    return re.sub(ZONE_PADDING, r"\1\2", _text(value))
