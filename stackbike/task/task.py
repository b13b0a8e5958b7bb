"""A loaded task: clean rows in a fixed order, whatever the files looked like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.labelling import Labelling
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Metric
from stackbike.task.frequency import Frequency
from stackbike.task.holidays import countries_of
from stackbike.task.keys import series_names
from stackbike.task.settings import Settings


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows without their targets, sorted by time, then series, then content."""

    time: np.ndarray  # datetime64[s], on the local wall clock
    series: np.ndarray  # positions in Task.static
    covariates: pd.DataFrame  # float64 or str, NaN where missing; compact in a large panel
    holiday: np.ndarray  # whether the file's own flag marks this row
    past: np.ndarray | None = None  # of train rows: float32, a column for each past covariate
    weight: np.ndarray | None = None  # from the `weight` column; NaN where a test row has none

    @classmethod
    def bare(cls, time: np.ndarray, series: np.ndarray) -> "Rows":
        """Rows without covariates or holidays."""
        return cls(time, series, pd.DataFrame(index=range(len(time))), np.zeros(len(time), bool))

    def __len__(self) -> int:
        return len(self.time)

    @property
    def day(self) -> np.ndarray:
        """Days since 1970-01-01."""
        return self.time.astype("datetime64[D]").astype(np.int64)


@dataclass(frozen=True, eq=False)
class Known:
    """Rows of the test file that the train file answers."""

    rows: Rows
    values: np.ndarray  # rows by targets


@dataclass(frozen=True, eq=False)
class Levels:
    """The quantiles that a submission holds."""

    asked: np.ndarray  # the level for each cell of Layout.order
    plain_ids: pd.DataFrame  # for each line, its ids without a level

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.unique(self.asked)


@dataclass(frozen=True, eq=False)
class Layout:
    """The shape of a submission."""

    header: tuple[str, ...]  # to the letter
    ids: pd.DataFrame  # the columns that are not predictions, as text, in the file's order
    target_columns: tuple[str, ...]  # the header's name for each target, or for each step if wide
    order: np.ndarray  # each line's position in Task.test, then `known`; lines by steps if wide
    from_sample: bool = False  # whether the header and ids are a sample submission's
    known: Known | None = None
    levels: Levels | None = None
    unproved: str = ""  # why `order` is no more than a guess, if it is
    labelling: Labelling | None = None  # how the train file writes its periods

    def require_proof(self) -> None:
        if self.unproved:
            raise StackbikeError(self.unproved)


@dataclass(frozen=True, eq=False)
class Task:
    settings: Settings
    train: Rows
    outcomes: pd.DataFrame  # float64 targets, then parts, for the train rows; nothing is missing
    test: Rows  # the rows to predict: a file's, or the horizon's
    layout: Layout
    # A row a series: the train file's, sorted, then any new ones. Its keys are text, and its
    # attributes, which follow them, are float64 or text.
    static: pd.DataFrame
    frequency: Frequency
    notes: tuple[str, ...] = ()  # what loading left out, filled in or assumed
    own_metric: Metric | None = None
    group_count: int = 1  # how many groups of series are fitted apart

    @property
    def metric(self) -> Metric:
        return self.own_metric or METRICS[self.settings.metric]

    @cached_property
    def series_names(self) -> tuple[str, ...]:
        return series_names(self.series_keys)

    @property
    def series_keys(self) -> pd.DataFrame:
        return self.static.drop(columns=list(self.settings.static))

    @cached_property
    def countries(self) -> tuple[str | None, ...]:
        """Each series' holiday calendar."""
        return countries_of(self.static, self.settings)

    @property
    def step(self) -> np.timedelta64:
        return np.timedelta64(self.frequency.seconds, "s")

    @cached_property
    def train_periods(self) -> np.ndarray:
        return self.frequency.periods(self.train.time)

    @cached_property
    def test_periods(self) -> np.ndarray:
        return self.frequency.periods(self.test.time)

    @property
    def targets(self) -> np.ndarray:
        """One row for each train row, one column for each target."""
        return self.outcomes[list(self.settings.targets)].to_numpy()

    @cached_property
    def floor(self) -> float:
        """The least that a prediction may be: zero, unless the history goes below it."""
        return 0.0 if self.outcomes.to_numpy().min() >= 0 else -np.inf

    def to_raw(self, scaled: np.ndarray) -> np.ndarray:
        """Predictions in the target's own units, from the metric's scale."""
        return np.maximum(self.metric.from_scale(scaled), self.floor)

    def row_weights(self, rows: Rows) -> np.ndarray:
        """They average about 1, so that a model's penalties mean the same in every task."""
        weights = self.metric.time_weights(rows.time, self.settings)
        if rows.weight is None or self.train.weight is None:
            return weights
        return weights * np.nan_to_num(rows.weight / np.nanmean(self.train.weight), nan=1.0)
