"""Any series or total, found by name: its history, how it was predicted, and its forecast."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from stackbike.report.page import Finding, Section, card_for_each
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, GREEN, GREY, ORANGE, PURPLE, Spec
from stackbike.report.plots.finder import Finder, packed
from stackbike.report.summaries.forecast import ENDS, Outlook
from stackbike.report.summaries.history import TargetHistory
from stackbike.report.summaries.models import Blend
from stackbike.report.summaries.series import Catalogue, averaged
from stackbike.report.words import compared, number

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
    histories: dict[str, TargetHistory], blend: Blend | None, outlooks: dict[str, Outlook]
) -> Section:
    def show(history: TargetHistory) -> Finding:
        return _finding(history, blend, outlooks.get(history.target), MOST_BYTES // len(histories))

    is_panel = next(iter(histories.values())).is_panel
    lead = "Type a name to see any series or total." if is_panel else "The past and the forecast."
    title = "Find a series" if is_panel else "History and forecast"
    return Section("Series", lead, [card_for_each(histories, title, show, wide=True)])


def _finding(
    history: TargetHistory, blend: Blend | None, outlook: Outlook | None, room: int
) -> Finding:
    catalogue = Catalogue(history)
    past = catalogue.table(history.rows, "value")
    tested = _tested(catalogue, blend) if blend else []
    lines = [Line("history", past, BLUE), *tested, *(_ahead(catalogue, outlook) if outlook else [])]
    backtest = tested[-1].table if blend and blend.backtest else None
    sentences = _sentences(catalogue, past, outlook, backtest)
    finder, cuts = _within(room, history, sentences, lines)
    notes = []
    if outlook and "low" in outlook.rows:
        notes.append(f"The forecast's band is its {np.ptp(outlook.forecast.levels):.0%} interval.")
    if history.is_panel and backtest is not None:
        notes.append("The backtest has a band for single series only.")
    if history.is_panel and outlook and outlook.before:
        notes.append("A total is compared with the past on the series that have both values.")
    first = f"{sentences.index[0]}: {sentences.iloc[0]}"
    return Finding(first, finder, note=" ".join(notes + cuts))


def _sentences(
    catalogue: Catalogue, past: pd.DataFrame, outlook: Outlook | None, backtest: pd.DataFrame | None
) -> pd.Series:
    """What is said of each total and series, by its name."""
    history = catalogue.history
    sentences = past.mean().map(lambda mean: f"The mean is {number(mean)} {history.unit}.")
    sentences[past.count() == 0] = "It has no history."
    if outlook:
        sentences += _comparisons(catalogue, outlook)
    if backtest is not None:
        sentences += [
            f" The backtest misses by {number(miss)} on average." if pd.notna(miss) else ""
            for miss in (backtest - past).abs().mean()
        ]
    return sentences if history.task.settings.series else sentences.set_axis([history.target])


def _within(
    room: int, history: TargetHistory, sentences: pd.Series, lines: list[Line]
) -> tuple[Finder, list[str]]:
    """Thin the history, then drop the quietest series, until the bytes fit. Notes say so."""
    past, step, count = lines[0].table, history.task.frequency, len(sentences)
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
    if block > 1:
        until = history.calendar.period(past.index[-recent])
        notes.append(
            f"To keep the page small, the history before {until} is thinned "
            f"to means over {step.span(block)}, and held-out predictions go back "
            f"{step.span(2 * recent)} at most. The forecast is whole."
        )
    if count < len(sentences):
        notes.append(f"The {len(sentences) - count:,} quietest series are left out.")
    return finder, notes


def _finder(
    history: TargetHistory, sentences: pd.Series, lines: list[Line], past: pd.DataFrame, most: int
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
        rows = history.rows.iloc[folds.rows].assign(predicted=predicted)
        style = thin | {"visible": "legendonly" if blend.backtest else True}
        lines.append(Line("held out", catalogue.held_out(rows), GREEN, style))
    if test := blend.backtest:
        rows = history.tested(test)
        for name, end, style in _band("backtest", test.levels, PURPLE):
            lines.append(Line(name, catalogue.edge(rows, end, []), PURPLE, style))
        style = thin | {"legendgroup": "backtest"}
        lines.append(Line("backtest", catalogue.held_out(rows), PURPLE, style))
    return lines


def _ahead(catalogue: Catalogue, outlook: Outlook) -> list[Line]:
    rows = outlook.rows
    lines = [
        Line(name, catalogue.edge(rows, end, outlook.total_intervals), ORANGE, style)
        for name, end, style in _band("forecast", outlook.forecast.levels, ORANGE)
    ]
    if outlook.before:
        dotted = {"line": {"dash": "dot"}}
        lines.append(Line(outlook.before, catalogue.table(rows, "before"), GREY, dotted))
    style = {"legendgroup": "forecast"}
    lines.append(Line("forecast", catalogue.table(rows, "predicted"), ORANGE, style))
    return [replace(line, ahead=True) for line in lines]


def _band(around: str, levels: np.ndarray, colour: str) -> list[tuple[str, str, Spec]]:
    """The name, column and style of each end of an interval, if there is one."""
    if len(levels) < 2:
        return []
    return [
        (f"{around} q{100 * level:g}", end, style | {"legendgroup": around})
        for level, end, style in zip(levels[[0, -1]], ENDS, charts.band(colour), strict=True)
    ]


def _comparisons(catalogue: Catalogue, outlook: Outlook) -> list[str]:
    """A sentence for each name. Only rows that have both values are compared."""
    rows = outlook.rows.assign(matched=lambda x: x["predicted"].where(x["before"].notna()))
    means = (catalogue.table(rows, column).mean() for column in ("predicted", "matched", "before"))
    then = f"the same period {outlook.before}"
    return [
        " It has no forecast."
        if pd.isna(mean)
        else f" The forecast averages {number(mean)}"
        + ("." if pd.isna(before) else f", {compared(matched, before)} {then}.")
        for mean, matched, before in zip(*means, strict=True)
    ]
