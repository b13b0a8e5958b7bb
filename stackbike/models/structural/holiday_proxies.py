"""Covariates that follow the holidays already, as a load forecast or bookings do."""

import pandas as pd

from stackbike.features.cache import shared
from stackbike.features.covariates import MOST_CODES
from stackbike.features.split import Split

FOLLOWING = 0.2  # a correlation with the days off that weather does not reach by chance
LEAST_SHARE = 0.5  # of its usual move on days off, which it must make on a weekday holiday too


@shared
def covariates_show_holidays(split: Split) -> bool:
    timeline, rows = split.timeline, split.past[split.sample]
    table = pd.DataFrame({name: values[rows] for name, values in timeline.numbers.items()})
    measured, off = table.loc[:, table.nunique() > MOST_CODES], timeline.off[rows]
    if measured.empty or off.all() or not off.any():
        return False
    moves = measured - measured[~off].mean()
    on_holidays = moves[off & ~timeline.weekend[rows]].mean() / moves[off].mean()
    follows = measured.corrwith(pd.Series(off)).abs() > FOLLOWING
    return bool((follows & (on_holidays > LEAST_SHARE)).any())
