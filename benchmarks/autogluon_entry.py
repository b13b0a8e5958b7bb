"""AutoGluon-TimeSeries' forecast of one window: autogluon_entry.py FOLDER

FOLDER has train.parquet, test.parquet and facts.json, and gets autogluon.parquet. AutoGluon has the
same covariates and holidays as stackbike, its statistical and tabular models and Chronos-2 at their
defaults, its usual ensemble, and no time limit.
"""

import json
import sys
from pathlib import Path

import holidays
import pandas as pd
from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

FITTED = ("SeasonalNaive", "AutoETS", "DynamicOptimizedTheta", "RecursiveTabular", "DirectTabular")
MODELS = {name: {} for name in FITTED} | {"Chronos2": {"model_path": "amazon/chronos-2"}}


def main(folder: Path) -> None:
    facts = json.loads((folder / "facts.json").read_text())
    train, test = (pd.read_parquet(folder / f"{name}.parquet") for name in ("train", "test"))
    known = facts["known"]
    for table in (train, test):
        table["series"] = table.get("series", "only")
        table["time"] = table["time"].astype("datetime64[ns]")
    if facts["country"] and train.groupby("series")["time"].diff().median() <= pd.Timedelta("1D"):
        calendar, known = holidays.country_holidays(facts["country"]), [*known, "public holiday"]
        for table in (train, test):
            table["public holiday"] = table["time"].map(calendar.__contains__).astype(float)

    def frame(table: pd.DataFrame, columns: list[str]) -> TimeSeriesDataFrame:
        own = table[["series", "time", *columns]]
        return TimeSeriesDataFrame.from_data_frame(own, "series", "time")

    history = frame(train, ["target", *known, *facts["past"]])
    if facts["static"]:
        history.static_features = train.groupby("series")[facts["static"]].first()
    predictor = TimeSeriesPredictor(
        prediction_length=facts["horizon"],
        freq=pd.infer_freq(test.loc[test["series"] == test["series"].iloc[0], "time"]),
        known_covariates_names=known,
        eval_metric="MASE",
        eval_metric_seasonal_period=facts["season"],
        path=folder / "models",
    )
    predictor.fit(history, hyperparameters=MODELS)
    if failed := [name for name in MODELS if name not in predictor.model_names()]:
        sys.exit(f"{', '.join(failed)} failed, so the comparison would be unfair.")
    medians = predictor.predict(history, frame(test, known) if known else None)["0.5"]
    wanted = pd.MultiIndex.from_frame(test[["series", "time"]])
    pd.DataFrame({"target": medians[wanted].to_numpy()}).to_parquet(folder / "autogluon.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
