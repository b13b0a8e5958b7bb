"""What demand moves with, and how far the data can be trusted."""

import pandas as pd

from stackbike.report import words
from stackbike.report.page import Branch, Section, View, Views, card, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.summaries import drivers
from stackbike.report.summaries.history import History, coverage, histogram
from stackbike.report.words import compared, number, percent
from stackbike.task.task import Task
from stackbike.text import counted

MOST_COLUMNS = 12
PANEL_NOTE = "Demand is summed over the series, and covariates are averaged."


def section(task: Task, histories: dict[str, History]) -> Section:
    cards = [
        card_for_each(histories, "Weather and other covariates", covariates),
        card("Distributions", distributions(task)),
        card_for_each(histories, "Correlations", correlations),
        card_for_each(histories, "A shallow decision tree", tree),
        card(f"Missing {words.step_name(task.step)}s", missing(task)),
        card("Train against test", train_against_test(task)),
    ]
    return Section("Drivers", "What demand moves with, and where the data is thin.", cards)


def covariates(history: History) -> Views:
    effects = list(drivers.covariate_effects(history).items())[:MOST_COLUMNS]
    return {name: _effect(name, means, history) for name, means in effects}


def _effect(name: str, means: pd.DataFrame, history: History) -> View:
    effect, axis = means["actual"] - means["usual"], "difference from usual"
    if history.task.floor == 0 and (means["usual"] > 0).all():
        effect, axis = 100 * effect / means["usual"], "% above or below usual"

    def told(level: str | float) -> str:
        value = level if isinstance(level, str) else number(level)
        return f"{compared(*means.loc[level])} usual where {name} is {value}"

    colours = [BLUE if each > 0 else ORANGE for each in effect.sort_values(ascending=False)]
    return View(
        f"Demand is {told(effect.idxmax())}, and {told(effect.idxmin())}.",
        charts.lines(effect.to_frame(axis), name, axis)
        if pd.api.types.is_numeric_dtype(effect.index)
        else charts.ranking(effect.sort_values(ascending=False), axis, "+.1f", colours),
        note="Usual is the series' mean for that hour and kind of day. Season is left in.",
    )


def distributions(task: Task) -> Views:
    table = pd.concat([task.outcomes, task.train.covariates.iloc[:, :MOST_COLUMNS]], axis=1)
    return {name: _distribution(name, values) for name, values in table.items() if values.count()}


def _distribution(name: str, values: pd.Series) -> View:
    shares = histogram({name: values})
    if pd.api.types.is_numeric_dtype(values):
        low, median, high = map(number, values.quantile([0.05, 0.5, 0.95]))
        sentence = f"The median of {name} is {median}, and 90% of rows lie from {low} to {high}."
        if zeros := (values == 0).mean():
            sentence += f" It is zero in {percent(zeros)}."
        chart = charts.columns(shares, name, "% of rows")
    else:
        common = shares[name].nlargest(MOST_COLUMNS) / 100
        sentence = f"The commonest of the {counted(values.nunique(), 'value')} of {name} is "
        sentence += f"{common.index[0]}, in {percent(common.iloc[0])} of rows."
        chart = charts.ranking(common, "share of rows", ".1%")
    if blank := values.isna().mean():
        sentence += f" It is blank in {percent(blank)}."
    return View(sentence, chart)


def correlations(history: History) -> Views:
    matrix = drivers.correlations(history, MOST_COLUMNS - 1)
    if len(matrix) < 2:
        return None
    return View(
        f"Of the numeric columns, {matrix.index[1]} follows {history.target} most closely, with a "
        f"rank correlation of {matrix.iloc[0, 1]:+.2f}"
        + (", which is next to none." if abs(matrix.iloc[0, 1]) < 0.1 else "."),
        charts.heat_map(matrix, form=".2f", signed=True),
        note=PANEL_NOTE * history.is_panel,
    )


def tree(history: History) -> Views:
    root, explained = drivers.shallow_tree(history)
    if not root.children:
        return View("No rule separates high demand from low.")
    leaves = root.leaves()
    path, highest = max(leaves, key=lambda each: each[1].mean)
    low = min(0, *(leaf.mean for _, leaf in leaves))

    def branch(node: drivers.Node) -> Branch:
        size = (node.mean - low) / (highest.mean - low)
        label = f"{node.rule} ({percent(node.share)})"
        return Branch(label, number(node.mean), size, [branch(child) for child in node.children])

    return View(
        f"These rules explain {percent(explained)} of the variance. Demand is highest, at "
        f"{number(highest.mean)}, for: {', '.join(path)}.",
        branch(root),
        note=f"Each line has its share of rows and their mean {history.target}. "
        + PANEL_NOTE * history.is_panel,
    )


def missing(task: Task) -> Views:
    steps, unit = coverage(task), words.step_name(task.step)
    absent, cells = steps["missing"].sum(), steps.sum().sum()
    if not absent:
        return View(
            f"Nothing is missing: each series has a row for all {counted(len(steps), unit)}."
        )
    daily = steps.groupby(steps.index.floor("D")).sum()
    worst = daily["missing"].idxmax()
    sentence = (
        f"{absent:,.0f} of {cells:,.0f} possible rows ({percent(absent / cells)}) are in no "
        f"file. The worst day is {words.date(worst)}, with {daily['missing'].max():,.0f}."
    )
    bars, span = (daily.resample("W").sum(), "week") if len(daily) > 200 else (daily, "day")
    return View(sentence, charts.columns(bars[["missing"]], "", f"missing per {span}", [ORANGE]))


def train_against_test(task: Task) -> Views:
    if not task.settings.test:
        return None
    views: dict[str, View] = {}
    for name, (distance, train, test) in list(drivers.shifts(task).items())[:MOST_COLUMNS]:
        verdict = "much alike" if distance < 0.1 else "apart" if distance < 0.3 else "far apart"
        sentence = f"In {name}, train and test are {verdict}: a distance of {distance:.2f}."
        shares = histogram({"train": train, "test": test}, bins=20)
        views[name] = View(
            sentence + " No column differs more." * (not views),
            charts.columns(shares, name, "% of rows", [GREY, BLUE]),
            note="From 0, the same, to 1, no overlap: the Kolmogorov-Smirnov distance for numbers, "
            "and total variation for text.",
        )
    return views
