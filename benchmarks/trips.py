"""Time `stackbike trips` against a bare DuckDB group-by on simulated yellow taxi trips.

    python benchmarks/trips.py [--trips 15000000] [--runs 3] [--keep DIR]

Each run is a fresh process. The bare query makes the same hour-by-zone counts and means and
writes them as CSV, with no zeros, drop counts or summaries. Needs a Unix system.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

MONTHS = 5
MOST_RATIO, MOST_BYTES = 2, 2e9

# Trips come roughly in time order, crowd into the day, and favour a few of the 263 zones.
SIMULATE = """
COPY (
    SELECT tpep_pickup_datetime,
        tpep_pickup_datetime + to_seconds((120 + miles * 200)::INT) AS tpep_dropoff_datetime,
        1 + (pow(random(), 4) * 263)::INT * 37 % 263 AS PULocationID,
        1 + (pow(random(), 3) * 263)::INT * 37 % 263 AS DOLocationID,
        if(random() < 0.015, 0, miles) AS trip_distance,
        round(if(random() < 0.01, -1, 1) * (3 + 3.5 * miles), 1) AS fare_amount,
        if(random() < 0.8, 1, 2) AS payment_type,
        if(random() < 0.75, round(0.6 + 0.7 * miles, 2), 0) AS tip_amount
    FROM (
        SELECT round(0.3 - 3 * ln(1 - random()), 2) AS miles,
            make_timestamp(2023, $month, 1, 0, 0, 0) + to_seconds(
                floor(day) * 86400 + least(86399, floor(86400 * pow(
                    (day % 1 + random() / 50) % 1, 0.6)))) AS tpep_pickup_datetime
        FROM (SELECT range / $rows * day(last_day(make_date(2023, $month, 1))) AS day
              FROM range($rows)))
) TO $file
"""
BARE = """
import duckdb
duckdb.sql('''COPY (
    SELECT date_trunc('hour', tpep_pickup_datetime), PULocationID, count(*), avg(fare_amount),
        avg(trip_distance), avg(epoch(tpep_dropoff_datetime - tpep_pickup_datetime))
    FROM 'yellow_*.parquet' WHERE trip_distance > 0 AND fare_amount > 0
    GROUP BY ALL) TO 'bare.csv' ''')
"""
COMMANDS = {
    "bare group-by": ["-c", BARE],
    "stackbike trips": ["-m", "stackbike", "trips", "yellow_*.parquet", "--out", "out"],
}


def simulate(folder: Path, trips: int) -> None:
    duckdb.execute("SET threads = 1; SELECT setseed(0)")
    for month in range(1, MONTHS + 1):
        file = folder / f"yellow_{month}.parquet"
        duckdb.execute(SIMULATE, {"month": month, "rows": trips // MONTHS, "file": str(file)})


def measure(arguments: list[str], folder: Path) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and peak bytes of one process."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def compare(folder: Path, runs: int) -> bool:
    rounds = [[measure(command, folder) for command in COMMANDS.values()] for _ in range(runs)]
    bare, ours = (min(results) for results in zip(*rounds, strict=True))
    for name, (wall, cpu, peak) in zip(COMMANDS, (bare, ours), strict=True):
        print(f"{name:16} {wall:6.2f} s wall {cpu:6.2f} s CPU {peak / 1e6:6.0f} MB")
    print(f"{'ratio':16} {ours[0] / bare[0]:6.2f}   wall {ours[1] / bare[1]:6.2f}   CPU")
    return ours[0] <= MOST_RATIO * bare[0] and ours[2] < MOST_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trips", type=int, default=15_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the trips between calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / str(options.trips)
        if not folder.exists():
            folder.mkdir(parents=True)
            simulate(folder, options.trips)
        if not compare(folder, options.runs):
            raise SystemExit(f"Over {MOST_RATIO} times the bare time, or {MOST_BYTES / 1e9:g} GB.")


if __name__ == "__main__":
    main()
