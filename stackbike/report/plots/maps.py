"""Maps on plain axes, since Plotly's own maps fetch their base layers from the network."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from plotly.colors import sample_colorscale
from shapely.geometry import shape

from stackbike.report.plots.charts import dots
from stackbike.report.plots.figure import GREY, RISING, Figure, Spec

METRES_A_DEGREE = 111_000


def zone_map(zones: pd.DataFrame, shapes: dict[str, Any] | None) -> Figure:
    """Outlines or else stations, coloured by trips on a log scale. `zones` is indexed by id."""
    level = np.log10(zones["trips"])
    powers = range(int(level.max()) + 1)
    ticks = {"tickvals": powers, "ticktext": [f"{10**power:,}" for power in powers]}
    scale = {"colorscale": RISING, "cmin": 0, "cmax": max(level.max(), 1), "showscale": True}
    scale["colorbar"] = ticks | {"thickness": 8, "outlinewidth": 0, "len": 0.6}
    labels = zones["label"] + zones["trips"].map(": {:,} trips".format)
    if shapes:
        colours = sample_colorscale(RISING, list(level / scale["cmax"]))
        traces = _outlines(shapes, zones.assign(text=labels, colour=colours))
        traces.append(dots("", [None], [None], GREY, **scale, color=[0]))
    else:
        places = zones[["longitude", "latitude"]].to_numpy(float)
        x, y = _project(places, np.nanmedian(places, axis=0)).T
        edge = {"width": 0.5, "color": GREY}
        stations = dots("", x, y, GREY, labels, **scale, color=level, size=9, line=edge)
        traces = [stations | {"hoverinfo": "text", "meta": zones["label"].tolist()}]
    layout = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "scaleanchor": "x"}}
    return Figure(traces, layout | {"showlegend": False}, height=560, caption="Trips by zone")


def _outlines(shapes: dict[str, Any], zones: pd.DataFrame) -> list[Spec]:
    areas = [(feature["id"], shape(feature["geometry"])) for feature in shapes["features"]]
    centre = np.median(shapely.get_coordinates([area for _, area in areas]), axis=0)
    traces = []
    # The largest go first, so that none hides a zone that it surrounds.
    for zone, area in sorted(areas, key=lambda each: -each[1].envelope.area):
        rings = shapely.get_exterior_ring(shapely.get_parts(area))
        apart = [[*shapely.get_coordinates(ring), (np.nan, np.nan)] for ring in rings]
        x, y = _project(np.concatenate(apart), centre).T
        outline = {"x": x, "y": y, "mode": "lines", "line": {"width": 0.4, "color": GREY}}
        fill = {
            "fill": "toself",
            "fillcolor": zones["colour"].get(zone, "white"),
            "hoveron": "fills",
        }
        hover = {"text": zones["text"].get(zone, f"{zone}: no trips"), "hoverinfo": "text"}
        traces.append(outline | fill | hover | {"meta": zones["label"].get(zone)})
    return traces


def _project(degrees: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Metres east and north of the centre."""
    return ((degrees - centre) * [np.cos(np.radians(centre[1])), 1] * METRES_A_DEGREE).round()
