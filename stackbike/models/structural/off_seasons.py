"""Series that stop at the same time every year: ices in winter, a works holiday in August."""

import numpy as np

from stackbike.models.structural.estimators import TINY
from stackbike.models.structural.spells import LEAST_DAYS, Spells
from stackbike.task.frequency import YEAR_DAYS

YEARS = 3  # that have a say
LEAST_AGREEMENT = 0.6  # beyond chance, of each year's idle periods with the year before's
LEAST_DEVIATIONS = 2.7  # of that agreement from chance, where the runs alone prove nothing
LEAST_MISSED = 5  # sales that an off season must lose, if it is not to be a slow seller's gap
GRACE_DAYS = 45  # a season that is later than this in starting has been dropped


def off_seasons(
    spells: Spells, unplanned: np.ndarray, series: np.ndarray, period: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entries of `spells` in an off season. Then, for each future series and period: whether
    earlier years decide it, and whether they put it in an off season."""
    off = spells.idle & unplanned & (spells.days >= LEAST_DAYS)
    if not spells.frequency.dated or spells.frequency.periods_per_year < 2 or not off.any():
        return np.zeros(len(off), bool), np.zeros(len(series), bool), np.zeros(len(series), bool)
    seasonal = _repeats(spells, off)
    off &= seasonal[spells.series]
    seasonal &= ~_overdue(spells, off)
    votes = _votes(spells, off, series, period) * seasonal[series]
    return off, votes != 0, votes > 0


def _repeats(spells: Spells, off: np.ndarray) -> np.ndarray:
    """The series whose idle runs fall where they did a year before."""
    frequency, total = spells.frequency, spells.by_series
    earlier = spells.at(spells.series, spells.period - round(frequency.periods_per_year))
    paired = earlier >= 0
    both, either = (total(paired & x) for x in (off & off[earlier], off | off[earlier]))
    share = total(off) / (total(np.ones(len(off))) + TINY)
    chance = share / (2 - share)
    agreement = (both / (either + TINY) - chance) / (1 - chance + TINY)

    run = max(1, LEAST_DAYS / frequency.period_days)
    significant = agreement * np.sqrt(total(paired) / run) > LEAST_DEVIATIONS
    missed = run * total(spells.sold) / (total(~off) + TINY)
    plain = (total(spells.dormant) > 0) | (significant & (missed > LEAST_MISSED))
    return plain & (agreement > LEAST_AGREEMENT)


def _overdue(spells: Spells, off: np.ndarray) -> np.ndarray:
    """The series that are idle at their end, and should long have been back."""
    last = np.append(np.diff(spells.series) != 0, True)
    current = np.isin(spells.spell, spells.spell[last & off])
    late = np.zeros(len(off), bool)
    late[current] = _votes(spells, off, spells.series[current], spells.period[current]) < 0
    return spells.by_series(late) > max(1, GRACE_DAYS / spells.frequency.period_days)


def _years_before(spells: Spells, period: np.ndarray, years: np.ndarray) -> np.ndarray:
    if spells.frequency.periods_per_year != YEAR_DAYS:
        return period - np.round(years * spells.frequency.periods_per_year).astype(int)
    # The same date, since a season opens on the 1st in leap years too.
    date = period.astype("datetime64[D]")
    month = date.astype("datetime64[M]")
    return (month - 12 * years + (date - month)).astype(np.int64)


def _votes(spells: Spells, off: np.ndarray, series: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Above zero where earlier years were mostly off, below where on. The latest breaks a tie."""
    year, votes = spells.frequency.periods_per_year, np.zeros(len(series))
    latest = spells.period[spells.around(series, period)[0]]
    skipped = np.maximum(period - latest - 1, 0) // year
    for back in range(1, YEARS + 1):
        entry = spells.at(series, _years_before(spells, period, (skipped + back).astype(int)))
        votes += (entry >= 0) * np.where(off[entry], 1, -1) / (YEARS + back)
    return votes
