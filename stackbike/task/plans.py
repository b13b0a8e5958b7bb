"""The horizon's rows, with what the files already say of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.files.tables import Table, read_table
from stackbike.task.columns import require
from stackbike.task.frequency import Frequency
from stackbike.task.holidays import countries_of, holiday_names
from stackbike.task.joins import joined
from stackbike.task.layout import future_layout
from stackbike.task.outlook import join_outlook
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.task import Rows


def trailing_rows(time: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Rows with a blank target after the last known one are the plan for the future."""
    return np.flatnonzero(time > time[~empty].max(initial=time.min()))


def with_plans(
    future: Rows,
    static: pd.DataFrame,
    sources: Sources,
    trailing: Table | None,
    outlook: Table | None,
    frequency: Frequency,
    settings: Settings,
) -> tuple[Rows, list[str]]:
    """Covariates from side tables, the train file's plan and the outlook. The last one wins."""
    keys, notes = static[list(settings.series)], []
    if settings.holiday_flag:  # a file without a flag has none in its future either
        future = replace(future, holiday=_holidays(future, countries_of(static, settings)))
    plans = [] if trailing is None else [_filled(trailing, settings)]
    if any(side.is_timed for side in sources.sides) and len(settings.time) == 1:
        ids = future_layout(future, static, frequency, settings).ids
        sides = joined(read_table(ids, "the side tables"), sources.sides)
        plans.insert(0, _filled(sides, settings))
    for plan in [*plans, outlook]:
        if plan is not None:
            planned, note = join_outlook(future, keys, plan, sources.train, frequency, settings)
            covariates = planned.covariates.combine_first(future.covariates)
            future = replace(planned, covariates=covariates)
            notes.append(note)
    return future, notes


def _holidays(future: Rows, countries: Sequence[str | None]) -> np.ndarray:
    days, flags = future.time.astype("datetime64[D]"), np.zeros(len(future), bool)
    years = range(days[0].item().year, days[-1].item().year + 1)
    for country in filter(None, set(countries)):
        follows = np.array([own == country for own in countries])[future.series]
        flags |= follows & np.isin(days, np.array(list(holiday_names(country, years)), days.dtype))
    return flags


def _filled(plan: Table, settings: Settings) -> Table | None:
    """The plan's keys, and the covariates that it has values for; None if there are none."""
    wanted = map(plan.find, [*settings.covariates, *filter(None, [settings.holiday_flag])])
    given = [name for name in wanted if name and not plan.is_blank(name)]
    keys = [require(plan, name) for name in (*settings.time, *settings.series)]
    return plan.take(slice(None), [*keys, *given]) if given else None
