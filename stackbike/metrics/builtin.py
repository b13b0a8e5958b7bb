"""The metrics that stackbike knows by name."""

from typing import TYPE_CHECKING

import numpy as np

from stackbike.metrics.history import History
from stackbike.metrics.metric import REGISTRY, TINY, AbsoluteMetric, Metric, Scaling

if TYPE_CHECKING:
    from stackbike.task.settings import Settings

METRICS = REGISTRY  # import it from here, so that the classes below have filled it
RUSH_HOURS = (7, 8, 9, 16, 17, 18)
LEAST_VARIANCE = 0.1  # of a count, so that rows forecast at zero do not take all the weight


def _inverse(size: np.ndarray) -> np.ndarray:
    return np.divide(1.0, size, out=np.zeros_like(size, dtype=float), where=size > TINY)


class RMSE(Metric):
    name, label = "rmse", "RMSE"

    def finish(self, mean_loss: np.ndarray) -> np.ndarray:
        return np.sqrt(mean_loss)


class RMSLE(RMSE):
    name, label = "rmsle", "RMSLE"
    allows_negative, point = False, "geometric mean"

    def to_scale(self, raw: np.ndarray) -> np.ndarray:
        return np.log1p(raw)

    def from_scale(self, scaled: np.ndarray) -> np.ndarray:
        return np.expm1(scaled)

    def unit(self, scaled: np.ndarray) -> np.ndarray:
        return np.ones_like(scaled)

    def point_of_count(self, rate: np.ndarray) -> np.ndarray:
        # The mean of a count's log1p lies below the log1p of its mean.
        return np.log1p(rate) - rate / (2 * (1 + rate) ** 2)


class WeightedRMSLE(RMSLE):
    name, label = "weighted_rmsle", "weighted RMSLE"

    def time_weights(self, time: np.ndarray, settings: "Settings") -> np.ndarray:
        hour = time.astype("datetime64[h]").astype(np.int64) % 24
        return np.where(np.isin(hour, settings.peak_hours or RUSH_HOURS), settings.peak_weight, 1.0)


class MAE(AbsoluteMetric):
    name, label = "mae", "MAE"


class Pinball(AbsoluteMetric):
    """Members and weights are chosen for the median, and the other quantiles laid around it."""

    name, label = "pinball", "pinball loss of the median"

    def finish(self, mean_loss: np.ndarray) -> np.ndarray:
        return mean_loss / 2


class MAPE(AbsoluteMetric):
    """Rows whose actual value is zero are skipped."""

    name, label = "mape", "MAPE"

    def emphasis(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return _inverse(np.abs(actual))

    def divisors(self, actual: np.ndarray) -> np.ndarray:
        return np.abs(actual) > TINY


class SMAPE(AbsoluteMetric):
    name, label = "smape", "SMAPE"

    def emphasis(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return 2 * _inverse(np.abs(actual) + np.abs(forecast))

    def finish(self, mean_loss: np.ndarray) -> np.ndarray:
        return 100 * mean_loss


class WAPE(AbsoluteMetric):
    name, label = "wape", "WAPE"

    def divisors(self, actual: np.ndarray) -> np.ndarray:
        return np.abs(actual)


class MASE(AbsoluteMetric):
    name, label = "mase", "MASE"

    def series_weights(self, history: History) -> np.ndarray:
        return _inverse(history.naive_error(history.season, power=1))


class RMSSE(RMSE):
    """As in the M5 competition: the mean of the series' own scores."""

    name, label = "rmsse", "RMSSE"

    def series_weights(self, history: History) -> np.ndarray:
        return _inverse(history.since_first_sale().naive_error(1, power=2))

    def score(
        self,
        actual: np.ndarray,
        forecast: np.ndarray,
        weights: np.ndarray,
        scaling: Scaling | None = None,
    ) -> float:
        series = scaling.series if scaling else np.zeros(len(actual), int)
        totals, divisors = (
            np.column_stack([np.bincount(series, column) for column in terms.T])
            for terms in self.terms(actual, forecast, weights, scaling)
        )
        shares = divisors / np.maximum(np.bincount(series), 1)[:, None]
        scores = np.sqrt(totals * _inverse(divisors))
        return float(((shares * scores).sum(axis=0) * _inverse(shares.sum(axis=0))).mean())


class RMSPE(RMSE):
    """Rows whose actual value is zero are skipped."""

    name, label = "rmspe", "RMSPE"

    def emphasis(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return _inverse(np.abs(actual)) ** 2

    def divisors(self, actual: np.ndarray) -> np.ndarray:
        return np.abs(actual) > TINY


class PoissonDeviance(Metric):
    name, label = "poisson", "Poisson deviance"
    allows_negative = False

    def emphasis(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return 1 / (np.maximum(forecast, 0) + LEAST_VARIANCE)

    def losses(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        forecast = np.maximum(forecast, TINY)
        return 2 * (actual * np.log(np.maximum(actual, TINY) / forecast) - actual + forecast)
