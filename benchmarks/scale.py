"""Every command and API call on simulated cities of 15 thousand to 1.5 million rows."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import Cost, header, row, stackbike

from stackbike import Workspace
from stackbike.simulation import simulate_city, write_competition

TRAIN_DAYS, TEST_DAYS = 125, 14
ROWS_A_STATION = 24 * TRAIN_DAYS
COMMANDS = (
    "init --country US",
    "tune --trials 20",
    "blend --out entry.csv",
    "status",
    "check entry.csv",
    "score entry.csv --solution answers.csv",
    "predict data/test.csv --out predicted.csv --quantiles 0.1,0.9",
    "forecast --horizon 7d --out forecast.csv",
    "export exported",
    "submissions",
    "regress rides~temperature+rain+C(hour)",
    "report",
    "refit",
)


def simulate(folder: Path, rows: int) -> None:
    city = simulate_city(TRAIN_DAYS + TEST_DAYS, rows // ROWS_A_STATION)
    held_out = city["time"] >= city["time"].min() + pd.Timedelta(days=TRAIN_DAYS)
    write_competition(
        city, folder, held_out=held_out, targets=["rides"], hidden=["members", "visitors"]
    )


def change_history(folder: Path) -> None:
    """Drop a train row, or `refit` would find every fit in the store."""
    (train,) = folder.glob("data/**/train.*")
    if train.suffix == ".csv":
        pd.read_csv(train)[1:].to_csv(train, index=False)
    else:
        pd.read_parquet(train)[1:].to_parquet(train)


def through_cli(rows: int) -> list[Cost]:
    with TemporaryDirectory() as name:
        simulate(folder := Path(name), rows)
        costs = []
        for command in COMMANDS:
            if command == "refit":
                change_history(folder)
            costs.append(stackbike(folder, *command.split()))
        return costs


def through_api(rows: int) -> dict[str, float]:
    with TemporaryDirectory() as name:
        simulate(folder := Path(name), rows)
        train, test = (pd.read_csv(folder / f"data/{part}.csv") for part in ("train", "test"))
        workspace, entry = Workspace(folder / "notebook"), folder / "entry.csv"
        calls: dict[str, Callable[[], object]] = {
            "init": lambda: workspace.init(train, test, country="US"),
            "tune": lambda: workspace.tune(20),
            "blend": lambda: workspace.blend(entry),
            "status": workspace.status,
            "check": lambda: workspace.check(entry),
            "score": lambda: workspace.score(entry, folder / "answers.csv"),
            "predict": lambda: workspace.predict(test, quantiles=[0.1, 0.9]),
            "forecast": lambda: workspace.forecast("7d"),
            "export": lambda: workspace.export_predictions(folder / "exported"),
            "regress": lambda: workspace.regress("rides ~ temperature + rain + C(hour)"),
            "report": workspace.report,
            "refit": workspace.refit,
        }
        seconds = {}
        for label, call in calls.items():
            if label == "refit":
                change_history(workspace.folder)
            started = time.perf_counter()
            call()
            seconds[label] = time.perf_counter() - started
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[15_000, 150_000, 1_500_000])
    parser.add_argument(
        "--api", action="store_true", help="time the Python API in place of the CLI"
    )
    options = parser.parse_args()
    header(
        "seconds" if options.api else "seconds (peak MB)",
        *(f"{rows:,} rows" for rows in options.rows),
    )
    if options.api:
        timings = [through_api(rows) for rows in options.rows]
        for label in timings[0]:
            row(label, *(f"{each[label]:.1f}" for each in timings))
        return
    for command, *costs in zip(COMMANDS, *map(through_cli, options.rows), strict=True):
        row(command.split()[0], *(f"{cost.seconds:.1f} ({cost.megabytes:.0f})" for cost in costs))


if __name__ == "__main__":
    main()
