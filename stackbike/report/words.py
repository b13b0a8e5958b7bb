"""Numbers as a reader would say them."""

import numpy as np

SIGNIFICANCE = 0.05


def number(value: float) -> str:
    if not np.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def score(value: float) -> str:
    return format(value, score_format(value))


def score_format(size: float) -> str:
    """Python and Plotly both read it."""
    return ",.1f" if abs(size) >= 100 else ".4f"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def compared(value: float, base: float) -> str:
    """Such as `12% above`. A ratio means nothing at or below zero, so there it is a difference."""
    if np.isclose(value, base, rtol=5e-4):
        return "level with"
    gap = percent(abs(value / base - 1)) if base > 0 and value >= 0 else number(abs(value - base))
    return f"{gap} {'above' if value > base else 'below'}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
