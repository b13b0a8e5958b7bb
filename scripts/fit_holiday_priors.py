"""Fit the table of holiday priors: python scripts/fit_holiday_priors.py SOURCES

SOURCES is a folder with Seattle DOT's hourly counts of bicycles on the Fremont Bridge, and the
Metro Interstate Traffic Volume data set (John Hogue, UCI, from MnDOT).
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline
from stackbike.models.structural.priors import measure_habits
from stackbike.task.calendar import SEASONS

TABLE = Path(__file__).parents[1] / "stackbike/models/structural/holiday_priors.json"


def read_sources(folder: Path) -> dict[str, pd.Series]:
    seattle = pd.read_csv(folder / "seattle_bridge_bikes.csv", index_col="Date")
    seattle.index = pd.to_datetime(seattle.index, format="%m/%d/%Y %I:%M:%S %p")
    traffic = pd.read_csv(
        folder / "minneapolis_traffic.csv", index_col="date_time", parse_dates=True
    )
    return {
        "Seattle bicycles": seattle.dropna().sum(axis=1),
        "Minneapolis traffic": traffic["traffic_volume"],
    }


def as_problem(counts: pd.Series) -> Problem:
    frame = counts.groupby(level=0).mean().rename_axis("time").reset_index(name="demand")
    with TemporaryDirectory() as folder:
        task = Workspace(folder).init(frame, target="demand", country="US").task
    return FitContext(task).test_problems(0)[0]


def fit_source(name: str, problem: Problem) -> dict:
    timeline, past = problem.timeline, problem.split.past
    # A wide level, which two weeks of holidays cannot pull down.
    baseline = fit_baseline(problem, Recipe(width=60, yearly=False))
    expected = baseline.total[: len(past)]
    rows = pd.DataFrame(
        {
            "event": [("", *timeline.calendar.event_names)[i + 1] for i in timeline.event[past]],
            "day": timeline.period[past],
            "hour": timeline.slot[past],
            "off": timeline.off[past],
            "demand": problem.demand,
            "expected": expected,
            "residual": np.log1p(problem.demand) - expected,
        }
    )
    rows["residual"] -= _season_around(rows)
    rows["to_day_off"] = np.diff(baseline.usual[0], axis=0)[0][rows["hour"]] * ~rows["off"]
    names = [f"{feast}{offset:+d}" for feast, offsets in SEASONS.items() for offset in offsets]
    habits = {trait: round(value, 3) for trait, value in asdict(measure_habits(problem)).items()}
    events = {event: fit_event(rows[rows["event"] == event]) for event in names}
    return {"name": name, "habits": habits, "events": events}


def _season_around(rows: pd.DataFrame) -> pd.Series:
    """The mean residual of ordinary days nearby: winter is not a holiday effect."""
    daily = rows[rows["event"] == ""].groupby("day")["residual"].mean()
    daily = daily.reindex(range(rows["day"].min(), rows["day"].max() + 1))
    nearby = daily.rolling(61, center=True, min_periods=1, win_type="gaussian").mean(std=10)
    return rows["day"].map(nearby.fillna(0))


def fit_event(rows: pd.DataFrame) -> dict:
    """Split an event's effect into a shift toward the day-off profile, and the rest by hour."""
    working = rows[~rows["off"]]
    off_share = 1.0
    if len(working):
        by_day = working.groupby("day")
        gap, residual = (
            working[c] - by_day[c].transform("mean") for c in ("to_day_off", "residual")
        )
        off_share = float(np.clip(gap @ residual / (gap @ gap), 0, 1))
    rest = rows["residual"] - off_share * rows["to_day_off"]
    hourly = rest.groupby(rows["hour"]).mean().rolling(3, center=True, min_periods=1).mean()
    demand = np.exp(rows["expected"]).groupby(rows["hour"]).mean()
    return {
        "off_share": round(off_share, 2),
        "daily": round(float(np.log(np.average(np.exp(hourly), weights=demand))), 2),
        "hourly": hourly.round(2).tolist(),
    }


def main(folder: Path) -> None:
    sources = [
        fit_source(name, as_problem(counts)) for name, counts in read_sources(folder).items()
    ]
    text = json.dumps({"sources": sources})
    for opening in ('{"name"', '"habits"', *(f'"{feast}' for feast in SEASONS)):
        text = text.replace(opening, f"\n{opening}")
    TABLE.write_text(text.replace(" \n", "\n") + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
