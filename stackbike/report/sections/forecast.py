"""The forecast of all series together, beside the history around it."""

import numpy as np
import pandas as pd

from stackbike.report.page import TOTAL, Finding, Section, card, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.sections.errors import LOG_NOTE
from stackbike.report.summaries.forecast import Outlook
from stackbike.report.summaries.history import total
from stackbike.report.words import compared, number

MOST_STEPS = 1000  # beyond this, a chart of single hours is a smear


def section(lead: str, outlooks: dict[str, Outlook]) -> Section:
    cards = [card_for_each(outlooks, "Predictions", predictions, wide=True)]
    if outlooks and (notes := next(iter(outlooks.values())).forecast.notes):
        finding = Finding("What the command said of this forecast.", notes)
        cards.append(card("Assumptions", finding, wide=True, scope=""))
    return Section("Forecast", lead, cards, scope=TOTAL)


def predictions(outlook: Outlook) -> Finding:
    history, ahead = outlook.history, total(outlook.rows, "predicted")
    calendar, step, past = history.calendar, history.task.frequency, history.total
    reach = max(2 * (ahead.index[-1] - ahead.index[0]), pd.Timedelta(30 * history.task.step))
    lines = {"history": past[past.index >= min(ahead.index[0], past.index[-1]) - reach]}
    sentence, notes = f"The forecast averages {number(ahead.mean())} {history.unit}", []
    if len(both := outlook.rows.dropna(subset="before")):
        lines[outlook.before] = before = total(both, "before")
        change = compared(total(both, "predicted").mean(), before.mean())
        sentence += f", {change} the same period {outlook.before}"
    if 0 < len(both) < len(outlook.rows):
        matched = f"{len(both):,} of {len(outlook.rows):,} rows"
        notes.append(f"The comparison covers the {matched} that have an earlier value.")

    table = pd.DataFrame(lines | {"forecast": ahead}).sort_index()
    colours = [BLUE, GREY, ORANGE] if len(both) else [BLUE, ORANGE]
    by_period = step.slots > 1 and len(table) > MOST_STEPS
    chart = charts.lines(calendar.drawn(table, by_period), "", history.unit, colours)
    if by_period:  # quantiles of hours say nothing of their day's mean
        notes.append(f"The chart shows means by {step.period_name}.")
    elif (interval := outlook.interval_of_all) is not None:
        chart = charts.with_band(chart, calendar.drawn(interval), ORANGE)
        notes.append(f"The band is the {np.ptp(outlook.forecast.levels):.0%} interval.")
    if history.task.metric.point == "geometric mean":
        notes.append(LOG_NOTE)
    return Finding(
        f"{sentence}. The peak is {number(ahead.max())}, for {calendar.moment(ahead.idxmax())}.",
        chart,
        note=" ".join(notes),
    )
