"""Covariates as lag features: against what the target's lags saw of them, delayed, and leading."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.covariates import Columns, category_flags
from stackbike.features.lags import Cases, Lags, mean_of
from stackbike.models.lagged.cells import PanelCells, surprises
from stackbike.models.lagged.target import CYCLES, LONG_WINDOWS, TargetLags

MOST_KNOWN, MOST_PAST = 8, 4  # covariates, the strongest first: each costs several columns
DELAYS = tuple(range(1, 15))  # steps after which a cause may act
MOST_OWN_EFFECTS = 3
LEAST_VARIATION = 0.1  # of a covariate's variance: one that has hardly moved has shown little
KEPT_DELAYS = 2
SCREENED_SERIES = 200


@dataclass(frozen=True, eq=False)
class Driver:
    name: str
    values: Lags  # in standard deviations
    delays: tuple[int, ...]  # those that best explain the target; a negative one leads

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


def driver_columns(target: TargetLags, cases: Cases) -> tuple[Columns, Columns]:
    """Changes, which a linear model can add up; and the covariates as they are."""
    series, origin, window = cases.series, cases.origin, target.window
    changes, plain = {}, {}
    for driver in _known_drivers(target.cells):
        name, values = driver.name, driver.values
        now, usual = values.at(series, cases.step), values.mean(series, origin, window)
        plain[name], changes[f"{name}, change"] = now, now - usual
        changes[f"{name}, at the origin"] = values.at(series, origin) - usual
        for delay in filter(None, driver.delays):
            changes[f"{name}, delay {delay}"] = values.at(series, cases.step - delay) - usual
        for season in target.seasons:
            alike = [values.at(series, step) for step in cases.latest(season, CYCLES // 2)]
            changes[f"{name}, season {season}"] = now - alike[0]
            if season != target.year:
                changes[f"{name}, seasons {season}"] = now - mean_of(alike)
    for driver in _past_drivers(target.cells):
        name, values = driver.name, driver.values
        usual = values.mean(series, origin, LONG_WINDOWS * window)
        delayed = np.minimum(cases.step - driver.delays[0], origin)
        changes[f"{name}, delayed"] = values.at(series, delayed) - usual
        changes[f"{name}, level"] = values.mean(series, origin, window) - usual
    return changes, plain


def own_effects(target: TargetLags, cases: Cases) -> Columns:
    """What each change in a covariate is worth in this series, going by its earlier changes."""
    season, series, columns = max(target.short_seasons, default=1), cases.series, {}
    (every, step), alike = target.values.cells, cases.latest(season, CYCLES // 2)

    def differences(values: Lags, delay: int = 0) -> np.ndarray:
        return values.at(every, step - delay) - values.at(every, step - delay - season)

    for driver in _known_drivers(target.cells)[:MOST_OWN_EFFECTS]:
        values, delay = driver.values, max(driver.delays[0], 0)
        response, cause = differences(target.values), differences(values, delay)
        products, squares = (
            Lags(cause * x).mean(series, cases.origin, cases.origin + 1)
            for x in (response, np.where(np.isnan(response), np.nan, cause))
        )
        usual = mean_of([values.at(series, each - delay) for each in alike])
        change = values.at(series, cases.step - delay) - usual
        columns[f"{driver.name}, own effect"] = change * products / (squares + LEAST_VARIATION)
    return columns


@shared
def _known_drivers(cells: PanelCells) -> tuple[Driver, ...]:
    timeline, rows = cells.problem.timeline, cells.problem.split.rows
    columns = {name: values[rows] for name, values in timeline.numbers.items()}
    columns |= category_flags(cells.problem.split, rows, MOST_KNOWN)
    lead = () if timeline.settings.past_only else (-1,)
    time_off = _strongest(cells, {"time off": timeline.off[rows]}, (0, *DELAYS), 1)
    return _strongest(cells, columns, (0, *lead, *DELAYS), MOST_KNOWN) + time_off


@shared
def _past_drivers(cells: PanelCells) -> tuple[Driver, ...]:
    timeline, past = cells.problem.timeline, cells.problem.split.past
    columns = {name: values[past] for name, values in timeline.past_numbers.items()}
    return _strongest(cells, columns, DELAYS, MOST_PAST)


def _strongest(
    cells: PanelCells, columns: Columns, delays: tuple[int, ...], most: int
) -> tuple[Driver, ...]:
    """By the correlation of their surprises with the target's, at the best delay."""
    some = np.s_[:: ceil(cells.shape[0] / SCREENED_SERIES), : cells.step[: cells.known].max() + 1]
    target, found = cells.surprises[some], []
    for name, column in columns.items():
        past = column[: cells.known].astype(np.float32)
        if np.fmax.reduce(past) > np.fmin.reduce(past):
            cause = surprises(Lags(cells.lay(past).table[some]))
            strength = np.abs([np.vdot(target, np.roll(cause, n, axis=1)) for n in delays])
            best = np.argsort(-strength, kind="stable")[:KEPT_DELAYS]
            found.append((-strength.max(), name, tuple(delays[i] for i in best)))
    return tuple(
        Driver(name, cells.lay(_standardised(columns[name], cells.known)), best)
        for _, name, best in sorted(found)[:most]
    )


def _standardised(column: np.ndarray, known: int) -> np.ndarray:
    values = column.astype(np.float32)
    return (values - np.nanmean(values[:known])) / np.nanstd(values[:known])
