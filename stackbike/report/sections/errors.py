"""Where the blend goes wrong on held-out days."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.report import words
from stackbike.report.page import Card, Table, View, Views, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.sections.memory import echoes
from stackbike.report.summaries.drivers import binned, sampled
from stackbike.report.summaries.errors import Errors
from stackbike.report.summaries.history import on_grid
from stackbike.report.words import WEEKDAYS, compared, number, percent, score

MOST_DAYS, MOST_SERIES, MOST_DOTS, MOST_STEPS = 7, 12, 2500, 3000
ANOMALY = 3  # robust standard deviations
LOG_NOTE = "A log metric rewards predictions below the mean, most of all for small counts."


def cards(errors: dict[str, Errors]) -> list[Card]:
    # MAPE counts no row of a target that is always zero.
    errors = {name: each for name, each in errors.items() if each.rows["weight"].any()}
    return [
        card_for_each(errors, "Predicted and actual over time", over_time, wide=True),
        card_for_each(errors, "Predicted against actual", against_actual),
        card_for_each(errors, "Error by size of demand", by_size),
        card_for_each(errors, "Error by hour and weekday", by_time),
        card_for_each(errors, "Error by series", by_series),
        card_for_each(errors, "Residual autocorrelation", residual_echoes),
        card_for_each(errors, "The worst days", worst_days),
        card_for_each(errors, "The most anomalous days", anomalies),
    ]


def over_time(errors: Errors) -> Views:
    history = errors.history
    totals = {"actual": errors.total("value"), "predicted": errors.total("predicted")}
    table = pd.DataFrame({name: on_grid(x, history.task.step) for name, x in totals.items()})
    table = table.iloc[-MOST_STEPS:]
    chart = charts.lines(table, "", history.unit, [GREY, BLUE])
    if history.has_hours:
        window = [max(table.index[0], table.index[-1] - pd.Timedelta(days=14)), table.index[-1]]
        chart = replace(chart, layout=chart.layout | {"xaxis": {"range": window}})
    actual, predicted = totals.values()
    return View(
        f"Over all held-out days, predictions miss by {number((actual - predicted).abs().mean())} "
        f"{history.unit} on average, and their mean is {compared(predicted.mean(), actual.mean())} "
        f"the actual {number(actual.mean())}.",
        chart,
        note="The latest days are shown. Double-click to see more. " * history.has_hours
        + LOG_NOTE * (errors.metric.point == "geometric mean"),
    )


def against_actual(errors: Errors) -> Views:
    rows, shown = errors.rows, sampled(errors.rows, MOST_DOTS)
    ends = [shown[["value", "predicted"]].min().min(), shown[["value", "predicted"]].max().max()]
    miss = rows["predicted"] - rows["value"]
    sentence = f"Half of all predictions are within {number(miss.abs().median())} of the truth, "
    sentence += f"and nine in ten within {number(miss.abs().quantile(0.9))}."
    if spread := rows["value"].var(ddof=0):
        sentence += f" R² is {1 - (miss**2).mean() / spread:.2f}."
    dots = charts.dots("", shown["value"], shown["predicted"], BLUE, size=4, opacity=0.35)
    chart = charts.scatter([dots, charts.guide(ends, ends, color=ORANGE)], "actual", "predicted")
    return View(sentence, chart, note=f"{len(shown):,} of {len(rows):,} held-out rows are drawn.")


def by_size(errors: Errors) -> Views:
    table = errors.by(binned(errors.rows["value"]))["score"]
    label = errors.metric.label
    return View(
        f"{label} is highest, at {score(table.max())}, where demand is about "
        f"{number(table.idxmax())}, and lowest, at {score(table.min())}, at about "
        f"{number(table.idxmin())}.",
        charts.columns(table.rename(number).to_frame(label), "actual demand", label),
    )


def by_time(errors: Errors) -> Views:
    views, label = {}, errors.metric.label
    for key in ("hour", "weekday"):
        name = words.clock if key == "hour" else words.weekday
        if len(table := errors.by(key)["score"]) > 1:
            shown = table if key == "hour" else table.rename(lambda day: WEEKDAYS[day][:3])
            views[f"By {key}"] = View(
                f"The hardest {key} is {name(table.idxmax())}, with {label} {score(table.max())}; "
                f"the easiest is {name(table.idxmin())}, with {score(table.min())}.",
                charts.columns(shown.to_frame(label), key, label),
            )
    return views


def by_series(errors: Errors) -> Views:
    if not errors.history.is_panel:
        return None
    table = errors.by("series")
    worst = table.nlargest(MOST_SERIES, "score")
    worst.index = errors.history.series_labels[worst.index]
    return View(
        f"The hardest series is {worst.index[0]}, with {score(worst['score'].iloc[0])} against a "
        f"median of {score(table['score'].median())}. These {len(worst)} of {len(table):,} hold "
        f"{percent(worst['share'].sum())} of the loss.",
        charts.ranking(worst["score"], errors.metric.label),
    )


def residual_echoes(errors: Errors) -> Views:
    return echoes(errors.total("residual"), errors.history.task.step)


def worst_days(errors: Errors) -> Views:
    worst = errors.days.nlargest(MOST_DAYS, "score")
    rows = [
        (f"{day:%a} {words.date(day)}", score(x.score), number(x.value), number(x.predicted))
        for day, x in worst.iterrows()
    ]
    return View(
        f"These {len(worst)} of {len(errors.days):,} held-out days hold "
        f"{percent(worst['share'].sum())} of the loss. The worst is {words.date(worst.index[0])}.",
        Table(("day", errors.metric.label, "actual", "predicted"), rows),
        note="Actual and predicted are means over the day's rows.",
    )


def anomalies(errors: Errors) -> Views:
    days = errors.days
    surprise = days["surprise"].fillna(0)
    odd, oddest = np.abs(surprise) > ANOMALY, surprise.abs().idxmax()
    traces = [
        charts.dots(name, own.index, own, colour, size=size)
        for name, own, colour, size in (
            ("ordinary", surprise[~odd], GREY, 5),
            ("anomalous", surprise[odd], ORANGE, 8),
        )
    ]
    return View(
        f"{odd.sum()} of {len(days):,} days lie over {ANOMALY} deviations from the usual residual. "
        f"The oddest is {words.date(oddest)}, at {surprise[oddest]:+.1f}: its mean was "
        f"{number(days['value'][oddest])}, with {number(days['predicted'][oddest])} predicted.",
        charts.scatter(traces, "", "mean residual, in deviations"),
        note="The deviation is a robust one, from the median absolute deviation of all days.",
    )
