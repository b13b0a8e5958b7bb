"""A random forest on the scaled lags of all series."""

from stackbike.models.families.rf import cost, fit
from stackbike.models.lagged.forecaster import lag_family
from stackbike.models.lagged.regressor import Method

FAMILY = lag_family(Method(fit, "binned"), cost)
