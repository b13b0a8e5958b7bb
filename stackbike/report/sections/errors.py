"""Where the blend goes wrong on held-out rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.report.page import (
    EACH,
    ROWS,
    TOTAL,
    Card,
    Exhibit,
    Finding,
    Findings,
    Links,
    Listing,
    Section,
    card_for_each,
)
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.sections import backtest
from stackbike.report.sections.memory import echoes
from stackbike.report.summaries.drivers import binned, sampled
from stackbike.report.summaries.errors import HeldOutErrors
from stackbike.report.summaries.history import TargetHistory, actual_and_predicted, total
from stackbike.report.summaries.models import Blend
from stackbike.report.words import compared, number, percent, score, score_format

MOST_PERIODS, MOST_SERIES, MOST_DOTS = 7, 12, 2500
PERIODS_SHOWN, NEIGHBOURS = 14, 8
ANOMALY = 3  # robust standard deviations
LOG_NOTE = "A log metric rewards predictions below the mean, most of all for small counts."


def section(blend: Blend, histories: dict[str, TargetHistory]) -> Section:
    task, held_out = blend.project.task, blend.held_out
    period = task.frequency.period_name
    if held_out:
        lead = f"The blend on all held-out {period}s. Its members never saw them, but its weights "
        lead += "did, so these errors differ a little from its held-out score."
        if not blend.oof:
            lead += " The predictions are those from when it was scored, not from its latest fit."
    elif test := blend.backtest:
        held_out = blend.windows(test), task.metric.to_scale(test.values)
        lead = f"The blend on the {period}s of its backtest."
    else:
        lead = "No held-out predictions of this blend were kept for today's rows. "
        lead += "`stackbike backtest` measures it on them, and this section then shows the result."
        return Section("Errors", lead, [], blend.warnings)
    errors = {name: HeldOutErrors.of(history, *held_out) for name, history in histories.items()}
    if (used := next(iter(errors.values())).metric) is not task.metric:
        lead += f" Errors are broken down in {used.label}, which is most like {task.metric.label}."
    cards = [*backtest.cards(blend, histories), *_cards(errors, period)]
    return Section("Errors", lead, cards, blend.warnings, ROWS)


def _cards(errors: dict[str, HeldOutErrors], period: str) -> list[Card]:
    # MAPE counts no row of a target that is always zero.
    errors = {name: each for name, each in errors.items() if each.rows["weight"].any()}
    return [
        card_for_each(errors, "Predicted and actual over time", over_time, wide=True, scope=TOTAL),
        card_for_each(errors, "Predicted against actual", against_actual),
        card_for_each(errors, "Error by size of demand", by_size),
        card_for_each(errors, "Error by the calendar", by_time),
        card_for_each(errors, "Error by series", by_series, scope=EACH),
        card_for_each(errors, "Residual autocorrelation", residual_echoes, scope=TOTAL),
        card_for_each(errors, f"The worst {period}s", worst_periods),
        card_for_each(errors, f"The most anomalous {period}s", anomalies),
    ]


def over_time(errors: HeldOutErrors) -> Findings:
    history, step = errors.history, errors.history.task.frequency
    totals = actual_and_predicted(errors.rows)
    actual, predicted, table = totals["actual"], totals["predicted"], history.calendar.drawn(totals)
    sentence = (
        f"Over all held-out {step.period_name}s, predictions miss by "
        f"{number((actual - predicted).abs().mean())} {history.unit} on average, and their mean is "
        f"{compared(predicted.mean(), actual.mean())} the actual {number(actual.mean())}."
    )
    tables = {"": table.iloc[-backtest.MOST_STEPS :]}
    if step.slots > 1:
        tables = {
            f"The latest {step.period_name}s": tables[""].iloc[-PERIODS_SHOWN * step.slots :],
            f"Means by {step.period_name}": history.calendar.drawn(table, by_period=True),
        }
    note = LOG_NOTE * (errors.metric.point == "geometric mean")
    return {
        label: Finding(sentence, charts.lines(own, "", history.unit, [GREY, BLUE]), note=note)
        for label, own in tables.items()
    }


def against_actual(errors: HeldOutErrors) -> Findings:
    rows, shown = errors.rows, sampled(errors.rows, MOST_DOTS)
    ends = np.quantile(shown[["value", "predicted"]], [0, 1])
    miss = rows["predicted"] - rows["value"]
    sentence = f"Half of all predictions are within {number(miss.abs().median())} of the actual, "
    sentence += f"and nine in ten within {number(miss.abs().quantile(0.9))}."
    if spread := rows["value"].var(ddof=0):
        sentence += f" R² is {1 - (miss**2).mean() / spread:.2f}."
    dots = charts.dots("", shown["value"], shown["predicted"], BLUE, size=4, opacity=0.35)
    chart = charts.scatter([dots, charts.guide(ends, ends, color=ORANGE)], "actual", "predicted")
    sample = f"{len(shown):,} of {len(rows):,} held-out rows are drawn."
    return Finding(sentence, chart, note=sample * (len(shown) < len(rows)))


def by_size(errors: HeldOutErrors) -> Findings:
    table = errors.by(binned(errors.rows["value"]))["score"]
    label = errors.metric.label
    return Finding(
        f"{label} is highest, at {score(table.max())}, where demand is about "
        f"{number(table.idxmax())}, and lowest, at {score(table.min())}, at about "
        f"{number(table.idxmin())}.",
        charts.columns(table.rename(number).to_frame(label), "actual demand", label),
    )


def by_time(errors: HeldOutErrors) -> Findings:
    findings, label = {}, errors.metric.label
    for key in errors.history.cycles:
        if len(table := errors.by(key)["score"]) > 1:
            findings[f"By {key}"] = Finding(
                f"The hardest {key} is {table.idxmax()}, with {label} {score(table.max())}; "
                f"the easiest is {table.idxmin()}, with {score(table.min())}.",
                charts.columns(table.to_frame(label), key, label),
            )
    return findings


def by_series(errors: HeldOutErrors) -> Findings:
    if not errors.history.is_panel:
        return None
    table = errors.by("series")
    worst = table.nlargest(MOST_SERIES, "score")
    worst.index = errors.history.series_labels[worst.index]
    held = (
        f" These {len(worst)} of {len(table):,} hold {percent(worst['share'].sum())} of the loss."
    )
    return Finding(
        f"The hardest is {worst.index[0]}, with {score(worst['score'].iloc[0])} against a "
        f"median of {score(table['score'].median())}.{held * (len(worst) < len(table))}",
        charts.ranking(worst["score"], errors.metric.label, score_format(worst["score"].max())),
    )


def residual_echoes(errors: HeldOutErrors) -> Findings:
    return echoes(total(errors.rows, "residual"), errors.history.calendar)


def worst_periods(errors: HeldOutErrors) -> Findings:
    calendar, worst = errors.history.calendar, errors.periods.nlargest(MOST_PERIODS, "score")
    period, names = calendar.frequency.period_name, worst.index.map(calendar.period)
    overview = Finding(
        f"These {len(worst)} of {len(errors.periods):,} held-out {period}s hold "
        f"{percent(worst['share'].sum())} of the loss. The worst is {names[0]}.",
        _listed(errors, worst.set_axis(names.str.removeprefix("the week of ")), period, "findings"),
        note=f"Actual and predicted are means over the {period}'s rows. Click one to open it.",
    )
    opened = {calendar.period(time): _opened(errors, time) for time in worst.index}
    return {f"The worst {len(worst)}": overview, **opened}


def _opened(errors: HeldOutErrors, period: pd.Timestamp) -> Finding:
    """A period among its neighbours, and the series that were most wrong in it."""
    history, step, found = errors.history, errors.history.task.frequency, errors.periods.loc[period]
    reach = (step.slots * 2 if step.slots > 1 else NEIGHBOURS) * history.task.step
    own = replace(errors, rows=errors.rows[errors.rows["period"] == period])
    lines = {"actual": history.total, "predicted": total(errors.rows, "predicted")}
    near = pd.DataFrame({name: x[period - reach : period + reach] for name, x in lines.items()})
    exhibits: list[Exhibit] = [
        charts.lines(history.calendar.drawn(near), "", history.unit, [GREY, BLUE])
    ]
    if history.is_panel:
        worst = own.by("series").nlargest(MOST_PERIODS, "share")
        worst.index = history.series_labels[worst.index]
        exhibits.append(_listed(errors, worst, "series", "series"))
    return Finding(
        f"For {history.calendar.period(period)}, {errors.metric.label} is {score(found.score)}: "
        f"predictions were {compared(found.predicted, found.value)} the actual values.",
        *exhibits,
        note="The chart adds up all series. The table has those with most loss." * history.is_panel,
    )


def _listed(errors: HeldOutErrors, table: pd.DataFrame, kind: str, links: Links) -> Listing:
    rows = [
        (name, score(x.score), number(x.value), number(x.predicted)) for name, x in table.iterrows()
    ]
    return Listing((kind, errors.metric.label, "actual", "predicted"), rows, links)


def anomalies(errors: HeldOutErrors) -> Findings:
    calendar, surprise = errors.history.calendar, errors.periods["surprise"]
    odd, oddest = surprise.abs() > ANOMALY, errors.periods.loc[surprise.abs().idxmax()]
    traces = [
        charts.dots(name, calendar.axis(own.index), own, colour, size=size)
        for name, own, colour, size in (
            ("ordinary", surprise[~odd], GREY, 5),
            ("anomalous", surprise[odd], ORANGE, 8),
        )
    ]
    return Finding(
        f"{odd.sum()} of {len(odd):,} {calendar.frequency.period_name}s lie over {ANOMALY} "
        f"deviations from the usual residual. The oddest is {calendar.period(oddest.name)}, at "
        f"{oddest.surprise:+.1f}: its mean was {number(oddest.value)}, with "
        f"{number(oddest.predicted)} predicted.",
        charts.scatter(traces, "", "mean residual, in deviations"),
        note="The deviation is a robust one, from the median absolute deviation.",
    )
