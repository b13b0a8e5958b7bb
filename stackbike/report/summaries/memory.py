"""What a series' past says of its future: autocorrelation, stationarity and Granger tests."""

from itertools import permutations

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.adfvalues import mackinnonp
from statsmodels.tsa.stattools import pacf
from statsmodels.tsa.tsatools import lagmat

from stackbike.report.summaries.history import TargetHistory
from stackbike.task.frequency import Frequency

LEAST_VALUES, MOST_VALUES = 30, 20_000
USUAL_LAGS, MOST_LAGS, MOST_PARTIAL_LAGS = 60, 700, 50
LEAST_PAIRS = 10
GRANGER_LAGS = 3


def has_memory(values: pd.Series) -> bool:
    return values.count() >= LEAST_VALUES and values.nunique() > 2


def noise_level(values: pd.Series) -> float:
    """Independent values give a correlation within this, 95 times in 100."""
    return 1.96 / np.sqrt(values.count())


def autocorrelation(grid: pd.Series, step: Frequency) -> pd.Series:
    """By lag in time, from the pairs that exist: past the longest season that they span."""
    reach = [length + length // 10 + 1 for length in step.seasons if length <= MOST_LAGS]
    spanned = [lag for lag in reach if lag < len(grid) - LEAST_PAIRS]
    lags = max([min(USUAL_LAGS, len(grid) // 3), *spanned])
    recent, reached = grid.iloc[-MOST_VALUES:], range(1, lags + 1)
    with np.errstate(invalid="ignore", divide="ignore"):  # one side of the pairs may not vary
        by_lag = [recent.corr(recent.shift(lag), min_periods=LEAST_PAIRS) for lag in reached]
    return pd.Series(by_lag, reached, dtype=float).dropna()


def partial_autocorrelation(values: pd.Series) -> pd.Series:
    """Of the latest values, with their gaps closed up."""
    recent = values.dropna()[-MOST_VALUES:]
    return pd.Series(pacf(recent, min(MOST_PARTIAL_LAGS, len(recent) // 4), method="ldb"))[1:]


def dickey_fuller(values: pd.Series) -> tuple[float, float]:
    """The augmented test's statistic and p-value, with Schwert's rule for the number of lags."""
    recent = values.dropna()[-MOST_VALUES:]
    lags = min(int(12 * (len(recent) / 100) ** 0.25), len(recent) // 4)
    # `adfuller` has no form of result that statsmodels 0.14 and later versions share.
    earlier, change = lagmat(np.diff(recent), lags, trim="both", original="sep")
    design = np.column_stack([recent.iloc[lags:-1], np.ones(len(change)), earlier])
    statistic = OLS(change, design).fit().tvalues[0]
    return statistic, mackinnonp(statistic)


def granger_tests(history: TargetHistory, count: int) -> pd.DataFrame:
    """For pairs of busy series: the share of one's unexplained variance that the other explains.

    Each series first loses its seasonal means, or a shared rush hour would link them all.
    """
    surprises, seasons = {}, [c for c in history.cycles if c != "month"] or history.cycles
    for series in history.busiest(count):
        own = history.rows[history.rows["series"] == series]
        usual = own.groupby(["series", *seasons], observed=True)["value"].transform("mean")
        surprise = (own["value"] - usual).groupby(own["time"]).mean()[-MOST_VALUES:]
        if has_memory(surprise):
            surprises[series] = history.calendar.on_grid(surprise)
    pasts = {
        series: pd.concat([values.shift(lag + 1) for lag in range(GRANGER_LAGS)], axis=1)
        for series, values in surprises.items()
    }
    tests = []
    for leader, follower in permutations(surprises, 2):
        parts = [surprises[follower], pasts[follower], pasts[leader]]
        table = pd.concat(parts, axis=1, join="inner").dropna().to_numpy()
        design = np.column_stack([np.ones(len(table)), table[:, 1:]])
        if len(table) >= LEAST_VALUES and np.linalg.matrix_rank(design) == design.shape[1]:
            alone, helped = (OLS(table[:, 0], x).fit() for x in (design[:, :-GRANGER_LAGS], design))
            names = history.series_labels[[leader, follower]]
            tests.append((*names, 1 - helped.ssr / alone.ssr, helped.compare_f_test(alone)[1]))
    return pd.DataFrame(tests, columns=["leader", "follower", "gain", "p"])
