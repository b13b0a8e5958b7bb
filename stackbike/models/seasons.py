"""Season lengths: the calendar's, and any other that the history plainly repeats."""

import numpy as np
import pandas as pd

from stackbike.features.cache import shared
from stackbike.models.problem import Problem

MOST_SERIES, MOST_STEPS, MOST_CELLS = 48, 4000, 40_000  # of the sample that is searched
LONGEST, LEAST_CYCLES, MOST_FOUND = 400, 3, 2
SHORTLIST = 6
HALF_MONTHS = 24  # in a year. With no more steps than this, each has a season of its own
LONG_SERIES = 0.75  # the quantile of length from which series are sampled
LEAST_WINDOW = 8  # steps behind a trend: a shorter mean would follow the noise
FALSE_FINDS = 1e-3  # the chance that noise passes at any length
LEAST_SHARE = 0.1  # of the variation around the trend: a weaker season is not worth its lags
WANDER = 2.4  # times chance's share: at three cycles, a season must then explain nine tenths
MOST_WITNESSES = 6  # however many series agree, since they share their luck
TAIL = 0.01  # clipped at each end, so that two spikes are not taken for a cycle


@shared
def season_lengths(problem: Problem) -> tuple[int, ...]:
    """In steps, shortest first. The calendar's are listed even if the history is shorter."""
    frequency, table = problem.timeline.frequency, _sample(problem)
    lengths, longest = list(frequency.seasons), min(LONGEST, len(table) // LEAST_CYCLES)
    known = [length for length in lengths if length <= len(table) / 2]
    if frequency.dated and frequency.periods_per_year > HALF_MONTHS:
        # A year of weeks or days stays in, or it would take a fortnight's cycle out with it.
        longest = min(longest, lengths[-1] // LEAST_CYCLES)
        known = [length for length in known if length < lengths[-1]]
    for length in known:
        table = table - _phase_means(_around_trend(table, length), length)
    for _ in range(MOST_FOUND):
        untried = [n for n in range(2, longest + 1) if all(other % n for other in known)]
        if not (length := _best_length(table, untried)):
            break
        known.append(length)
        table = table - _phase_means(_around_trend(table, length), length)
    return tuple(sorted({*lengths, *known}))


def _sample(problem: Problem) -> np.ndarray:
    """The last steps of some of the longest series, by series. Gaps are bridged."""
    timeline, past = problem.timeline, problem.split.past
    series = timeline.series[past]
    count = np.bincount(series)
    steps = int(min(MOST_STEPS, np.quantile(count[count > 0], LONG_SERIES, method="higher")))
    long = np.flatnonzero(count >= steps)
    chosen = long[:: -(-len(long) // min(MOST_SERIES, MOST_CELLS // steps))]
    rows = np.flatnonzero(np.isin(series, chosen))
    values = pd.Series(problem.link(problem.demand[rows]))
    cells = values.groupby([series[rows], timeline.step[past[rows]]]).mean()
    owns = [cells[each] for each in chosen]
    steps = min(steps, *(int(np.ptp(own.index)) + 1 for own in owns))
    return np.column_stack(
        [np.interp(own.index[-1] - np.arange(steps)[::-1], own.index, own) for own in owns]
    )


def _best_length(table: np.ndarray, lengths: list[int]) -> int:
    """The length with the strongest season, or 0 if chance could explain each."""
    from scipy.special import fdtrc

    if not lengths:
        return 0
    line = np.vander(np.linspace(-1, 1, len(table)), 2)
    flat = table - line @ np.linalg.lstsq(line, table)[0]
    varying = flat.std(axis=0) > 1e-6 * np.abs(table).mean(axis=0)
    if not varying.any():
        return 0
    table, flat = table[:, varying], flat[:, varying]
    fresh = _standardised(_clipped(_whitened(flat, flat)))
    # By the share beyond chance, in units of chance's spread.
    lengths = sorted(lengths, key=lambda n: ((n - 1) / len(table) - _share(fresh, n)) / np.sqrt(n))
    passed = {}
    for length in lengths[:SHORTLIST]:
        around = _clipped(_around_trend(table, length))
        left = around - _phase_means(around, length)
        share = _share(_standardised(_whitened(around, left)), length)
        used, spare = length - 1, len(table) - length - len(table) / length
        ratio = share / used / max((1 - share) / spare, 1e-12)
        witnesses = _witnesses(left)
        significant = fdtrc(used * witnesses, spare * witnesses, ratio) < FALSE_FINDS / len(lengths)
        # A smooth wander can put all that chance explains into one wave, so chance counts more.
        explained = _share(_standardised(around), length) - WANDER * length / len(table)
        if significant and explained > LEAST_SHARE:
            passed[length] = share - used / spare * (1 - share)
    # A multiple of the true length explains as much, so the shortest of the best is taken.
    best = max(passed.values(), default=0)
    near = [length for length, share in passed.items() if share >= best - LEAST_SHARE / 2]
    whole = [length for length in near if all(length % n for n in near if n < length)]
    return max(whole, key=passed.__getitem__, default=0)


def _around_trend(table: np.ndarray, length: int) -> np.ndarray:
    """Less a mean over whole cycles. The ends, which have none, go on in a straight line."""
    window = length * min(-(-LEAST_WINDOW // length), len(table) // length)
    trend = pd.DataFrame(table).rolling(window).mean().to_numpy()[window - 1 :]
    ends = ((window // 2, (window - 1) // 2), (0, 0))
    around = table - np.pad(trend, ends, "reflect", reflect_type="odd")
    return around - around.mean(axis=0)


def _clipped(table: np.ndarray) -> np.ndarray:
    return table.clip(*np.quantile(table, [TAIL, 1 - TAIL], axis=0))


def _whitened(table: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Take out the noise's memory of its last step, which makes a random walk look like waves."""
    memory = (noise[1:] * noise[:-1]).sum(axis=0) / ((noise**2).sum(axis=0) + 1e-12)
    return table[1:] - memory * table[:-1]


def _standardised(table: np.ndarray) -> np.ndarray:
    return (table - table.mean(axis=0)) / np.sqrt(table.var(axis=0) + 1e-12)


def _phase_totals(table: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Phases by series, and a column of how many steps each phase has."""
    cycles, rest = divmod(len(table), length)
    totals = table[: cycles * length].reshape(cycles, length, table.shape[1]).sum(axis=0)
    totals[:rest] += table[cycles * length :]
    return totals, cycles + (np.arange(length)[:, None] < rest)


def _phase_means(table: np.ndarray, length: int) -> np.ndarray:
    totals, count = _phase_totals(table, length)
    return (totals / count)[np.arange(len(table)) % length]


def _share(standardised: np.ndarray, length: int) -> float:
    """Of a series' variance that a season of this length explains, on average."""
    totals, count = _phase_totals(standardised, length)
    return float((totals**2 / count).sum() / standardised.size)


def _witnesses(noise: np.ndarray) -> float:
    """How many independent series these are worth."""
    unit = noise / (np.linalg.norm(noise, axis=0) + 1e-12)
    count = noise.shape[1]
    return min(MOST_WITNESSES, count**2 / max(count, float(((unit.T @ unit) ** 2).sum())))
