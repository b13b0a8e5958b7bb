"""The obvious implementation, as a yardstick: one Optuna loop, four libraries, all five folds.

    python benchmarks/plain_loop.py TRAIN.csv TRIALS

It reads Kaggle's Bike Sharing Demand train file, and prints the seconds that its trials took.
Every library that can use all cores does.
"""

import sys
import time

import numpy as np
import optuna
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import GroupKFold, cross_val_score
from xgboost import XGBRegressor

FAMILIES = ("rf", "gbm", "xgboost", "lightgbm")


def suggest_model(trial: optuna.Trial):
    family = FAMILIES[trial.number % len(FAMILIES)]
    if family == "rf":
        return RandomForestRegressor(
            trial.suggest_int("trees", 200, 1000),
            max_features=trial.suggest_float("max_features", 0.3, 1),
            min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 10),
            n_jobs=-1,
        )
    common = {
        "n_estimators": trial.suggest_int("rounds", 150, 1500),
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.2, log=True),
        "subsample": trial.suggest_float("subsample", 0.6, 1),
    }
    if family == "lightgbm":
        leaves = trial.suggest_int("num_leaves", 15, 127)
        return LGBMRegressor(num_leaves=leaves, subsample_freq=1, verbosity=-1, **common)
    booster = GradientBoostingRegressor if family == "gbm" else XGBRegressor
    return booster(max_depth=trial.suggest_int("max_depth", 3, 8), **common)


def main(train: str, trials: int) -> None:
    frame = pd.read_csv(train, parse_dates=["datetime"])
    when = frame.pop("datetime").dt
    target = np.log1p(frame["count"])
    features = frame.drop(columns=["casual", "registered", "count"])
    features = features.assign(
        hour=when.hour, weekday=when.day_of_week, month=when.month, year=when.year
    )

    def objective(trial: optuna.Trial) -> float:
        scores = cross_val_score(
            suggest_model(trial),
            features,
            target,
            groups=when.day,
            cv=GroupKFold(5),
            scoring="neg_root_mean_squared_error",
        )
        return -scores.mean()

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    started = time.perf_counter()
    study.optimize(objective, n_trials=trials)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
