"""The blend beside the simple forecasts, on the windows of the last `backtest`."""

import numpy as np
import pandas as pd

from stackbike.evaluation.actuals import Actuals
from stackbike.outputs.backtest_summary import scores_of
from stackbike.report.page import Card, Finding, Listing, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREY
from stackbike.report.summaries.history import TargetHistory, actual_and_predicted
from stackbike.report.summaries.models import Blend
from stackbike.report.words import compared, percent, score
from stackbike.text import counted

MOST_STEPS = 3000


def cards(blend: Blend, histories: dict[str, TargetHistory]) -> list[Card]:
    if (test := blend.backtest) is None:
        return []
    task = blend.project.task
    scores = pd.Series(scores_of(test, Actuals.of(task, blend.windows(test))))
    own, simple = scores.iloc[0], scores.iloc[1:]
    listing = Listing(("forecast", task.metric.label), list(scores.map(score).items()))

    def show(history: TargetHistory) -> Finding:
        rows = history.tested(test)
        table = history.calendar.drawn(actual_and_predicted(rows)).iloc[-MOST_STEPS:]
        inside = rows["value"].between(rows["low"], rows["high"]).mean()
        return Finding(
            f"In a backtest of {counted(test.window.max(), 'window')}, the blend's "
            f"{task.metric.label} is {score(own)}, {compared(own, simple.min())} that of the best "
            f"simple forecast ({simple.idxmin()}). Its {np.ptp(test.levels):.0%} interval holds "
            f"{percent(inside)} of the rows.",
            charts.lines(table, "", history.unit, [GREY, BLUE]),
            listing,
            note=" ".join(["Each window is forecast from the history before it.", *test.notes]),
        )

    scope = "Charted in total, scored by row"
    return [card_for_each(histories, "Backtest", show, wide=True, scope=scope)]
