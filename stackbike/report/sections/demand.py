"""When demand comes: over time, through the day and week, and by series."""

from calendar import month_abbr, month_name

import pandas as pd

from stackbike.report import words
from stackbike.report.page import Section, View, Views, card_for_each
from stackbike.report.plots import charts
from stackbike.report.summaries.history import DAY, History, on_grid
from stackbike.report.words import WEEKDAYS, clock, compared, number, percent
from stackbike.text import counted

MOST_STEPS = 20_000
MOST_SERIES = 20
SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")  # by month, to suit either hemisphere


def section(histories: dict[str, History]) -> Section:
    cards = [
        card_for_each(histories, "Demand over time", over_time, wide=True),
        card_for_each(histories, "Through the week", through_the_week),
        card_for_each(histories, "Working days and days off", kinds_of_day),
        card_for_each(histories, "By season", seasons),
        card_for_each(histories, "By year", years),
        card_for_each(histories, "Parts of the target", parts),
        card_for_each(histories, "The busiest series", busiest_series, wide=True),
    ]
    lead = "The rhythms in the train file."
    if next(iter(histories.values())).is_panel:
        lead += " Unless a chart names them, the series are added together."
    return Section("Demand", lead, cards)


def over_time(history: History) -> Views:
    total, step = history.total, history.task.step
    daily = total.groupby(total.index.floor("D")).mean()
    third = max(1, len(daily) // 3)
    sentence = (
        f"The mean is {number(total.mean())} {history.unit}, and the busiest day was "
        f"{words.date(daily.idxmax())}. The last third of the period is "
        f"{compared(daily.iloc[-third:].mean(), daily.iloc[:third].mean())} the first."
    )
    by_day = on_grid(daily, max(step, DAY)).to_frame(history.unit)
    views = {"Daily means": View(sentence, charts.lines(by_day, "", history.unit))}
    if history.has_hours:
        steps = on_grid(total, step).iloc[-MOST_STEPS:]
        peak = steps.idxmax()
        views[f"Every {words.step_name(step)}"] = View(
            f"From {words.date(steps.index[0])} on, the peak is {number(steps.max())}, on "
            f"{words.date(peak)} at {peak:%H:%M}.",
            charts.lines(steps.to_frame(history.unit), "", history.unit),
        )
    return views


def through_the_week(history: History) -> Views:
    total = history.total
    if not history.has_weekdays:
        return None
    if not history.has_hours:
        means = total.groupby(total.index.day_of_week).mean().rename(words.weekday)
        chart = charts.columns(means.rename(lambda day: day[:3]).to_frame("mean"), "", history.unit)
        return View(_extremes(means), chart)
    means = total.groupby([total.index.day_of_week, total.index.hour]).mean()
    (day, hour), (quiet_day, quiet_hour) = means.idxmax(), means.idxmin()
    return View(
        f"The week peaks on {WEEKDAYS[day]} at {clock(hour)}, with {number(means.max())} "
        f"{history.unit}, and is quietest on {WEEKDAYS[quiet_day]} at {clock(quiet_hour)}, "
        f"with {number(means.min())}.",
        charts.heat_map(means.unstack().rename(lambda day: WEEKDAYS[day][:3]), "hour of day"),
    )


def kinds_of_day(history: History) -> Views:
    total, off = history.total, history.rows.groupby("time")["off"].any()
    if not history.has_weekdays or off.nunique() < 2:
        return None
    kind = off.map({False: "working days", True: "days off"})
    means = total.groupby(kind).mean()[["working days", "days off"]]
    sentence = f"Days off are {compared(means['days off'], means['working days'])} working days."
    if history.has_hours:
        table = total.groupby([total.index.hour, kind]).mean().unstack()[means.index]
        working, resting = map(clock, table.idxmax())
        sentence += f" Working days peak at {working}, and days off at {resting}."
        chart = charts.lines(table, "hour of day", history.unit)
    else:
        chart = charts.ranking(means, history.unit)
    return View(sentence, chart, note="Days off are weekends and holidays.")


def seasons(history: History) -> Views:
    total = history.total
    months = total.groupby(total.index.month).mean()
    if len(months) < 3:
        return None
    sentence = _extremes(months.rename(month_name.__getitem__))
    if not history.has_hours:
        table = months.rename(month_abbr.__getitem__).to_frame("mean")
        return View(sentence, charts.columns(table, "", history.unit))
    table = total.groupby([total.index.hour, total.index.month % 12 // 3]).mean().unstack()
    table = table.rename(columns=SEASONS.__getitem__)
    sentence += f" Of the seasons, {table.mean().idxmax()} leads."
    return View(sentence, charts.lines(table, "hour of day", history.unit))


def years(history: History) -> Views:
    total = history.total
    table = total.groupby([total.index.month, total.index.year]).mean().unstack().iloc[:, -8:]
    if table.shape[1] < 2:
        return None
    both = table.iloc[:, -2:].dropna()
    if both.empty:
        return View("The last two years share no month, so they cannot be compared.")
    (before, after), (old, new) = both.columns, both.mean()
    return View(
        f"{after} is {compared(new, old)} {before}, over the "
        f"{counted(len(both), 'month')} that both have.",
        charts.lines(table.rename(month_abbr.__getitem__), "", history.unit),
    )


def parts(history: History) -> Views:
    task = history.task
    if not task.settings.parts or history.total.sum() <= 0:
        return None
    table = pd.DataFrame(
        {name: history.summed(task.outcomes[name]) for name in task.settings.parts}
    )
    shares = table.sum() / table.sum().sum()
    if history.has_hours:
        means = table.groupby(table.index.hour).mean()
        peaks, axis = means.idxmax().map(lambda hour: f"at {clock(hour)}"), "hour of day"
    else:
        means = table.groupby(table.index.month).mean().rename(month_abbr.__getitem__)
        peaks, axis = "in " + means.idxmax(), ""
    told = [f"{name} is {percent(shares[name])} and peaks {peaks[name]}" for name in table]
    chart = charts.lines(means, axis, history.unit)
    return View(f"Of {history.target}, {'; '.join(told)}.", chart)


def busiest_series(history: History) -> Views:
    if not history.is_panel:
        return None
    rows, busiest = history.rows, history.busiest(MOST_SERIES)
    own, axis = rows[rows["series"].isin(busiest)], ""
    if history.has_hours:
        key, axis = own["hour"], "hour of day"
    else:
        key = own["weekday"] if history.has_weekdays else own["time"].dt.month
    table = own.groupby(["series", key])["value"].mean().unstack().loc[busiest]
    if not history.has_hours:
        table = table.rename(columns=(WEEKDAYS if history.has_weekdays else month_abbr).__getitem__)
    table.index = history.series_labels[busiest]
    sentence = f"The busiest series is {table.index[0]}, with a mean of "
    sentence += f"{number(own['value'][own['series'] == busiest[0]].mean())} {history.unit}."
    if len(busiest) < len(history.series_labels) and history.task.floor == 0 and own["value"].any():
        share = percent(own["value"].sum() / rows["value"].sum())
        sentence += (
            f" These {len(busiest)} of {len(history.series_labels):,} hold {share} of it all."
        )
    views = {"Mean demand": View(sentence, charts.heat_map(table, axis))}
    if history.task.floor == 0:
        shapes = charts.heat_map(table.div(table.max(axis=1), axis=0), axis, ".0%")
        views = {"Share of own peak": View(sentence, shapes)} | views
    return views


def _extremes(means: pd.Series) -> str:
    gap = compared(means.max(), means.min())
    return f"{means.idxmax()} is the busiest, {gap} {means.idxmin()}, the quietest."
