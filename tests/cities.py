"""Simulated competitions for the tests of tuning and blending."""

import numpy as np
import pandas as pd

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.member import predict
from stackbike.models.registry import choose_spaces
from stackbike.simulation import simulate_city, write_competition
from stackbike.store.records import Member

PARTS = ["members", "visitors"]
QUICK = "profile,gam"  # families that load no heavy library


def late_in_month(frame):
    return frame["time"].dt.day >= 22


def last_days(days):
    return lambda frame: frame["time"] > frame["time"].max() - pd.Timedelta(days=days)


def city(days=100, series=1, step="3h", start="2022-03-01", seed=0):
    return simulate_city(days, series, start=start, step=step, seed=seed)


def workspace_of(folder, frame, held_out=late_in_month, **flags):
    hidden = [part for part in PARTS if part in frame]
    write_competition(frame, folder, held_out=held_out(frame), targets=["rides"], hidden=hidden)
    workspace = Workspace(folder)
    workspace.init(**{"country": "US"} | flags)
    return workspace


def fit_and_predict(task, folder, family="profile", **params):
    """One model's raw predictions of the first target, in this process."""
    (space,) = choose_spaces(folder, [family])
    member = Member("model", family, 1, space.defaults | params, 0)
    return task.metric.from_scale(predict(member, FitContext(task).test_problems(0))[:, 0])


def rmsle(truth, guess):
    return float(np.sqrt(np.mean((np.log1p(np.asarray(truth)) - np.log1p(np.asarray(guess))) ** 2)))
