"""When demand comes: over time, through the day and week, and by series."""

import pandas as pd

from stackbike.report.page import EACH, TOTAL, Finding, Findings, Section, card_for_each
from stackbike.report.plots import charts
from stackbike.report.summaries.history import TargetHistory, total
from stackbike.report.words import compared, number, percent
from stackbike.text import counted

MOST_STEPS = 20_000
MOST_SERIES = 20
SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")  # by month, to suit either hemisphere


def section(histories: dict[str, TargetHistory]) -> Section:
    cards = [
        card_for_each(histories, "Demand over time", over_time, wide=True),
        card_for_each(histories, "Through the week", through_the_week),
        card_for_each(histories, "Working days and days off", kinds_of_day),
        card_for_each(histories, "By season", seasons),
        card_for_each(histories, "By year", years),
        card_for_each(histories, "Parts of the target", parts),
        card_for_each(histories, "The busiest series", busiest_series, wide=True, scope=EACH),
    ]
    return Section("Demand", "The rhythms in the train file.", cards, scope=TOTAL)


def over_time(history: TargetHistory) -> Findings:
    calendar, step, means = history.calendar, history.task.frequency, history.mean_by("period")
    sentence = f"The mean is {number(history.total.mean())} {history.unit}, and the busiest time "
    sentence += f"was {calendar.period(means.idxmax())}."
    # Over more than a year the ends lie in other seasons, and "By year" compares like with like.
    if len(means) <= step.periods_per_year:
        third = max(1, len(means) // 3)
        change = compared(means.iloc[-third:].mean(), means.iloc[:third].mean())
        sentence += f" The last third of the history is {change} the first."
    table = calendar.drawn(means.to_frame(history.unit), by_period=True)
    findings = {
        f"Means by {step.period_name}": Finding(sentence, charts.lines(table, "", history.unit))
    }
    if step.slots > 1:
        steps = calendar.on_grid(history.total).iloc[-MOST_STEPS:]
        findings[f"Every {step}"] = Finding(
            f"From {calendar.period(steps.index[0])} on, the peak is {number(steps.max())}, on "
            f"{calendar.moment(steps.idxmax())}.",
            charts.lines(steps.to_frame(history.unit), "", history.unit),
        )
    return findings


def through_the_week(history: TargetHistory) -> Findings:
    if "hour" not in history.cycles:
        return _through(history, "weekday") if "weekday" in history.cycles else None
    means = history.mean_by("weekday", "hour")
    return Finding(
        f"The week peaks on {' at '.join(means.idxmax())}, with {number(means.max())} "
        f"{history.unit}, and is quietest on {' at '.join(means.idxmin())}, "
        f"with {number(means.min())}.",
        charts.heat_map(means.unstack().sort_index(axis=1)),
    )


def kinds_of_day(history: TargetHistory) -> Findings:
    kinds = {False: "working days", True: "days off"}
    if len(means := history.mean_by("off")) < 2:
        return None
    sentence = f"Days off are {compared(means[True], means[False])} working days."
    if "hour" in history.cycles:
        table = history.mean_by("hour", "off").unstack().rename(columns=kinds)
        sentence += " Working days peak at {}, and days off at {}.".format(*table.idxmax())
        chart = charts.lines(table, "", history.unit)
    else:
        chart = charts.ranking(means.rename(kinds), history.unit)
    return Finding(sentence, chart, note="Days off are weekends and holidays.")


def seasons(history: TargetHistory) -> Findings:
    if not history.cycles or history.steps[history.cycles[-1]].nunique() < 3:
        return None
    by_month = _through(history, history.cycles[-1])
    if "hour" not in history.cycles:
        return by_month
    table = history.mean_by("hour", history.steps.index.month % 12 // 3).unstack()
    table = table.rename(columns=SEASONS.__getitem__)
    return Finding(
        f"{by_month.sentence} Of the seasons, {table.mean().idxmax()} leads.",
        charts.lines(table, "", history.unit),
    )


def years(history: TargetHistory) -> Findings:
    if not history.cycles or (year := history.steps.index.year).nunique() < 2:
        return None
    part = history.cycles[-1]
    table = history.mean_by(part, year).unstack().iloc[:, -8:]
    (before, after), rows = table.columns[-2:], history.rows
    by_year = rows.pivot_table("value", ["series", part], rows["time"].dt.year, observed=True)
    if (both := by_year[[before, after]].dropna()).empty:
        return Finding(f"The last two years share no {part}, so they cannot be compared.")
    shared = counted(len(both.index.unique(part)), part) + " and the series" * history.is_panel
    return Finding(
        f"{after} is {compared(both[after].mean(), both[before].mean())} {before}, over the "
        f"{shared} that both have.",
        charts.lines(table, "", history.unit),
    )


def parts(history: TargetHistory) -> Findings:
    task = history.task
    if not task.settings.parts or history.total.sum() <= 0:
        return None
    table = pd.DataFrame(
        {x: total(history.rows.assign(part=task.outcomes[x]), "part") for x in task.settings.parts}
    )
    shares = table.sum() / table.sum().sum()
    means = table.groupby(_rhythm(history, history.steps), observed=True).mean()
    told = [f"{x} is {percent(shares[x])} (peak: {means[x].idxmax()})" for x in table]
    return Finding(
        f"Of {history.target}, {'; '.join(told)}.", charts.lines(means, "", history.unit)
    )


def busiest_series(history: TargetHistory) -> Findings:
    if not history.is_panel:
        return None
    rows, busiest = history.rows, history.busiest(MOST_SERIES)
    own = rows[rows["series"].isin(busiest)]
    table = own.pivot_table("value", "series", _rhythm(history, own), observed=True).loc[busiest]
    table.index = history.series_labels[busiest]
    sentence = f"The busiest is {table.index[0]}, with a mean of "
    sentence += f"{number(own['value'][own['series'] == busiest[0]].mean())} {history.unit}."
    if len(busiest) < len(history.series_labels) and history.multiplies and own["value"].any():
        share = percent(own["value"].sum() / rows["value"].sum())
        sentence += (
            f" These {len(busiest)} of {len(history.series_labels):,} hold {share} of it all."
        )
    findings = {"Mean demand": Finding(sentence, charts.heat_map(table))}
    if history.multiplies:
        shapes = charts.heat_map(table.div(table.max(axis=1), axis=0), form=".0%")
        findings = {"Share of own peak": Finding(sentence, shapes)} | findings
    return findings


def _rhythm(history: TargetHistory, rows: pd.DataFrame) -> pd.Series:
    """Each row's place in the shortest cycle, or else its period."""
    if history.cycles:
        return rows[history.cycles[0]]
    return rows["period"].astype("category").map(history.calendar.period, na_action=None)


def _through(history: TargetHistory, cycle: str) -> Finding:
    means = history.mean_by(cycle)
    return Finding(
        f"{means.idxmax()} is the busiest, {compared(means.max(), means.min())} "
        f"{means.idxmin()}, the quietest.",
        charts.columns(means.to_frame("mean"), "", history.unit),
    )
