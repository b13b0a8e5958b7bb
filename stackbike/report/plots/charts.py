"""The everyday charts. Each takes labelled numbers from pandas."""

from calendar import day_name, month_name
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stackbike.report.plots.figure import (
    BLUE,
    COLOURS,
    DIVERGING,
    GREY,
    RISING,
    Figure,
    Spec,
    titled,
)

LONGEST_LABEL = 22
FEW_POINTS, FEW_COLUMNS, MOST_TICKS = 40, 5, 12
SHORT_NAMES = {name: name[:3] for name in (*day_name, *month_name[1:])}


def lines(table: pd.DataFrame, x: str, y: str, colours: Sequence[str] = COLOURS) -> Figure:
    """A line for each column. It breaks where a value is missing."""
    traces = [
        {
            "x": table.index,
            "y": values,
            "name": str(name),
            "mode": "lines+markers" if len(table) <= FEW_POINTS or _has_strays(values) else "lines",
            "line": {"width": 2 if len(table) < 200 else 1.3, "color": colours[i % len(colours)]},
            "marker": {"size": 5 if len(table) <= FEW_POINTS else 2},
        }
        for i, (name, values) in enumerate(table.items())
    ]
    layout = axes(table.index, x, y) | {"hovermode": "x unified", "showlegend": len(traces) > 1}
    return Figure(traces, layout)


def band(colour: str) -> tuple[Spec, Spec]:
    """The styles of an interval's low and high ends, in that order. The page shades between."""
    edge = {"line": {"width": 0, "color": colour}, "showlegend": False, "mode": "lines"}
    return edge, edge | {"bandTop": True, "fillcolor": f"{colour}33"}


def with_band(figure: Figure, ends: pd.DataFrame, colour: str) -> Figure:
    traces = [
        {"x": ends.index, "y": values, "name": name} | style
        for (name, values), style in zip(ends.items(), band(colour), strict=True)
    ]
    return replace(figure, traces=traces + figure.traces)


def columns(table: pd.DataFrame, x: str, y: str, colours: Sequence[str] = COLOURS) -> Figure:
    traces = [
        {"type": "bar", "x": table.index, "y": values, "name": str(name), "marker": {"color": c}}
        for (name, values), c in zip(table.items(), np.resize(colours, table.shape[1]), strict=True)
    ]
    layout = {"hovermode": "x unified", "showlegend": len(traces) > 1}
    return Figure(traces, axes(table.index, x, y) | layout | {"bargap": 0.15 * (len(table) < 200)})


def ranking(values: pd.Series, x: str, form: str = ",.3~r", colour: Any = BLUE) -> Figure:
    """Bars from the top down, each with its number."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": range(len(values)),
        "customdata": values.index,
        "marker": {"color": colour},
        "texttemplate": f"%{{x:{form}}}",
        "textposition": "outside",
        "cliponaxis": False,
        "hovertemplate": f"%{{customdata}}: %{{x:{form}}}<extra></extra>",
    }
    low, high = min(values.min(), 0), max(values.max(), 0)
    room = 0.4 * (high - low) or 1
    extent = [low - room * (low < 0), high + room]
    layout = {"xaxis": titled(x, showticklabels=False, range=extent), "yaxis": _rows(values.index)}
    return Figure([trace], layout | {"bargap": 0.3}, height=60 + 26 * len(values))


def heat_map(
    table: pd.DataFrame, form: str = ",.3~r", signed: bool = False, **trace: Any
) -> Figure:
    cells = {
        "type": "heatmap",
        "z": table.to_numpy(float),
        "y": range(len(table)),
        "text": [[f"{row} · {column}" for column in table.columns] for row in table.index],
        "colorscale": DIVERGING if signed else RISING,
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 4, "tickformat": form, "nticks": 5},
        "hovertemplate": f"%{{text}}: %{{z:{form}}}<extra></extra>",
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
    }
    height, across = max(280, 80 + 24 * len(table)), axes(table.columns, "", "")["xaxis"]
    if isinstance(table.columns, pd.CategoricalIndex):  # a reader can fill in skipped labels
        cells["x"] = table.columns
    else:
        across = {"tickangle": -45, **_ticks(table.columns, 18)}
        height += 40
    if table.shape[1] <= FEW_COLUMNS:
        cells |= {"texttemplate": f"%{{z:{form}}}", "textfont": {"size": 11}, "showscale": False}
    cells |= {"zmin": -1, "zmax": 1} if signed else {}
    return Figure([cells | trace], {"xaxis": across, "yaxis": _rows(table.index)}, height)


def dots(name: str, x: Any, y: Any, colour: str, text: Any = None, **marker: Any) -> Spec:
    return {
        "x": x,
        "y": y,
        "name": name,
        "mode": "markers",
        "text": text,
        "marker": {"color": colour, "size": 7} | marker,
    }


def guide(x: Any, y: Any, name: str = "", **line: Any) -> Spec:
    """A line to read other marks against."""
    trace = {"x": x, "y": y, "name": name, "mode": "lines", "hoverinfo": "skip"}
    return trace | {"showlegend": bool(name), "line": {"color": GREY, "width": 1.5} | line}


def scatter(traces: list[Spec], x: str, y: str, **x_axis: Any) -> Figure:
    layout = {"xaxis": titled(x, **x_axis), "yaxis": titled(y)}
    named = sum(trace.get("showlegend", len(trace["x"]) > 0) for trace in traces)
    return Figure(traces, layout | {"showlegend": named > 1}, height=330)


def correlogram(values: pd.Series, x: str, y: str, noise: float) -> Figure:
    """Correlations by lag, over the band that chance alone would fill."""
    figure = columns(values.to_frame(y), x, y)
    chance = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": -noise, "y1": noise}
    chance |= {"fillcolor": GREY, "opacity": 0.35, "line": {"width": 0}}
    return replace(figure, layout=figure.layout | {"shapes": [chance]}, height=260)


def timetable(spans: pd.DataFrame, colours: dict[str, str]) -> Figure:
    """Stretches of time. `spans` has the columns row, kind, start and end."""
    rows = pd.Index(spans["row"].unique())
    traces = [
        {
            "x": [t for pair in zip(own["start"], own["end"], strict=True) for t in (*pair, None)],
            "y": np.repeat(rows.get_indexer(own["row"]), 3),
            "name": kind,
            "mode": "lines",
            "line": {"width": 16, "color": colours[kind]},
            "hoverinfo": "x+name",
        }
        for kind, own in spans.groupby("kind", sort=False)
    ]
    return Figure(traces, {"yaxis": _rows(rows)}, height=90 + 28 * len(rows))


def _has_strays(values: pd.Series) -> bool:
    """A value with no neighbour would be invisible on a line."""
    return bool((values.notna() & values.shift(1).isna() & values.shift(-1).isna()).mean() > 0.02)


def axes(index: pd.Index, x: str, y: str) -> Spec:
    # Left to itself, Plotly would read labels like "007" as numbers.
    kind: Spec = {"type": "category", "labelalias": SHORT_NAMES} if index.dtype.kind == "O" else {}
    if isinstance(index, pd.CategoricalIndex) and len(index) > MOST_TICKS:
        kind |= {"dtick": 2 * (len(index) // MOST_TICKS)}
    from_zero = {"rangemode": "tozero", "zeroline": True, "zerolinecolor": GREY}
    return {"xaxis": titled(x, **kind), "yaxis": titled(y, hoverformat=",.4~r", **from_zero)}


def _ticks(labels: pd.Index, longest: int) -> Spec:
    tail = longest // 3
    short = [
        text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"
        for text in map(str, labels)
    ]
    return {"tickvals": range(len(labels)), "ticktext": short, "showgrid": False}


def _rows(labels: pd.Index) -> Spec:
    return _ticks(labels, LONGEST_LABEL) | {"range": [len(labels) - 0.5, -0.5], "fixedrange": True}
