"""Zone names and outlines, from lookup tables and GeoJSON files."""

import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.trips.schemas import plain
from stackbike.trips.sql import ZONE_PADDING

Row = dict[str, Any]

MOST_POINTS = 30_000  # in all outlines together: about 0.6 MB of JSON

_CONVERT = "ogr2ogr -t_srs EPSG:4326 zones.geojson FILE"
_IDS = ("locationid", "zoneid", "stationid", "shortname", "zone", "id")
_LABELS = {
    "zone_name": ("zonename", "stationname", "name", "zone"),
    "borough": ("borough", "boroname", "district", "region"),
}


def read_zones(paths: Sequence[Path], zones: Sequence[str]) -> list[Row]:
    """Each row or feature of the files, by `plain` names, with its `_zone` and any `_outline`."""
    found = []
    for path in paths:
        rows = _read_geojson(path) if path.suffix.lower() in (".geojson", ".json") else _read(path)
        key = _id_column(path, rows, zones)
        found += [row | {"_zone": _zone_id(row.get(key)), key: None} for row in rows]
    return found


def _id_column(path: Path, rows: list[Row], zones: Sequence[str]) -> str:
    names = dict.fromkeys(name for row in rows for name in row if name != "_outline")
    matches = {name: len({_zone_id(row.get(name)) for row in rows} & {*zones}) for name in names}
    if not any(matches.values()):
        raise StackbikeError(
            f"{path}: no column holds the trips' zones, such as {zones[0]!r}. "
            "Give the zone file that goes with these trips."
        )
    # A row counter can match as many zones as the real ids do, so a telling name wins.
    return next((name for name in _IDS if matches.get(name)), max(names, key=matches.__getitem__))


def _read(path: Path) -> list[Row]:
    if path.suffix.lower() in (".shp", ".dbf"):
        raise StackbikeError(f"{path} is a shapefile. Convert it: {_CONVERT}")
    from stackbike.files.tables import read_table

    table = read_table(path)
    cells = zip(*(table.text(name).fillna("") for name in table.columns), strict=True)
    return [dict(zip(map(plain, table.columns), row, strict=True)) for row in cells]


def zone_labels(rows: list[Row], zones: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each zone's name and borough. The first file that gives one wins."""
    labels: dict[str, dict[str, str]] = {zone: {} for zone in zones}
    for row in rows:
        for label, spellings in _LABELS.items():
            value = next(filter(None, (_text(row.get(name)) for name in spellings)), None)
            if value and row["_zone"] in labels:
                labels[row["_zone"]].setdefault(label, value)
    return labels


def zone_shapes(rows: list[Row]) -> dict[str, Any] | None:
    """A small GeoJSON collection of every outline, whether or not its zone has trips."""
    outlines: dict[str, list[Any]] = {}
    for row in rows:
        if row.get("_outline") and row["_outline"].area > 0:
            outlines.setdefault(row["_zone"], []).append(row["_outline"])
    if not outlines:
        return None
    features = [
        {"type": "Feature", "id": zone, "properties": {}, "geometry": shape.__geo_interface__}
        for zone, shape in zip(outlines, _simplified(list(outlines.values())), strict=True)
        if not shape.is_empty
    ]
    return {"type": "FeatureCollection", "features": features}


def _simplified(outlines: list[list[Any]]) -> Any:
    import shapely

    shapes = [
        shapely.union_all(shapely.make_valid(parts, method="structure", keep_collapsed=False))
        for parts in outlines
    ]
    west, south, east, north = shapely.total_bounds(shapes)
    tolerance = max(east - west, north - south) / 4000
    for _ in range(6):
        shapes = shapely.simplify(shapes, tolerance)
        if shapely.get_num_coordinates(shapes).sum() <= MOST_POINTS:
            break
        tolerance *= 2
    # Plotly's maps take an anticlockwise ring for the whole globe outside it.
    return shapely.orient_polygons(shapely.set_precision(shapes, 1e-5), exterior_cw=True)


def _read_geojson(path: Path) -> list[Row]:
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
    return [
        {plain(name): value for name, value in row.items()} | {"_outline": outline}
        for row, outline in zip(rows, geometries, strict=True)
    ]


def _text(value: Any) -> str:
    return "" if value is None else unicodedata.normalize("NFC", str(value)).strip()


def _zone_id(value: Any) -> str:
    """Spell an id as the SQL macro `zone_id` does."""
    return re.sub(ZONE_PADDING, r"\1\2", _text(value))
