"""How demand moves with the calendar and the covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.stats import ks_2samp
from sklearn.tree import DecisionTreeRegressor

from stackbike.report.summaries.history import TargetHistory
from stackbike.report.words import number
from stackbike.task.task import Rows, Task

MOST_ROWS = 50_000
MOST_AVERAGED = 1_000_000  # means by bin are cheap, and rare bins need the rows
BINS = 12
TREE_DEPTH = 3

Input = str | tuple[str, str]  # a number's name, or the words for a flag that is off and on


@dataclass(frozen=True)
class Node:
    rule: str
    mean: float
    share: float  # of the rows
    size: float  # the mean, from 0 to 1 for the highest
    children: list["Node"]

    def to_highest(self) -> list["Node"]:
        """The way down to the leaf with the highest mean."""
        ways = [[child, *child.to_highest()] for child in self.children]
        return max(ways, key=lambda way: way[-1].mean, default=[])


def sampled(frame: pd.DataFrame, most: int = MOST_ROWS) -> pd.DataFrame:
    return frame.sample(most, random_state=0) if len(frame) > most else frame


def binned(values: pd.Series) -> pd.Series:
    """Common categories as they are; numbers as the median of their quantile bin."""
    if not is_numeric_dtype(values):
        return values.where(values.isin(values.value_counts().index[:BINS]))
    if values.nunique() <= BINS:
        return values
    # A common least value gets a bin of its own, or a mostly dry rain column would have just one.
    above = values[values > values.min()]
    edges = list(above.quantile(np.arange(1, BINS) / BINS))
    if len(above) < (1 - 1 / BINS) * values.count():
        edges.append(values.min())
    position = np.searchsorted(np.unique(edges), values)
    return values.groupby(position).transform("median").where(values.notna())


def covariate_effects(history: TargetHistory) -> dict[str, pd.DataFrame]:
    """Actual and usual demand in each covariate's bins, the most telling covariate first."""
    rows = pd.DataFrame({"actual": history.rows["value"], "usual": history.usual})
    rows, effects, strength = sampled(rows, MOST_AVERAGED), {}, {}
    for name, values in history.task.train.covariates.loc[rows.index].items():
        groups = rows.groupby(binned(values))
        means, sizes = groups.mean(), groups.size()
        means = means[sizes >= max(3, len(rows) / 100)]  # a rarer bin is mostly noise
        gaps = means["actual"] - means["usual"]
        # A column that only names the series or the kind of day has nothing left to explain.
        if len(means) > 1 and not np.allclose(gaps, 0):
            effects[name], strength[name] = means, (sizes * gaps**2).sum()
    return {name: effects[name] for name in sorted(effects, key=lambda name: -strength[name])}


def correlations(history: TargetHistory, most: int) -> pd.DataFrame:
    """Rank correlations among the target, first, and the numbers most related to it."""
    numbers = history.step_covariates.select_dtypes("number")
    table = sampled(numbers.assign(**{history.target: history.total}))
    matrix = table.loc[:, table.nunique() > 1].rank().corr()
    if history.target not in matrix:
        return pd.DataFrame()
    others = matrix[history.target].drop(history.target).abs().dropna().nlargest(most).index
    return matrix.loc[[history.target, *others], [history.target, *others]]


def shifts(task: Task) -> dict[str, tuple[float, pd.Series, pd.Series]]:
    """Each column's distance from train to test, from 0 to 1, and both samples; largest first."""
    train, test = (
        sampled(pd.DataFrame({**_place_in_year(task, rows), **rows.covariates}))
        for rows in (task.train, task.test)
    )
    found = {}
    for name in train:
        before, after = train[name].dropna(), test[name].dropna()
        if len(before) and len(after):
            found[name] = (_distance(before, after), before, after)
    return dict(sorted(found.items(), key=lambda item: -item[1][0]))


def _place_in_year(task: Task, rows: Rows) -> dict[str, pd.Index]:
    return {"month of the year": pd.DatetimeIndex(rows.time).month} if task.frequency.dated else {}


def _distance(before: pd.Series, after: pd.Series) -> float:
    if is_numeric_dtype(before):
        return ks_2samp(before, after, method="asymp").statistic
    shares = [values.value_counts(normalize=True) for values in (before, after)]
    return shares[0].sub(shares[1], fill_value=0).abs().sum() / 2


def _tree_inputs(history: TargetHistory, rows: pd.DataFrame) -> tuple[list[Input], np.ndarray]:
    time = history.calendar.axis(rows.index)
    numbers = {"period": time}
    if history.task.frequency.dated:
        numbers = {"hour": time.hour, "month": time.month, "year": time.year}
    flags = {("working day", "day off"): rows["off"]}
    for name, values in history.step_covariates.loc[rows.index].items():
        if is_numeric_dtype(values):
            numbers[name] = values.fillna(values.median()).fillna(0)
        else:
            common = values.value_counts().index[:BINS]
            flags |= {(f"{name} is not {x}", f"{name} is {x}"): values == x for x in common}
    return [*numbers, *flags], np.column_stack([*numbers.values(), *flags.values()]).astype(float)


def _rules(name: Input, values: np.ndarray, threshold: float) -> tuple[str, str]:
    """The two sides of a split, in words."""
    if isinstance(name, tuple):
        return name
    if len(levels := np.unique(values)) == 2:
        return f"{name} = {levels[0]:g}", f"{name} = {levels[1]:g}"
    edge = values[values > threshold].min()
    shown = f"{edge:.0f}" if edge.is_integer() else number(edge)
    return f"{name} < {shown}", f"{name} ≥ {shown}"


def shallow_tree(history: TargetHistory) -> tuple[Node, float]:
    """A small regression tree, and the share of variance that it explains on its own rows."""
    rows = sampled(history.steps)
    names, features = _tree_inputs(history, rows)
    least = max(5, len(rows) // 100)
    model = DecisionTreeRegressor(max_depth=TREE_DEPTH, min_samples_leaf=least, random_state=0)
    tree = model.fit(features, rows["value"]).tree_
    means = tree.value.ravel()
    sizes = np.interp(means, [min(0, means.min()), means.max()], [0, 1])

    def grow(node: int, rule: str) -> Node:
        children = []
        if (column := tree.feature[node]) >= 0:
            rules = _rules(names[column], features[:, column], tree.threshold[node])
            children = list(map(grow, (tree.children_left[node], tree.children_right[node]), rules))
        return Node(rule, means[node], tree.n_node_samples[node] / len(rows), sizes[node], children)

    return grow(0, "all"), model.score(features, rows["value"])
