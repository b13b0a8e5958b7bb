"""Means of a covariate around each row: rain an hour ago still keeps people in."""

import numpy as np
import pandas as pd

from stackbike.features.cache import shared
from stackbike.features.timeline import Timeline
from stackbike.task.frequency import DAY, HOUR

SERIES_GAP = 4000 * DAY  # wider than any window


@shared
def window_means(timeline: Timeline, name: str) -> dict[str, np.ndarray]:
    # The series are laid end to end, so that one window by time serves them all.
    stride = (np.ptp(timeline.seconds) // DAY + 1) * DAY + SERIES_GAP
    chained = timeline.seconds + timeline.series.astype(np.int64) * stride
    order = np.argsort(chained, kind="stable")
    values = pd.Series(timeline.numbers[name][order], chained[order].astype("datetime64[s]"))
    unit = pd.Timedelta(seconds=max(HOUR, timeline.frequency.seconds))
    means = {"last 3": values.rolling(3 * unit).mean()}
    if timeline.frequency.subdaily:
        means["last 12"] = values.rolling(12 * unit).mean()
        if timeline.settings.past_only:
            means["last 24 hours"] = values.rolling("24h").mean()
        else:
            means["around"] = values.rolling(5 * unit, center=True).mean()
            means["day"] = values.groupby(chained[order] // DAY).transform("mean")
    position = np.argsort(order)
    return {f"{name} ({span})": x.to_numpy(np.float32)[position] for span, x in means.items()}
