import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import make_folds
from stackbike.evaluation.naive import simple_forecasts
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import AbsoluteMetric


def quarters(folder, metric):
    """Two shops of very different size, and the frame that they came from."""
    random, time = np.random.default_rng(4), pd.date_range("2010-01-01", periods=48, freq="QS")
    shape = np.tile([1, 1.5, 0.8, 2], 12)
    frame = pd.concat(
        pd.DataFrame({"date": time, "shop": shop, "sales": random.poisson(size * shape)})
        for shop, size in (("kiosk", 20), ("mall", 3000))
    )
    return Workspace(folder).init(frame, horizon="4", metric=metric).task, frame


def by_hand(metric, past, actual, forecast):
    error = (actual["sales"] - forecast).abs()
    sales, shop = past.groupby("shop")["sales"], actual["shop"]
    yearly = sales.apply(lambda x: x.diff(4).abs().mean())
    stepwise = sales.apply(lambda x: (x.diff() ** 2).mean())
    return {
        "mase": (error / shop.map(yearly)).mean(),
        "rmsse": np.sqrt((error**2).groupby(shop).mean() / stepwise).mean(),
        "rmspe": np.sqrt(((error / actual["sales"]) ** 2).mean()),
        "wape": error.sum() / actual["sales"].sum(),
        "smape": 200 * (error / (actual["sales"] + forecast)).mean(),
    }[metric]


@pytest.mark.parametrize("metric", ["mase", "rmsse", "rmspe", "wape", "smape"])
def test_a_fold_is_scored_by_the_published_formula(tmp_path, metric):
    task, frame = quarters(tmp_path, metric)
    frame, folds = frame.sort_values(["date", "shop"], ignore_index=True), make_folds(task)
    actuals, fold = Actuals.of(task, folds), folds.folds[1]
    forecast = np.tile([25.0, 4000.0], 4)
    expected = by_hand(metric, frame.iloc[fold.past], frame.iloc[fold.held], forecast)
    assert actuals[actuals.fold == 1].score(forecast[:, None]) == pytest.approx(expected)


def test_simple_forecasts_follow_the_step(tmp_path):
    task, _ = quarters(tmp_path, "mae")
    folds, sales = make_folds(task), task.targets[:, 0].reshape(48, 2)
    last, drift, seasonal = (x[:8].reshape(4, 2) for x in simple_forecasts(task, folds).values())
    assert (last == sales[43]).all()
    assert (seasonal == sales[40:44]).all()
    assert drift[3] == pytest.approx(sales[43] + 4 * (sales[43] - sales[0]) / 43)


def test_a_new_metric_is_one_class(tmp_path):
    class Doubled(AbsoluteMetric):
        name, label = "doubled", "doubled MAE"

        def finish(self, mean_loss):
            return 2 * mean_loss

    try:
        task, _ = quarters(tmp_path, "doubled")
        actuals = Actuals.of(task, make_folds(task))
        assert actuals.score(actuals.values + 3) == pytest.approx(6)
    finally:
        del METRICS["doubled"]
