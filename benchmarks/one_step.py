"""Compare forecasters one step ahead, where each row is predicted knowing all earlier values.

Usage: python benchmarks/one_step.py SHARED

Scores are out of fold, on train files. They cannot be compared with a competition's.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.evaluation.folds import make_folds
from stackbike.execution.context import FitContext
from stackbike.models.member import predict
from stackbike.models.spaces.files import read_space
from stackbike.store.records import Member
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise

ZONE = "pickup_location_id"
LAST_VALUE = ("naive", {"season": "none"})


def compare(title: str, train: pd.DataFrame, models: list[tuple[str, dict]], **columns) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "data").mkdir()
        train.to_csv(folder / "data" / "train.csv", index=False)
        initialise(folder, metric="rmse", country="US", one_step=True, **columns)
        task = load_task(folder)
        defaults = {family: read_space(folder, family).defaults for family, _ in models}
    folds, context = make_folds(task), FitContext(task)
    truth = task.targets[folds.rows]
    print(f"{title}: one-step RMSE over {len(truth):,} rows in {folds}")
    for family, changes in models:
        member = Member(family, family, 1, defaults[family] | changes, seed=0)
        guess = np.vstack([predict(member, context.fold_problems(fold)) for fold in folds.folds])
        score = task.metric.score(truth, guess, np.ones(len(truth)))
        print(f"  {score:7.2f}  {family} {changes or ''}")


def main(shared: Path) -> None:
    bikes = pd.read_csv(shared / "tasks" / "dc-bikes" / "train.csv")
    poisson = [("poisson", {"lags": lags}) for lags in (0, 3)]
    compare("Hourly bikes", bikes, [LAST_VALUE, *poisson], targets=["count"], horizon="60d")

    taxis = pd.read_csv(shared / "tasks" / "taxi-zones" / "train.csv")
    busiest = taxis.groupby(ZONE)["rides"].sum().nlargest(61).index
    taxis = taxis[taxis[ZONE].isin(busiest)]
    models = [LAST_VALUE, ("var", {"series": 64}), ("rnn", {})]
    compare("61 busiest taxi zones", taxis, models, targets=["rides"], series=[ZONE])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
