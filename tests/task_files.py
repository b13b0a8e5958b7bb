"""Small competitions for the tests of inference, loading and submissions."""

import numpy as np
import pandas as pd


def city(days=28, step="h", start="2023-03-01"):
    time = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days=days), freq=step)[:-1]
    random = np.random.default_rng(0)
    members, visitors = random.poisson(40, len(time)), random.poisson(9, len(time))
    return pd.DataFrame(
        {
            "when": time,
            "temp": random.normal(12, 4, len(time)).round(1),
            "sky": random.choice(["None", "rain", "fog"], len(time)),
            "members": members,
            "visitors": visitors,
            "rides": members + visitors,
        }
    )


def shops():
    keys = [pd.date_range("2023-03-01", periods=40), [1, 2, 10], ["NA", "tea"]]
    frame = pd.MultiIndex.from_product(keys, names=["date", "store", "item"]).to_frame(index=False)
    random = np.random.default_rng(0)
    return frame.assign(
        price=random.integers(100, 900, len(frame)), sales=random.poisson(20, len(frame))
    )


def split(frame, withheld=("members", "visitors", "rides")):
    cut = len(frame) * 3 // 4
    return frame[:cut].copy(), frame[cut:].drop(columns=list(withheld))


def save(folder, train, test=None, sample=None):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name, frame in {"train": train, "test": test, "sample_submission": sample}.items():
        if frame is not None:
            frame.to_csv(folder / "data" / f"{name}.csv", index=False)
    return folder


def append_settings(folder, text):
    path = folder / "stackbike.toml"
    path.write_text(path.read_text().replace("fill_absent = false\n", "") + text + "\n")


def contents(rows):
    """Everything in some rows, in a form that compares exactly."""
    arrays = [array.tobytes() for array in (rows.time, rows.series, rows.holiday)]
    return arrays, pd.util.hash_pandas_object(rows.covariates.assign(_=0)).tolist()


def task_contents(task):
    return contents(task.train), contents(task.test), task.outcomes.to_numpy().tobytes(), task.step
