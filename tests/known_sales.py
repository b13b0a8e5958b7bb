"""Sales with a known mean, forecast by the baseline with its adjustments."""

import holidays
import numpy as np
import pandas as pd
from cities import fit_and_predict

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.structural.adjustments import adjust
from stackbike.task.loading import load_task

WEEKDAYS = np.array([0.9, 0.9, 1, 1, 1.1, 1.4, 0.8])
MONTHS = np.array([1.6, 0.8, 0.8, 0.9, 1, 1.3, 1.4, 0.6, 1, 1, 0.9, 1.1])


class Case:
    """Noisy sales around known means, with the last `steps` held out."""

    def __init__(
        self, folder, time, means, steps, noise=0.05, known=None, time_name="date", **flags
    ):
        means = means if isinstance(means, dict) else {"only": means}
        random = np.random.default_rng(7)
        rows = pd.concat(
            pd.DataFrame(
                {time_name: time, "item": item, "mean": mean} | (known or {}).get(item, {})
            )
            for item, mean in means.items()
        ).reset_index(drop=True)
        rows["sales"] = rows["mean"] * random.lognormal(0, noise, len(rows))
        later = rows[time_name] >= time[-steps]
        self.folder, self.rows = folder, rows[later].rename(columns={time_name: "date"})
        given = rows.drop(columns="mean")
        roles = {"time": time_name, "target": "sales", "series": ["item"], "metric": "rmsle"}
        Workspace(folder).init(given[~later], given[later].drop(columns="sales"), **roles | flags)
        self.task = load_task(folder)

    def forecast(self, **params):
        forecast = fit_and_predict(self.task, self.folder, **params)
        return self.rows.assign(forecast=forecast[self.task.layout.order])

    def adjustments(self, **params):
        return adjust(FitContext(self.task).test_problems(0)[0], params)


def miss(rows):
    return (rows["forecast"] - rows["mean"]).abs().sum() / rows["mean"].sum()


def peaks(rows):
    usual = rows.groupby("item")["mean"].transform("median")
    return rows[~(rows["mean"] / usual).between(0.68, 1.45)]


def dates(first, last, step="D"):
    return pd.date_range(first, last, freq=step)


def days_after(time, country, name):
    """From the nearest first day of a feast."""
    calendar = holidays.country_holidays(
        country, None, range(2010, 2026), observed=False, language="en_US"
    )
    days = pd.Series(pd.to_datetime(sorted(calendar.get_named(name))))
    firsts = days[~(days.diff() < pd.Timedelta(days=30))].to_numpy()
    gaps = (time.to_numpy()[:, None] - firsts) / np.timedelta64(1, "D")
    return gaps[np.arange(len(time)), np.abs(gaps).argmin(axis=1)]
