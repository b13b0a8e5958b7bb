"""The forecast of all series together, beside the history around it."""

import pandas as pd

from stackbike.report.page import TOTAL, Section, View, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY, ORANGE
from stackbike.report.sections.errors import LOG_NOTE
from stackbike.report.summaries.forecast import Outlook
from stackbike.report.summaries.history import total
from stackbike.report.words import compared, number

MOST_STEPS = 1000  # beyond this, a chart of single hours is a smear


def section(lead: str, outlooks: dict[str, Outlook]) -> Section:
    cards = [card_for_each(outlooks, "Predictions", predictions, wide=True)]
    return Section("Forecast", lead, cards, scope=TOTAL)


def predictions(outlook: Outlook) -> View:
    history, ahead = outlook.history, total(outlook.rows, "value")
    calendar, step, past = history.calendar, history.task.frequency, history.total
    reach = max(2 * (ahead.index[-1] - ahead.index[0]), pd.Timedelta(30 * history.task.step))
    lines = {"history": past[past.index >= min(ahead.index[0], past.index[-1]) - reach]}
    lines["predicted"] = ahead
    sentence = f"The mean prediction is {number(ahead.mean())} {history.unit}"
    if len(both := outlook.rows.dropna(subset="before")):
        lines[outlook.before] = before = total(both, "before")
        sentence += f", {compared(total(both, 'value').mean(), before.mean())} {outlook.before}"
    table = pd.DataFrame(lines).sort_index()
    by_period = step.slots > 1 and len(table) > MOST_STEPS
    partly = f"The comparison covers the {len(both):,} of {len(outlook.rows):,} rows with a match. "
    return View(
        f"{sentence}. The peak is {number(ahead.max())}, for {calendar.moment(ahead.idxmax())}.",
        charts.lines(calendar.drawn(table, by_period), "", history.unit, [BLUE, ORANGE, GREY]),
        note=partly * (0 < len(both) < len(outlook.rows))
        + f"The chart shows means by {step.period_name}. " * by_period
        + LOG_NOTE * (history.task.metric.point == "geometric mean"),
    )
