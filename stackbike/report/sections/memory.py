"""How much the past of a series, or of its neighbours, says about its future."""

import pandas as pd

from stackbike.report import words
from stackbike.report.calendar import PageCalendar
from stackbike.report.page import EACH, TOTAL, Finding, Findings, Section, card_for_each
from stackbike.report.plots import charts
from stackbike.report.summaries import memory
from stackbike.report.summaries.history import TargetHistory
from stackbike.task.frequency import Frequency

GRANGER_SERIES = 6
LEVEL_WINDOWS, LEAST_WINDOW = 12, 6
TOO_LITTLE = Finding(f"This needs {memory.LEAST_VALUES} or more values that vary.")
BAND = "Chance alone would stay inside the grey band 95 times in 100."


def section(histories: dict[str, TargetHistory]) -> Section:
    cards = [
        card_for_each(histories, "Autocorrelation (ACF)", lambda h: echoes(h.total, h.calendar)),
        card_for_each(histories, "Partial autocorrelation (PACF)", partial),
        card_for_each(histories, "Stationarity (ADF test)", stationarity),
        card_for_each(histories, "Which series lead (Granger tests)", granger, scope=EACH),
    ]
    return Section("Memory", "How much the past says about what comes next.", cards, scope=TOTAL)


def echoes(values: pd.Series, calendar: PageCalendar) -> Findings:
    """By step; and by period too, where the longest season has too many steps to draw."""
    step = calendar.frequency
    findings = {f"By {step.step_name}": _echoes(values, calendar)}
    if step.slots > 1:
        means = calendar.on_grid(values, by_period=True).dropna()
        if memory.has_memory(means):
            findings[f"By {step.period_name}"] = _echoes(means, PageCalendar(Frequency(step.cycle)))
    return findings


def _echoes(values: pd.Series, calendar: PageCalendar) -> Finding:
    step, noise = calendar.frequency, memory.noise_level(values)
    if not memory.has_memory(values):
        return TOO_LITTLE
    if (by_lag := memory.autocorrelation(calendar.on_grid(values), step)).empty:
        return TOO_LITTLE
    first = step.span(by_lag.index[0])
    sentence = f"Values {first} apart have a correlation of {by_lag.iloc[0]:.2f}."
    # An echo rises clear of an earlier dip, and of chance.
    peaks = by_lag[(by_lag > by_lag.cummin() + noise) & (by_lag > 2 * noise)]
    if len(peaks):
        lag = step.span(peaks.idxmax())
        sentence += f" The strongest later echo is {peaks.max():.2f}, after {lag}."
    return Finding(
        sentence, charts.correlogram(by_lag, _lags(step), "correlation", noise), note=BAND
    )


def partial(history: TargetHistory) -> Findings:
    if not memory.has_memory(history.total):
        return TOO_LITTLE
    by_lag, noise = memory.partial_autocorrelation(history.total), memory.noise_level(history.total)
    strongest = [f"{lag} ({by_lag[lag]:+.2f})" for lag in by_lag.abs().nlargest(3).index]
    return Finding(
        f"{(by_lag.abs() > noise).sum()} of {len(by_lag)} lags add something to the shorter ones. "
        f"The strongest are {', '.join(strongest)}.",
        charts.correlogram(by_lag, _lags(history.task.frequency), "partial correlation", noise),
        note="Gaps in the history are closed up for this chart and for the ADF test.",
    )


def stationarity(history: TargetHistory) -> Findings:
    total = history.total
    if not memory.has_memory(total):
        return TOO_LITTLE
    statistic, p = memory.dickey_fuller(total)
    verdict = (
        "rejects a unit root: demand returns toward a level, though that may move with the season"
        if p < words.SIGNIFICANCE
        else "cannot reject a unit root: the level may wander, so recent values matter most"
    )
    window = total.rolling(max(LEAST_WINDOW, len(total) // LEVEL_WINDOWS), center=True)
    table = pd.DataFrame({"mean": window.mean(), "standard deviation": window.std()}).dropna()
    return Finding(
        f"The augmented Dickey-Fuller test ({statistic:.1f}, {words.p_value(p)}) {verdict}.",
        charts.lines(history.calendar.drawn(table, by_period=True), "", history.unit),
        note=f"The lines are over a moving window of {window.window:,} values.",
    )


def granger(history: TargetHistory) -> Findings:
    if not history.is_panel:
        return None
    tests = memory.granger_tests(history, GRANGER_SERIES)
    if tests.empty:
        return Finding("No two of the busiest series share enough varying history to test.")
    clear = (tests["p"] < words.SIGNIFICANCE / len(tests)).sum()
    best = tests.loc[tests["gain"].idxmax()]
    names = tests["leader"].unique()
    gains = tests.pivot(index="leader", columns="follower", values="gain")
    return Finding(
        f"In {clear} of {len(tests)} pairs, one series' past helps to predict the "
        f"other. The strongest is from {best['leader']} to {best['follower']}: "
        f"{words.percent(best['gain'])} less squared error ({words.p_value(best['p'])}).",
        charts.heat_map(gains.reindex(index=names, columns=names), form=".1%", zmin=0),
        note=f"Rows lead, and columns follow. F-tests on {memory.GRANGER_LAGS} lags, without the "
        "seasonal means, at 5% with Bonferroni's correction. Leading is not causing.",
    )


def _lags(step: Frequency) -> str:
    return f"lag, in {step.step_name}s" + f" of {step}" * (step.step_name == "step")
