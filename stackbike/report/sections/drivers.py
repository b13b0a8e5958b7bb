"""What demand moves with, and how far the data can be trusted."""

import re

import pandas as pd

from stackbike.report.calendar import PageCalendar
from stackbike.report.page import ROWS, TOTAL, Finding, Findings, Section, card, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.summaries import drivers
from stackbike.report.summaries.history import TargetHistory, absences, histogram
from stackbike.report.words import compared, number, percent
from stackbike.task.task import Task
from stackbike.text import counted

MOST_COLUMNS = 12


def section(task: Task, histories: dict[str, TargetHistory]) -> Section:
    cards = [
        card_for_each(histories, "Weather and other covariates", covariates),
        card("Distributions", distributions(task)),
        card_for_each(histories, "Correlations", correlations, scope=TOTAL),
        card_for_each(histories, "A shallow decision tree", tree, scope=TOTAL),
        card(f"Missing {task.frequency.step_name}s", missing(task)),
        card("Train against test", train_against_test(task)),
    ]
    return Section(
        "Drivers", "What demand moves with, and where the data is thin.", cards, scope=ROWS
    )


def covariates(history: TargetHistory) -> Findings:
    effects = list(drivers.covariate_effects(history).items())[:MOST_COLUMNS]
    return {name: _effect(name, means, history) for name, means in effects}


def _effect(name: str, means: pd.DataFrame, history: TargetHistory) -> Finding:
    effect, axis = means["actual"] - means["usual"], "difference from usual"
    if history.multiplies and (means["usual"] > 0).all():
        effect, axis = 100 * effect / means["usual"], "% above or below usual"

    def told(level: str | float) -> str:
        value = level if isinstance(level, str) else number(level)
        return f"{compared(*means.loc[level])} usual where {name} is {value}"

    like = f" for the same {', '.join(history.alike.values())}" if history.alike else ""
    colours = [BLUE if each > 0 else ORANGE for each in effect.sort_values(ascending=False)]
    return Finding(
        f"Demand is {told(effect.idxmax())}, and {told(effect.idxmin())}.",
        charts.lines(effect.to_frame(axis), name, axis)
        if pd.api.types.is_numeric_dtype(effect.index)
        else charts.ranking(effect.sort_values(ascending=False), axis, "+.1f", colours),
        note=f"Usual is the series' mean{like}.",
    )


def distributions(task: Task) -> Findings:
    table = pd.concat([task.outcomes, task.train.covariates.iloc[:, :MOST_COLUMNS]], axis=1)
    return {name: _distribution(name, values) for name, values in table.items() if values.count()}


def _distribution(name: str, values: pd.Series) -> Finding:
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
    return Finding(sentence, chart)


def correlations(history: TargetHistory) -> Findings:
    matrix = drivers.correlations(history, MOST_COLUMNS - 1)
    if len(matrix) < 2:
        return None
    return Finding(
        f"Of the numeric columns, {matrix.index[1]} follows {history.target} most closely, with a "
        f"rank correlation of {matrix.iloc[0, 1]:+.2f}"
        + (", which is next to none." if abs(matrix.iloc[0, 1]) < 0.1 else "."),
        charts.heat_map(matrix, form=".2f", signed=True),
        note=_averaged(history),
    )


def tree(history: TargetHistory) -> Findings:
    root, explained = drivers.shallow_tree(history)
    if not root.children:
        return Finding("No rule separates high demand from low.")
    way = root.to_highest()
    # Of two bounds on the same side of a column, the later is the tighter.
    rules = {re.sub(r"( [<≥]) \S+$", r"\1", node.rule): node.rule for node in way}
    steps = f"{history.task.frequency.step_name}s"
    return Finding(
        f"These rules explain {percent(explained)} of the variance. Demand is highest, at "
        f"{number(way[-1].mean)}, for: {', '.join(rules.values())}.",
        root,
        note=f"Each line has its share of the {steps}, and their mean. {_averaged(history)}",
    )


def _averaged(history: TargetHistory) -> str:
    is_so = history.is_panel and not history.step_covariates.empty
    return "Covariates are averaged over the series." * is_so


def missing(task: Task) -> Findings:
    (absent, series), step, calendar = absences(task), task.frequency, PageCalendar(task.frequency)
    if not absent.any():
        steps = counted(len(absent), step.step_name)
        return Finding(f"Nothing is missing: each series has a row for all {steps}.")
    by_period = absent.groupby(step.periods(absent.index.to_numpy())).transform("sum")
    bars = calendar.drawn(by_period.to_frame("missing"), by_period=True)
    return Finding(
        f"{absent.sum():,.0f} of {series * len(absent):,} possible rows "
        f"({percent(absent.mean() / series)}) are in no file. The worst {step.period_name} is "
        f"{calendar.period(by_period.idxmax())}, with {by_period.max():,.0f}.",
        charts.columns(bars, "", f"missing per {step.period_name}", [ORANGE]),
        note="Rows before a series' first or after its last count too." * (series > 1),
    )


def train_against_test(task: Task) -> Findings:
    if not task.settings.test:
        return None
    findings: dict[str, Finding] = {}
    for name, (distance, train, test) in list(drivers.shifts(task).items())[:MOST_COLUMNS]:
        verdict = "much alike" if distance < 0.1 else "apart" if distance < 0.3 else "far apart"
        sentence = f"In {name}, train and test are {verdict}: a distance of {distance:.2f}."
        shares = histogram({"train": train, "test": test}, bins=20)
        findings[name] = Finding(
            sentence + " No column differs more." * (not findings),
            charts.columns(shares, name, "% of rows", [GREY, BLUE]),
            note="From 0, the same, to 1, no overlap: the Kolmogorov-Smirnov distance for numbers, "
            "and total variation for text.",
        )
    return findings
