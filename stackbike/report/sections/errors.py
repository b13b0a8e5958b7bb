"""Where the blend goes wrong on held-out rows."""

from dataclasses import replace

import pandas as pd

from stackbike.report.page import Card, Table, View, Views, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.sections.memory import echoes
from stackbike.report.summaries.drivers import binned, sampled
from stackbike.report.summaries.errors import Errors
from stackbike.report.summaries.history import total
from stackbike.report.words import compared, number, percent, score

MOST_PERIODS, MOST_SERIES, MOST_DOTS, MOST_STEPS = 7, 12, 2500, 3000
PERIODS_SHOWN = 14
ANOMALY = 3  # robust standard deviations
LOG_NOTE = "A log metric rewards predictions below the mean, most of all for small counts."


def cards(errors: dict[str, Errors], period: str) -> list[Card]:
    # MAPE counts no row of a target that is always zero.
    errors = {name: each for name, each in errors.items() if each.rows["weight"].any()}
    return [
        card_for_each(errors, "Predicted and actual over time", over_time, wide=True),
        card_for_each(errors, "Predicted against actual", against_actual),
        card_for_each(errors, "Error by size of demand", by_size),
        card_for_each(errors, "Error by the calendar", by_time),
        card_for_each(errors, "Error by series", by_series),
        card_for_each(errors, "Residual autocorrelation", residual_echoes),
        card_for_each(errors, f"The worst {period}s", worst_periods),
        card_for_each(errors, f"The most anomalous {period}s", anomalies),
    ]


def over_time(errors: Errors) -> Views:
    history, step = errors.history, errors.history.task.frequency
    actual, predicted = total(errors.rows, "value"), total(errors.rows, "predicted")
    table = history.calendar.drawn(pd.DataFrame({"actual": actual, "predicted": predicted}))
    chart = charts.lines(table.iloc[-MOST_STEPS:], "", history.unit, [GREY, BLUE])
    if step.slots > 1:
        shown = table.index[-min(MOST_STEPS, PERIODS_SHOWN * step.slots) :]
        chart = replace(chart, layout=chart.layout | {"xaxis": {"range": shown[[0, -1]]}})
    return View(
        f"Over all held-out {step.period_name}s, predictions miss by "
        f"{number((actual - predicted).abs().mean())} {history.unit} on average, and their mean is "
        f"{compared(predicted.mean(), actual.mean())} the actual {number(actual.mean())}.",
        chart,
        note="The latest are shown. Double-click to see more. " * (step.slots > 1)
        + LOG_NOTE * (errors.metric.point == "geometric mean"),
    )


def against_actual(errors: Errors) -> Views:
    rows, shown = errors.rows, sampled(errors.rows, MOST_DOTS)
    ends = [shown[["value", "predicted"]].min().min(), shown[["value", "predicted"]].max().max()]
    miss = rows["predicted"] - rows["value"]
    sentence = f"Half of all predictions are within {number(miss.abs().median())} of the actual, "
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
    for key in errors.history.cycles:
        if len(table := errors.by(key)["score"]) > 1:
            views[f"By {key}"] = View(
                f"The hardest {key} is {table.idxmax()}, with {label} {score(table.max())}; "
                f"the easiest is {table.idxmin()}, with {score(table.min())}.",
                charts.columns(table.to_frame(label), key, label),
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
    return echoes(total(errors.rows, "residual"), errors.history.calendar)


def worst_periods(errors: Errors) -> Views:
    calendar, worst = errors.history.calendar, errors.periods.nlargest(MOST_PERIODS, "score")
    period = calendar.frequency.period_name
    rows = [
        (calendar.period(time), score(x.score), number(x.value), number(x.predicted))
        for time, x in worst.iterrows()
    ]
    return View(
        f"These {len(worst)} of {len(errors.periods):,} held-out {period}s hold "
        f"{percent(worst['share'].sum())} of the loss. The worst is {rows[0][0]}.",
        Table((period, errors.metric.label, "actual", "predicted"), rows),
        note=f"Actual and predicted are means over the {period}'s rows.",
    )


def anomalies(errors: Errors) -> Views:
    calendar, surprise = errors.history.calendar, errors.periods["surprise"]
    odd, oddest = surprise.abs() > ANOMALY, errors.periods.loc[surprise.abs().idxmax()]
    traces = [
        charts.dots(name, calendar.axis(own.index), own, colour, size=size)
        for name, own, colour, size in (
            ("ordinary", surprise[~odd], GREY, 5),
            ("anomalous", surprise[odd], ORANGE, 8),
        )
    ]
    return View(
        f"{odd.sum()} of {len(odd):,} {calendar.frequency.period_name}s lie over {ANOMALY} "
        f"deviations from the usual residual. The oddest is {calendar.period(oddest.name)}, at "
        f"{oddest.surprise:+.1f}: its mean was {number(oddest.value)}, with "
        f"{number(oddest.predicted)} predicted.",
        charts.scatter(traces, "", "mean residual, in deviations"),
        note="The deviation is a robust one, from the median absolute deviation.",
    )
