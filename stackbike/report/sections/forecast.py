"""The predictions for the test rows or the horizon, beside the history around them."""

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.report import words
from stackbike.report.page import Section, View, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, ORANGE
from stackbike.report.sections.errors import LOG_NOTE
from stackbike.report.summaries.history import DAY, History, on_grid, sum_series
from stackbike.report.summaries.models import Blend

MOST_SERIES = 8
MOST_STEPS = 1000  # beyond this, a chart of single hours is a smear


def section(blend: Blend, histories: dict[str, History]) -> Section:
    task = blend.project.task
    try:
        source, values = blend.forecast()
    except StackbikeError as obstacle:
        return Section("Forecast", str(obstacle))
    rows = "the test file" if task.settings.test else f"the next {task.settings.horizon}"
    lead = [f"What {source} predicts for {rows}.", *task.notes]
    if source != "the blend":
        lead.insert(1, "It is the blend's heaviest member: `stackbike blend` fits them all.")

    def show(history: History) -> dict[str, View]:
        return _views(history, values[:, task.settings.targets.index(history.target)])

    return Section(
        "Forecast", " ".join(lead), [card_for_each(histories, "Predictions", show, True)]
    )


def _views(history: History, values: np.ndarray) -> dict[str, View]:
    test, rows = history.task.test, history.rows
    total = _view(history, history.total, sum_series(values, test.time, test.series))
    views = {"All series": total}
    for series in history.busiest(MOST_SERIES) if history.is_panel else ():
        if (own := test.series == series).any():
            past = rows[rows["series"] == series].groupby("time")["value"].mean()
            ahead = pd.Series(values[own]).groupby(test.time[own]).mean()
            views[f"Series {history.series_labels[series]}"] = _view(history, past, ahead)
    return views


def _view(history: History, past: pd.Series, ahead: pd.Series) -> View:
    step, peak = history.task.step, ahead.idxmax()
    reach = max(2 * (ahead.index[-1] - ahead.index[0]), pd.Timedelta(30 * step))
    past = past[past.index >= min(ahead.index[0], past.index[-1]) - reach]
    when = words.date(peak) + f" at {peak:%H:%M}" * history.has_hours
    sentence = (
        f"The mean prediction is {words.number(ahead.mean())} {history.unit}, "
        f"{words.compared(ahead.mean(), past.mean())} the mean since {words.date(past.index[0])}. "
        f"The peak is {words.number(ahead.max())}, on {when}."
    )
    table = pd.DataFrame({"history": past, "predicted": ahead}).sort_index()
    daily = history.has_hours and len(table) > MOST_STEPS
    if daily:
        table, step = table.groupby(table.index.floor("D")).mean(), DAY
    table = pd.DataFrame({name: on_grid(values, step) for name, values in table.items()})
    chart = charts.lines(table, "", history.unit, [BLUE, ORANGE])
    return View(
        sentence,
        chart,
        note="The chart shows daily means. " * daily
        + LOG_NOTE * (history.task.metric.point == "geometric mean"),
    )
