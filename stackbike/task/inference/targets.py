"""Which columns are to be predicted, and which add up to them."""

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.task.columns import is_numeric
from stackbike.task.inference.ledger import Ledger
from stackbike.task.inference.renames import check_renames
from stackbike.task.vocabulary import ID, SERIES, TARGET, WEATHER, listed, suggests, words

ROWS_FITTED = 1000  # to propose parts, whose sum is then checked on every row


def find_sample_targets(ledger: Ledger) -> None:
    """The sample's columns that the test file lacks or, if it lacks none, the last one."""
    if (sample := ledger.sources.sample) is None:
        return
    asked = [ledger.train.find(name) or "" for name in sample.columns]
    withheld = [name for name in asked if name in ledger.withheld and not suggests(name, ID)]
    last = [name for name in asked[-1:] if name in ledger.free and not suggests(name, ID)]
    ledger.give("target", withheld or last, "the sample asks for it")


def find_targets_and_parts(ledger: Ledger, known: list[str], earlier: tuple[str, ...]) -> None:
    candidates = _candidates(ledger, known)
    if not ledger.having("target"):
        ledger.give("target", *_evident_targets(candidates, earlier))
    if len(targets := ledger.having("target")) == 1:
        parts = parts_of(ledger.train.values(targets[0]), ledger.values(candidates))
        ledger.give("part", parts, f"{' + '.join(parts)} = {targets[0]}")
    # A renamed column looks withheld, and may be the very reason that no target is evident.
    check_renames(ledger.sources, ledger.roles)
    if not targets:
        numbers = [name for name, values in candidates.items() if is_numeric(values)]
        raise StackbikeError(
            f"Cannot tell which column of {ledger.train.name} to predict. The candidates are "
            f"{listed(numbers or ledger.train.columns)}. Name it with --target COL."
        )


def _candidates(ledger: Ledger, known: list[str]) -> dict[str, pd.Series]:
    """The columns that a test file withholds; if it withholds no target, all that may be one."""
    targets = ledger.having("target")
    withholds = not set(targets) & set(ledger.in_test) if targets else bool(ledger.withheld)
    if ledger.sources.test is not None and withholds:
        return ledger.values(_own(ledger, ledger.withheld, known))
    return {
        name: values
        for name, values in ledger.values(_own(ledger, ledger.free, known)).items()
        if values.nunique() > 1 and (suggests(name, TARGET) or not suggests(name, SERIES))
    }


def _own(ledger: Ledger, names: list[str], known: list[str]) -> list[str]:
    """A side table's columns are candidates only if it may be the file of labels."""
    sources = ledger.sources
    whole = [side for side in sources.sides if len(side.parts[0]) == len(ledger.train)]
    labels = [name for side in whole for name in side.columns.values()]
    own = [name for name in names if name not in (*known, *sources.joined_columns)]
    is_evident = any(suggests(name, TARGET) for name in own)
    return own + [name for name in names if name in labels and name not in known and not is_evident]


def _evident_targets(
    candidates: dict[str, pd.Series], earlier: tuple[str, ...]
) -> tuple[tuple[str, ...], str]:
    """The targets and the reason for them; no targets if the choice is not evident."""
    numbers = {name: values for name, values in candidates.items() if is_numeric(values)}
    if len(numbers or candidates) == 1:
        return tuple(numbers or candidates), "the only candidate"
    if called := [name for name in numbers if words(name).startswith("target")]:
        return tuple(called), "its name says so"
    measured = [name for name in numbers if not suggests(name, WEATHER)]
    named = [name for name in measured if suggests(name, TARGET)]
    parts = {name: parts_of(numbers[name], numbers) for name in measured}
    # A total does not outrank a column named like demand, unless that is one of its parts.
    totals = [
        name
        for name in measured
        if parts[name] and (name in named or set(named) <= set(parts[name]))
    ]
    evidence = {
        "the total of other columns": totals,
        "its name suggests demand": named,
        "the only number that is not weather": measured,
        "as in the earlier settings": [name for name in earlier if name in numbers],
    }
    return next(
        ((tuple(names), why) for why, names in evidence.items() if len(names) == 1), ((), "")
    )


def parts_of(total: pd.Series, candidates: dict[str, pd.Series]) -> tuple[str, ...]:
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
