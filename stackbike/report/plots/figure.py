"""A figure, the page's colours, and the one place where text is made safe for Plotly."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

BLUE, ORANGE, GREY, INK, PALE = "#21659c", "#dd7a2e", "#a3adb8", "#1c2733", "#eef1f4"
GREEN, PURPLE = "#3a9b86", "#8a6bb1"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#c4566b", "#b39b2e", "#5fb0d9", "#6b7785")
FAMILY_COLOURS = (*COLOURS, "#7a2e1d", "#8fc24a", "#e8a0c8", "#3b2a8c", "#f2cf3a", "#14523f", INK)
RISING = [[0, "#f3f7fa"], [0.35, "#a5c8e1"], [0.7, "#3d83b8"], [1, "#123a5e"]]
DIVERGING = [[0, ORANGE], [0.5, "#f7f7f5"], [1, BLUE]]
DIGITS = 6
_VERBATIM = ("hovertemplate", "meta")

Spec = dict[str, Any]

_AXIS: Spec = {"automargin": True, "gridcolor": PALE, "zeroline": False, "ticks": ""}
_AXIS |= {"ticklabelstandoff": 4, "title": {"standoff": 8, "font": {"size": 12}}}
STYLE = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#55616e"},
    "colorway": COLOURS,
    "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
    "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}},
    "xaxis": _AXIS | {"showgrid": False},
    "yaxis": _AXIS,
}


@dataclass(frozen=True)
class Figure:
    traces: list[Spec]
    layout: Spec
    height: int = 300
    caption: str = ""

    @property
    def spec(self) -> Spec:
        return plain({"data": self.traces, "layout": self.layout})


def titled(text: str, **axis: Any) -> Spec:
    return {"title": {"text": text}, **axis}


def plain(value: Any) -> Any:
    """Ready for JSON. Plotly reads tags in any label, so all text is escaped.

    Hover templates are the exception, and so must never hold a user's text.
    Nor is `meta` escaped: it names the series that a click finds, and is never drawn.
    """
    match value:
        case dict():
            return {k: v if k in _VERBATIM else plain(v) for k, v in value.items()}
        case str():
            return html.escape(value, quote=False)
        case float() | np.floating():
            return float(f"{value:.{DIGITS}g}") if np.isfinite(value) else None
        case np.integer():
            return int(value)
        case pd.Timestamp():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case list() | tuple() | range() | np.ndarray() | pd.Series() | pd.Index():
            return [plain(item) for item in value]
    return value
