"""What each occasion does to each series, as far as the history shows it again and again."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.sparse import csr_array

from stackbike.models.structural.estimators import TINY
from stackbike.models.structural.evidence import across, alone, bar, together
from stackbike.models.structural.occasions import NONE, Occasions

PASSES = 2  # in the second, each kind of occasion sees the history without the others' peaks
BETTER = 1.05  # times the likeliest reading's gain, for another to replace it
NEIGHBOURS = 7  # occasions in a row, which vouch for each other
PRIOR_REPEATS = 10  # that a series' overall noise counts for, beside that between repeats
MOST_TAIL = 2  # times the ordinary variance: storms count as noise, but other peaks must not
LEAST_NOISE = 0.1  # of the average variance, so that no quiet series speaks for all


class _Variation:
    """The ordinary departures in a table of periods by series."""

    def __init__(self, table: np.ndarray, seen: np.ndarray) -> None:
        # From the mean absolute value, which a few peaks cannot inflate.
        self.variance = np.pi / 2 * (np.abs(table).sum(0) / np.maximum(seen.sum(0), 1)) ** 2 + TINY
        capped = np.clip(table / np.sqrt(self.variance), -2, 2)
        memory = (capped[1:] * capped[:-1]).sum(0) / ((capped**2).sum(0) + TINY)
        self.period_worth = (1 - memory**2) / (1 + memory**2)


class Recurrence:
    """`table` has the departures from a local level, as periods by series, and 0 where unseen."""

    def __init__(self, table: np.ndarray, seen: np.ndarray, steady: np.ndarray) -> None:
        self.table, self.seen, self.noise = table, seen, _Variation(table, seen)
        self.steady = steady  # the series that sell often enough to show peaks of their own
        variance = self.noise.variance
        self.say = seen / (variance + LEAST_NOISE * variance.mean()).astype(np.float32)
        self.say /= self.say.sum(axis=1, keepdims=True) + TINY
        self.any_seen = seen.max(axis=1, keepdims=True)
        self.shared_noise = _Variation(self.shared(table), self.any_seen)
        # Series that share their luck are worth fewer witnesses than their number.
        alike = self.shared_noise.variance[0] / (self.say @ variance)[self.any_seen[:, 0]].mean()
        self.series_worth = min(1, 1 / (alike**2 * table.shape[1] + TINY))

    def shared(self, table: np.ndarray, periods: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.einsum("ps,ps->p", table, self.say[periods])[:, None]

    def effects(self, kinds: list[list[Occasions]]) -> np.ndarray:
        """The sum over all kinds of occasion, for every period, seen or not."""
        total = np.zeros_like(self.table)
        found: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        for _ in range(PASSES):
            for number, readings in enumerate(kinds):
                if number in found:
                    _add(total, *found.pop(number), sign=-1)
                fits = [self._fit(total, reading) for reading in readings]
                gains = [gain / (BETTER if rank else 1) for rank, (gain, _) in enumerate(fits)]
                best = int(np.argmax(gains))
                if gains[best] > 0:
                    found[number] = readings[best].labels, fits[best][1]
                    _add(total, *found[number], sign=1)
            if not found:
                break
        return total

    def _fit(self, others: np.ndarray, occasions: Occasions) -> tuple[float, np.ndarray]:
        """The effects as occasions by series, and how much of the history they explain."""
        labels = occasions.labels
        periods = np.flatnonzero((labels != NONE) & self.any_seen[:, 0])
        size = max(labels.max(), 0) + 1
        by_label = csr_array(
            (np.ones(len(periods), np.float32), (labels[periods], np.arange(len(periods)))),
            shape=(size, len(periods)),
        )
        least = np.full((size, 1), 2)
        least[labels[occasions.named & (labels != NONE)]] = 1
        if not (by_label.sum(axis=1)[:, None] >= least).any():
            return 0, np.empty(0)
        seen = self.seen[periods]
        table = (self.table[periods] - others[periods]) * seen

        own = _Means(by_label, table, seen, least, self.noise)
        effect = np.zeros_like(own.mean)
        if table.shape[1] > 1:
            means = self.shared(table, periods)
            shared = _Means(by_label, means, self.any_seen[periods], least, self.shared_noise)
            effect = self._scaled(shared.kept(shared.mean, 1), own)
        effect = effect + self.steady * own.kept(own.mean - effect, self.series_worth)
        gain = own.count * effect * (2 * own.mean - effect) / self.noise.variance
        return float(gain.sum()), effect.astype(np.float32)

    def _scaled(self, shared: np.ndarray, own: "_Means") -> np.ndarray:
        """Some series feel the shared peaks more than others, and some not at all."""
        weight = own.count * shared / own.variance
        precision = (weight * shared).sum(axis=0)
        extra = (weight * (own.mean - shared)).sum(axis=0) / (precision + TINY)
        score = extra**2 * precision
        keep = np.maximum(alone(score), across(score, precision > 0, 0, self.series_worth))
        return shared * (1 + keep * extra)


class _Means:
    """By occasion and series, with their errors."""

    def __init__(
        self,
        by_label: csr_array,
        table: np.ndarray,
        seen: np.ndarray,
        least: np.ndarray,
        noise: _Variation,
    ) -> None:
        self.count = count = by_label @ seen.astype(np.float32)
        self.enough, self.period_worth = count >= least, noise.period_worth
        self.mean = by_label @ table / np.maximum(count, 1)
        scatter = np.maximum(by_label @ table**2 - count * self.mean**2, 0)
        repeats = np.maximum(count - 1, 0).sum(axis=0)
        pooled = (scatter.sum(0) + PRIOR_REPEATS * noise.variance) / (repeats + PRIOR_REPEATS)
        self.variance = np.minimum(MOST_TAIL * noise.variance, pooled)
        # An occasion whose years disagree is noisier: one storm on a date is no custom.
        spread = np.maximum(self.variance, (self.variance + scatter) / np.maximum(count, 1))
        self.error = spread / np.maximum(count, 1)

    def kept(self, estimate: np.ndarray, series_worth: float) -> np.ndarray:
        """On its own evidence, or on that of its neighbours, its series or its occasion."""
        score = self.enough * estimate**2 / self.error
        nearby = uniform_filter1d(np.minimum(score, bar(1)), NEIGHBOURS, axis=0, mode="constant")
        keep = np.maximum(alone(score), together(nearby, NEIGHBOURS * self.period_worth))
        keep = np.maximum(keep, across(score, self.enough, 0, self.period_worth))
        keep = np.maximum(keep, across(score, self.enough, 1, series_worth))
        return self.enough * keep * estimate


def _add(total: np.ndarray, labels: np.ndarray, effect: np.ndarray, sign: int) -> None:
    total[labels != NONE] += sign * effect[labels[labels != NONE]]
