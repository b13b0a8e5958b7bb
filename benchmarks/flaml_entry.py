"""FLAML's entry for a task: flaml_entry.py DATA TIME_COLUMN SECONDS OUT.csv

Run it with a Python that has `flaml[automl]`. FLAML gets a log1p target and calendar columns.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from flaml import AutoML


def features(frame: pd.DataFrame, columns: list[str], time: str) -> pd.DataFrame:
    when = pd.to_datetime(frame[time]).dt
    return frame[columns].assign(
        hour=when.hour, weekday=when.day_of_week, month=when.month, year=when.year
    )


def main(data: Path, time: str, seconds: float, out: str) -> None:
    train, test = (
        pd.read_csv(data / f"{name}.csv", keep_default_na=False, na_values="")
        for name in ("train", "test")
    )
    entry = pd.read_csv(next(data.glob("sample*")))
    identifier, *targets = entry.columns
    columns = [name for name in test if name not in (identifier, time)]
    for target in targets:
        model = AutoML(
            task="regression", metric="rmse", time_budget=seconds / len(targets), verbose=0
        )
        model.fit(features(train, columns, time), np.log1p(train[target]))
        entry[target] = np.expm1(model.predict(features(test, columns, time))).clip(0)
    entry.to_csv(out, index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4])
