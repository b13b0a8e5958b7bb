"""Feasts that fall in one month or quarter this year, and in another the next."""

import numpy as np

from stackbike.models.structural.estimators import TINY
from stackbike.models.structural.evidence import across, alone
from stackbike.models.structural.feasts import Feast, days_from

# Days from a feast over which it may act: itself, the week or month before, and the weeks after.
SPANS = ((0, 0), (-7, 0), (-29, -1), (0, 6), (-7, 14))
LEAST_SWAY = 8  # days: a feast that moves less is part of the yearly season
LEAST_CONTRAST = 0.2  # between years, as a sum of squared shares of a feast
LEAST_SPARE = 4  # periods, beyond those that the season uses up
SERIES_WORTH = 0.25  # witnesses, since series share their luck


def feast_month_effects(
    table: np.ndarray,
    seen: np.ndarray,
    feasts: list[Feast],
    days: np.ndarray,
    period: np.ndarray,
    year: int,
) -> np.ndarray:
    """For `table`, which is periods by series. `period` is the row of it for each of `days`."""
    phase = np.eye(year)[np.arange(len(table)) % year]
    count = phase.T @ seen
    spare = seen.sum(axis=0) - np.count_nonzero(count, axis=0) - 1

    def off_season(values: np.ndarray) -> np.ndarray:
        return seen * (values - phase @ (phase.T @ (seen * values) / np.maximum(count, 1)))

    def fit(left: np.ndarray, share: np.ndarray) -> tuple[float, np.ndarray]:
        moved = off_season(share)
        contrast = (moved**2).sum(axis=0)
        usable = (contrast > LEAST_CONTRAST) & (spare >= LEAST_SPARE)
        slope = usable * (moved * left).sum(axis=0) / (contrast + TINY)
        noise = ((left - moved * slope) ** 2).sum(axis=0) / np.maximum(spare, 1) + TINY
        precision = usable * contrast / noise
        say = usable * contrast / (noise + np.median(noise))
        say /= say.sum() + TINY
        # The series' mean is judged as one series, since they share their luck.
        common, common_moved = left @ say, moved @ say
        shared = say @ slope
        common_noise = ((common - shared * common_moved) ** 2).sum() / max(spare.max(), 1)
        shared *= alone(shared**2 * (common_moved**2).sum() / (common_noise + TINY))
        score = (slope - shared) ** 2 * precision
        keep = np.maximum(alone(score), across(score, usable, 0, SERIES_WORTH))
        kept = shared + keep * (slope - shared)
        return float((precision * kept * (2 * slope - kept)).sum()), share * kept

    total = np.zeros(table.shape)
    for feast in feasts:
        if feast.sway >= LEAST_SWAY:
            left, offset = off_season(table - total), days_from(days, feast.days)
            shares = (_shares(offset, span, period, len(table)) for span in SPANS)
            gain, effect = max((fit(left, share) for share in shares), key=lambda each: each[0])
            total += effect * (gain > 0)
    return total


def _shares(offset: np.ndarray, span: tuple[int, int], period: np.ndarray, size: int) -> np.ndarray:
    """How much of the span around a feast each period holds, as a column."""
    inside = (offset >= span[0]) & (offset <= span[1]) & (period >= 0) & (period < size)
    return np.bincount(period[inside], minlength=size)[:, None] / (span[1] - span[0] + 1)
