"""Build development tasks, so that ideas are chosen without the benchmark's own answers.

Usage: python benchmarks/splits.py SHARED OUT

Of the tasks in SHARED only the train files are read. OUT gets the same layout as SHARED.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stackbike.simulation import simulate_city, simulate_shops, write_competition


@dataclass
class Split:
    name: str
    frame: pd.DataFrame
    time: str
    targets: list[str]
    test_days: int | None = None  # hold out this many days at the end,
    test_from_day: int | None = None  # or each month from this day on
    series: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    country: str = "US"
    priors: bool = True  # False where the priors were fitted on the held-out rows

    def held_out(self) -> pd.Series:
        days = self.frame[self.time].dt.normalize()
        if self.test_days is None:
            return days.dt.day >= self.test_from_day
        return days > days.max() - pd.Timedelta(days=self.test_days)

    def facts(self) -> dict[str, object]:
        """What a user would know about the task."""
        facts = {key: getattr(self, key) for key in ("time", "series", "parts", "country")}
        known = {key: value for key, value in facts.items() if value}
        return known if self.priors else known | {"priors": False}


def inside_train_files(shared: Path) -> Iterator[Split]:
    def train(task: str, time: str) -> pd.DataFrame:
        path = shared / "tasks" / task / "train.csv"
        frame = pd.read_csv(path, parse_dates=[time], keep_default_na=False, na_values=[""])
        return frame.drop(columns=["id", "instant"], errors="ignore")

    uber = train("uber-boroughs", "pickup_dt")
    yield Split("uber-early", uber, "pickup_dt", ["pickups"], 31, series=["borough"])
    by_day = uber.groupby([uber["pickup_dt"].dt.normalize(), "borough"])
    daily = by_day.agg({"pickups": "sum", "temp": "mean", "pcp01": "sum", "hday": "first"})
    daily = daily.round(2).reset_index()
    yield Split("uber-daily", daily, "pickup_dt", ["pickups"], 28, series=["borough"])

    zone = "pickup_location_id"
    taxi = train("taxi-zones", "pickup_hour")
    taxi = taxi[taxi[zone].isin(taxi[zone].drop_duplicates().sample(60, random_state=0))]
    yield Split("taxi-early", taxi, "pickup_hour", ["rides"], 7, series=[zone])

    metro = train("metro-traffic", "date_time")
    yield Split("metro-early", metro, "date_time", ["traffic_volume"], 92, priors=False)

    air = train("air-quality", "date_time")
    gases = [column for column in air if column.startswith("target_")]
    yield Split("air-early", air, "date_time", gases, 61, country="IT")

    dc = train("dc-daily", "dteday")
    yield Split("dc-daily-early", dc, "dteday", ["cnt"], 92, parts=["casual", "registered"])

    london = train("london-bikes", "timestamp")
    yield Split("london-early", london, "timestamp", ["cnt"], test_from_day=13, country="GB")


def from_seattle(shared: Path) -> Iterator[Split]:
    path = shared / "raw" / "holiday-sources" / "seattle_bridge_bikes.csv"
    sides = ["east", "west"]
    counts = pd.read_csv(path, header=0, names=["time", *sides]).dropna()
    counts["time"] = pd.to_datetime(counts["time"], format="%m/%d/%Y %I:%M:%S %p")
    counts = counts.set_index("time").sort_index().astype(int)
    counts["bikes"] = counts.sum(axis="columns")

    hourly = counts.loc["2014":"2015"].reset_index()
    yield Split(
        "seattle-hourly", hourly, "time", ["bikes"], test_from_day=20, parts=sides, priors=False
    )
    panel = counts.loc["2017-09":"2019-05", sides].rename_axis(columns="side").stack()
    panel = panel.reset_index(name="bikes")
    yield Split("seattle-forward", panel, "time", ["bikes"], 61, series=["side"], priors=False)
    daily = counts.loc[:"2018", "bikes"].resample("D").sum().reset_index()
    yield Split("seattle-daily", daily, "time", ["bikes"], 92, priors=False)


def simulated() -> Iterator[Split]:
    shops = simulate_shops(days=1461, shops=4, items=10)
    yield Split("shops", shops, "date", ["sales"], 90, series=["shop", "item"])
    city, riders = simulate_city(days=210, series=8), ["members", "visitors"]
    yield Split("stations", city, "time", ["rides"], 14, series=["station"], parts=riders)


def write(split: Split, out: Path) -> None:
    held_out = split.held_out()
    solution = out / "solutions" / f"{split.name}.csv"
    solution.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        data = write_competition(
            split.frame, Path(scratch), held_out=held_out, targets=split.targets, hidden=split.parts
        )
        shutil.copytree(data, out / "tasks" / split.name, dirs_exist_ok=True)
        shutil.copy(data.parent / "answers.csv", solution)
    solution.with_suffix(".json").write_text(json.dumps(split.facts()) + "\n")
    print(f"{split.name:16} {(~held_out).sum():>7,} train rows {held_out.sum():>7,} test rows")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    shared, out = map(Path, sys.argv[1:])
    for split in (*inside_train_files(shared), *from_seattle(shared), *simulated()):
        write(split, out)
