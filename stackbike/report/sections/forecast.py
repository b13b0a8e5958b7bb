"""The predictions for the test rows or the horizon, beside the history around them."""

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.report.page import Section, View, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, ORANGE
from stackbike.report.sections.errors import LOG_NOTE
from stackbike.report.summaries.history import History, total
from stackbike.report.summaries.models import Blend
from stackbike.report.words import compared, number

MOST_SERIES = 8
MOST_STEPS = 1000  # beyond this, a chart of single hours is a smear


def section(blend: Blend, histories: dict[str, History]) -> Section:
    task = blend.project.task
    try:
        source, values = blend.forecast()
    except StackbikeError as obstacle:
        return Section("Forecast", str(obstacle))
    horizon = task.settings.horizon
    reach = task.frequency.span(int(horizon)) if horizon.isdigit() else horizon
    rows = "the test file" if task.settings.test else f"the next {reach}"
    lead = [f"What {source} predicts for {rows}.", *task.notes]
    if source != "the blend":
        lead.insert(1, "It is the blend's heaviest member: `stackbike blend` fits them all.")

    def show(history: History) -> dict[str, View]:
        return _views(history, values[:, task.settings.targets.index(history.target)])

    return Section(
        "Forecast", " ".join(lead), [card_for_each(histories, "Predictions", show, True)]
    )


def _views(history: History, values: np.ndarray) -> dict[str, View]:
    test, past = history.task.test, history.rows
    ahead = pd.DataFrame({"time": test.time, "series": test.series, "value": values})
    views = {"All series": _view(history, history.total, total(ahead, "value"))}
    for series in history.busiest(MOST_SERIES) if history.is_panel else ():
        if series in test.series:
            own = (total(rows[rows["series"] == series], "value") for rows in (past, ahead))
            views[f"Series {history.series_labels[series]}"] = _view(history, *own)
    return views


def _view(history: History, past: pd.Series, ahead: pd.Series) -> View:
    calendar, step = history.calendar, history.task.frequency
    reach = max(2 * (ahead.index[-1] - ahead.index[0]), pd.Timedelta(30 * history.task.step))
    past = past[past.index >= min(ahead.index[0], past.index[-1]) - reach]
    table = pd.DataFrame({"history": past, "predicted": ahead}).sort_index()
    by_period = step.slots > 1 and len(table) > MOST_STEPS
    return View(
        f"The mean prediction is {number(ahead.mean())} {history.unit}, "
        f"{compared(ahead.mean(), past.mean())} the mean since {calendar.period(past.index[0])}. "
        f"The peak is {number(ahead.max())}, for {calendar.moment(ahead.idxmax())}.",
        charts.lines(calendar.drawn(table, by_period), "", history.unit, [BLUE, ORANGE]),
        note=f"The chart shows means by {step.period_name}. " * by_period
        + LOG_NOTE * (history.task.metric.point == "geometric mean"),
    )
