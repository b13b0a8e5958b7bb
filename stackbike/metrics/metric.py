"""What a metric owns. A new one is a subclass with a name, which registers itself."""

from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from stackbike.metrics.history import History

if TYPE_CHECKING:
    from stackbike.task.settings import Settings

TINY = 1e-6
MOST_EMPHASIS = 10  # times that of a row which turns out as expected
SMALL_ERROR = 0.1  # of the mean error: smaller ones count as squared, or they would take all weight

REGISTRY: dict[str, "Metric"] = {}


class Scaling(NamedTuple):
    """For each scored row, its series and that series' weight from `Metric.series_weights`."""

    series: np.ndarray
    factor: np.ndarray  # rows by targets


class Metric:
    """By default, the mean of squared errors. Arrays are rows by targets, in the metric's scale."""

    name: ClassVar[str]
    label: ClassVar[str]
    allows_negative: ClassVar[bool] = True
    training_loss: ClassVar[Literal["squared", "absolute"]] = "squared"
    point: ClassVar[Literal["mean", "median", "geometric mean"]] = "mean"

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            REGISTRY[cls.name] = cls()

    # The scale in which models answer and the blend adds up

    def to_scale(self, raw: np.ndarray) -> np.ndarray:
        return raw

    def from_scale(self, scaled: np.ndarray) -> np.ndarray:
        return scaled

    def unit(self, scaled: np.ndarray) -> np.ndarray:
        """How far a value moves when demand grows by a given share."""
        return 1 + scaled

    # The score

    def time_weights(self, time: np.ndarray, settings: "Settings") -> np.ndarray:
        return np.ones(len(time))

    @property
    def weighs_series(self) -> bool:
        return type(self).series_weights is not Metric.series_weights

    @property
    def is_plain(self) -> bool:
        """Whether the actual values and the forecasts are all that it needs."""
        return type(self).time_weights is Metric.time_weights and not self.weighs_series

    def emphasis(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        """The weight that turns the training loss into this metric's."""
        return np.ones_like(actual, dtype=float)

    def training_weights(self, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """The emphasis, capped: under a percentage error, one value near zero could rule."""
        usual = self.emphasis(expected, expected)
        return np.minimum(self.emphasis(actual, expected), MOST_EMPHASIS * usual)

    def penalty(self, error: np.ndarray) -> np.ndarray:
        """The training loss of an error."""
        return error**2

    def losses(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        return self.emphasis(actual, forecast) * self.penalty(actual - forecast)

    def divisors(self, actual: np.ndarray) -> np.ndarray:
        """What each row adds to the total that the losses are divided by."""
        return np.ones_like(actual, dtype=float)

    def finish(self, mean_loss: np.ndarray) -> np.ndarray:
        return mean_loss

    def series_weights(self, history: History) -> np.ndarray:
        """What each series' losses are multiplied by. A series at 0 is left out of the score."""
        return np.ones(history.series_count)

    def score(
        self,
        actual: np.ndarray,
        forecast: np.ndarray,
        weights: np.ndarray,
        scaling: Scaling | None = None,
    ) -> float:
        """Several targets give the mean of their scores."""
        total, divisor = (x.sum(axis=0) for x in self.terms(actual, forecast, weights, scaling))
        return float(self.finish(total / np.maximum(divisor, TINY)).mean())

    def terms(
        self, actual: np.ndarray, forecast: np.ndarray, weights: np.ndarray, scaling: Scaling | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each row adds to the total loss, and to its divisor."""
        factor = scaling.factor if scaling else np.ones(1)
        losses, divisors = self.losses(actual, forecast), self.divisors(actual)
        return weights * factor * losses, weights * (factor > 0) * divisors

    # The best point

    @property
    def is_least_squares(self) -> bool:
        return self.training_loss == "squared" and type(self).emphasis is Metric.emphasis

    def as_least_squares(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        """Weights under which squared errors have the metric's slope, near this forecast."""
        return self.emphasis(actual, forecast)

    def point_of_count(self, rate: np.ndarray) -> np.ndarray:
        """The forecast for a Poisson count."""
        return rate

    def point_of_quantiles(self, quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The forecast for a distribution, whose levels run along the last axis."""
        return np.average(quantiles, axis=-1, weights=np.gradient(levels))


class AbsoluteMetric(Metric):
    """The mean of absolute errors."""

    training_loss = "absolute"
    point = "median"

    def penalty(self, error: np.ndarray) -> np.ndarray:
        return np.abs(error)

    def as_least_squares(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        error = np.abs(actual - forecast)
        least = SMALL_ERROR * error.mean() + TINY**2
        return self.emphasis(actual, forecast) / np.maximum(error, least)

    def point_of_quantiles(self, quantiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
        return quantiles[..., np.abs(levels - 0.5).argmin()]
