"""Any series or total, found by name: its history, how it was predicted, and its forecast."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stackbike.report.page import Section, View, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREEN, GREY, ORANGE, PURPLE, Spec
from stackbike.report.plots.finder import Finder, packed
from stackbike.report.summaries.forecast import Outlook
from stackbike.report.summaries.history import History
from stackbike.report.summaries.models import Blend
from stackbike.report.summaries.series import Catalogue, averaged
from stackbike.report.words import compared, number
from stackbike.stacking.totals import Totals

MOST_BYTES = 8_000_000  # Plotly and the other sections take about 6 MB
MOST_CELLS = 10_000_000  # of one line, for a phone's memory
MOST_RECENT, LEAST_RECENT = 10_000, 28  # steps that are kept as they are
LEGIBLE = 500  # steps in one chart


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    table: pd.DataFrame
    colour: str
    style: Spec = field(default_factory=dict)
    ahead: bool = False


def section(
    histories: dict[str, History], blend: Blend | None, outlooks: dict[str, Outlook]
) -> Section:
    def show(history: History) -> View:
        return _view(history, blend, outlooks.get(history.target), MOST_BYTES // len(histories))

    is_panel = next(iter(histories.values())).is_panel
    lead = "Type a name to see any series or total." if is_panel else "The past and the forecast."
    title = "Find a series" if is_panel else "History and forecast"
    return Section("Series", lead, [card_for_each(histories, title, show, wide=True)])


def _view(history: History, blend: Blend | None, outlook: Outlook | None, room: int) -> View:
    catalogue, step = Catalogue(history), history.task.frequency
    past = catalogue.table(history.rows, "value")
    tested = _tested(catalogue, blend) if blend else []
    lines = [Line("history", past, BLUE), *tested]
    sentences = past.mean().map(lambda mean: f"The mean is {number(mean)} {history.unit}.")
    sentences[past.count() == 0] = "It has no history."
    if outlook:
        lines += _ahead(catalogue, outlook)
        sentences += _comparisons(catalogue, outlook)
    if blend and blend.backtest:
        misses = (tested[-1].table - past).abs().mean()
        sentences += [
            f" The backtest misses by {number(x)} on average." * pd.notna(x) for x in misses
        ]

    count = len(sentences)
    recent = max(LEAST_RECENT, min(MOST_RECENT, MOST_CELLS // count // 2))
    while True:
        shown, block = averaged(past, recent, step.seasons)
        finder = _finder(history, sentences[:count], lines, shown, 2 * recent)
        if count == 1 or finder.size <= room:
            break
        if recent > LEAST_RECENT:
            recent = max(LEAST_RECENT, min(recent, len(past) // 2) * 2 // 3)
        else:
            count = count * 2 // 3
    notes = []
    if history.is_panel and outlook and outlook.before:
        notes.append("A total is compared on those of its series that have both values.")
    if history.is_panel and blend and blend.backtest:
        notes.append("The backtest has intervals for single series only.")
    if block > 1:
        until = history.calendar.period(past.index[-recent])
        notes.append(
            f"To keep the page small, the history before {until} is thinned "
            f"to means over {step.span(block)}, and held-out predictions go back "
            f"{step.span(2 * recent)} at most. The forecast is whole."
        )
    if count < len(sentences):
        notes.append(f"The {len(sentences) - count:,} quietest series are left out.")
    return View(f"{sentences.index[0]}: {sentences.iloc[0]}", finder, note=" ".join(notes))


def _finder(
    history: History, sentences: pd.Series, lines: list[Line], past: pd.DataFrame, most: int
) -> Finder:
    axis, traces = history.calendar.axis, []
    for line in lines:
        table = past if line is lines[0] else line.table if line.ahead else line.table[-most:]
        table = table.iloc[:, : len(sentences)].set_axis(axis(table.index))
        style = {"color": line.colour, "width": 1.6} | line.style.get("line", {})
        traces.append(packed(line.name, table, line.ahead, **line.style | {"line": style}))
    times = axis(past.index.union(lines[-1].table.index))
    recent = list(times[[-LEGIBLE, -1]]) if len(times) > 2 * LEGIBLE else None
    layout = charts.axes(times, "", history.unit) | {"hovermode": "x unified"}
    return Finder(sentences.to_dict(), traces, layout, recent)


def _tested(catalogue: Catalogue, blend: Blend) -> list[Line]:
    history, lines = catalogue.history, []
    thin = {"line": {"width": 1.1}}  # so that the history shows beneath
    if blend.held_out:
        folds, values = blend.held_out
        predicted = history.task.to_raw(values)[:, history.column]
        rows = history.rows.iloc[folds.rows].assign(value=predicted)
        style = thin | {"visible": "legendonly" if blend.backtest else True}
        lines.append(Line("held out", catalogue.held_out(rows), GREEN, style))
    if test := blend.backtest:
        train = history.task.train
        rows = history.predicted(train.time[test.rows], train.series[test.rows], test)
        rows["time"] = history.rows["time"].to_numpy()[test.rows]
        lines += _interval(catalogue, rows, "backtest", test.levels, PURPLE, [])
        lines.append(Line("backtest", catalogue.held_out(rows), PURPLE, thin))
    return lines


def _ahead(catalogue: Catalogue, outlook: Outlook) -> list[Line]:
    lines = _interval(catalogue, outlook.rows, "forecast", outlook.levels, ORANGE, outlook.totals)
    if outlook.before:
        before = catalogue.table(outlook.rows, "before")
        name = outlook.before.removeprefix("the same period ")
        lines.append(Line(name, before, GREY, {"line": {"dash": "dot"}}, ahead=True))
    return [*lines, Line("forecast", catalogue.table(outlook.rows, "value"), ORANGE, ahead=True)]


def _interval(
    catalogue: Catalogue,
    rows: pd.DataFrame,
    of: str,
    levels: np.ndarray,
    colour: str,
    totals: list[Totals],
) -> list[Line]:
    if "low" not in rows:
        return []
    edge = {"line": {"width": 0}, "showlegend": False, "mode": "lines"}
    band = edge | {"fill": "tonexty", "fillcolor": f"{colour}33"}
    ahead = of == "forecast"
    return [
        Line(f"{of} q{100 * level:g}", catalogue.edge(rows, end, totals), colour, style, ahead)
        for end, level, style in (("low", levels[0], edge), ("high", levels[-1], band))
    ]


def _comparisons(catalogue: Catalogue, outlook: Outlook) -> list[str]:
    """A sentence for each name. Only rows that have both values are compared."""
    rows = outlook.rows.assign(matched=outlook.rows["value"].where(outlook.rows["before"].notna()))
    means = (catalogue.table(rows, column).mean() for column in ("value", "matched", "before"))
    return [
        " It has no forecast."
        if pd.isna(mean)
        else f" The forecast averages {number(mean)}"
        + ("." if pd.isna(before) else f", {compared(matched, before)} {outlook.before}.")
        for mean, matched, before in zip(*means, strict=True)
    ]
