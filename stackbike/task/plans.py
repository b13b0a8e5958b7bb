"""The horizon's rows, with what the files already say of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stackbike.files.tables import Table, read_table
from stackbike.task.columns import require
from stackbike.task.history import History
from stackbike.task.holidays import countries_of, holiday_names
from stackbike.task.joins import joined
from stackbike.task.layout import future_layout
from stackbike.task.outlook import join_outlook, unknown_series
from stackbike.task.settings import Settings
from stackbike.task.task import Rows


def with_plans(future: Rows, history: History, outlook: Table | None) -> tuple[Rows, list[str]]:
    """Covariates from side tables, the train file's plan and the outlook. The last one wins."""
    settings, notes = history.settings, []
    if settings.holiday_flag:  # a file without a flag has none in its future either
        countries = countries_of(history.roster.static, settings)
        future = replace(future, holiday=_holidays(future, countries))
    in_files = [_filled(plan, settings) for plan in (_from_sides(future, history), history.plan)]
    for plan in [*in_files, outlook]:
        if plan is not None:
            planned, note = join_outlook(future, history, plan)
            covariates = planned.covariates.combine_first(future.covariates)
            future = replace(planned, covariates=covariates)
            notes.append(note)
    if outlook is not None:
        notes += unknown_series(history.series_keys, outlook)
    return future, notes


def _from_sides(future: Rows, history: History) -> Table | None:
    settings, sides = history.settings, history.sources.sides
    if len(settings.time) > 1 or not any(side.is_timed for side in sides):
        return None
    ids = future_layout(future, history.roster.static, history.frequency, settings).ids
    return joined(read_table(ids, "the side tables"), sides)


def _holidays(future: Rows, countries: Sequence[str | None]) -> np.ndarray:
    days, flags = future.time.astype("datetime64[D]"), np.zeros(len(future), bool)
    years = range(days[0].item().year, days[-1].item().year + 1)
    for country in filter(None, set(countries)):
        follows = np.array([own == country for own in countries])[future.series]
        flags |= follows & np.isin(days, np.array(list(holiday_names(country, years)), days.dtype))
    return flags


def _filled(plan: Table | None, settings: Settings) -> Table | None:
    """The plan's keys, and the covariates that it has values for; None if there are none."""
    if plan is None:
        return None
    wanted = map(plan.find, settings.plannable)
    given = [name for name in wanted if name and not plan.is_blank(name)]
    keys = [require(plan, name) for name in settings.row_keys]
    return plan.select([*keys, *given]) if given else None
