"""Zone names and outlines, from lookup tables and GeoJSON files."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.trips.schemas import plain
from stackbike.trips.sql import ZONE_PADDING

MOST_POINTS = 30_000  # in all outlines together: about 0.6 MB of JSON

_CONVERT = "ogr2ogr -t_srs EPSG:4326 zones.geojson FILE"
_IDS = ("locationid", "zoneid", "stationid", "shortname", "zone", "id")
_LABELS = {
    "zone_name": ("zonename", "stationname", "name", "zone"),
    "borough": ("borough", "boroname", "district", "region"),
}


@dataclass(frozen=True)
class ZoneFile:
    path: Path
    rows: list[dict[str, Any]]
    geometries: list[Any] = field(default_factory=list)  # one for each row, in a GeoJSON file

    def ids(self, zones: Sequence[str]) -> tuple[str, list[str]]:
        """The column that holds the trips' zones, and its values."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        columns = {name: [_zone_id(row.get(name)) for row in self.rows] for name in names}
        matches = {name: len(set(zones).intersection(ids)) for name, ids in columns.items()}
        if not any(matches.values()):
            raise StackbikeError(
                f"{self.path}: no column holds the trips' zones, such as {zones[0]!r}. "
                "Give the zone file that goes with these trips."
            )
        # A row counter can match as many zones as the real ids do, so a telling name wins.
        telling = [name for known in _IDS for name in names if plain(name) == known]
        best = next((n for n in telling if matches[n]), max(names, key=matches.__getitem__))
        return best, columns[best]


def read_zone_file(path: Path) -> ZoneFile:
    if path.suffix.lower() in (".shp", ".dbf"):
        raise StackbikeError(f"{path} is a shapefile. Convert it: {_CONVERT}")
    if path.suffix.lower() in (".geojson", ".json"):
        return _read_geojson(path)
    from stackbike.files.tables import read_table

    table = read_table(path)
    columns = [table.text(name).fillna("") for name in table.columns]
    rows = zip(*columns, strict=True)
    return ZoneFile(path, [dict(zip(table.columns, row, strict=True)) for row in rows])


def zone_labels(files: Sequence[ZoneFile], zones: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each zone's name and borough. The first file that gives one wins."""
    labels: dict[str, dict[str, str]] = {zone: {} for zone in zones}
    for file in files:
        key, ids = file.ids(zones)
        for zone, row in zip(ids, file.rows, strict=True):
            cells = {plain(name): _text(value) for name, value in row.items() if name != key}
            for label, spellings in _LABELS.items():
                value = next((cells[name] for name in spellings if cells.get(name)), None)
                if value and zone in labels:
                    labels[zone].setdefault(label, value)
    return labels


def zone_shapes(files: Sequence[ZoneFile], zones: Sequence[str]) -> dict[str, Any] | None:
    """A small GeoJSON collection of every outline, whether or not its zone has trips."""
    outlines: dict[str, list[Any]] = {}
    for file in files:
        if file.geometries:
            for zone, geometry in zip(file.ids(zones)[1], file.geometries, strict=True):
                if geometry is not None and geometry.area > 0:
                    outlines.setdefault(zone, []).append(geometry)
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


def _read_geojson(path: Path) -> ZoneFile:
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
    return ZoneFile(path, rows, geometries)


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _zone_id(value: Any) -> str:
    """Spell an id as the SQL macro `zone_id` does."""
    return re.sub(ZONE_PADDING, r"\1\2", _text(value))
