"""A ridge regression on the scaled lags of all series."""

from stackbike.models.lagged.forecaster import lag_family
from stackbike.models.lagged.regressor import Method

FAMILY = lag_family(Method(None), cost=lambda params: 0.05)
