"""Which columns are to be predicted, and which add up to them."""

import numpy as np
import pandas as pd

from stackbike.task.columns import is_numeric
from stackbike.task.vocabulary import TARGET, WEATHER, suggests, words

ROWS_FITTED = 1000


def evident_targets(candidates: dict[str, pd.Series]) -> tuple[tuple[str, ...], str]:
    """The targets and the reason for them; no targets if the choice is not evident."""
    numbers = {name: values for name, values in candidates.items() if is_numeric(values)}
    if len(numbers or candidates) == 1:
        return tuple(numbers or candidates), "the only candidate"
    if called := [name for name in numbers if words(name).startswith("target")]:
        return tuple(called), "its name says so"
    measured = [name for name in numbers if not suggests(name, WEATHER)]
    totals = [name for name in measured if find_parts(numbers[name], numbers)]
    named = [name for name in measured if suggests(name, TARGET)]
    for names, reason in (
        (
            [name for name in totals if name in named or not named or _sums(name, named, numbers)],
            "the total of other columns",
        ),
        (named, "its name suggests demand"),
        (measured, "the only number that is not weather"),
    ):
        if len(names) == 1:
            return tuple(names), reason
    return (), ""


def _sums(total: str, named: list[str], numbers: dict[str, pd.Series]) -> bool:
    return set(named) <= set(find_parts(numbers[total], numbers))


def find_parts(total: pd.Series, candidates: dict[str, pd.Series]) -> tuple[str, ...]:
    """Columns that add up to `total` on every row that has one."""
    if not is_numeric(total) or total.nunique() < 3:
        return ()
    known = total.notna().to_numpy()
    goal = total.to_numpy()[known]
    smaller = {}
    for name in sorted(candidates, key=str.casefold):
        if is_numeric(candidates[name]):
            part = candidates[name].to_numpy()[known]
            if ((part >= 0) & (part <= goal)).all() and part.any() and (part < goal).any():
                smaller[name] = part
    if len(smaller) < 2:
        return ()
    from scipy.optimize import nnls  # slow to import, and most tasks never get here

    some = slice(None, None, max(len(goal) // ROWS_FITTED, 1))
    weights = nnls(np.column_stack([part[some] for part in smaller.values()]), goal[some])[0]
    parts = tuple(name for name, weight in zip(smaller, weights, strict=True) if weight > 0.5)
    return parts if np.allclose(sum(smaller[name] for name in parts), goal) else ()
