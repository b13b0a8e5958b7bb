"""Published backtests: tune once before the first window, and refit for each later one."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import geometric_mean, header, row
from published import LEVELS, Backtest

from stackbike import Workspace


def ratios(backtest: Backtest, options: argparse.Namespace) -> tuple[float, float]:
    errors, losses = [], []
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for number, window in enumerate(backtest.windows()):
            window.init(workspace)
            if number == 0:
                workspace.tune(options.trials, models=options.models, jobs=options.jobs)
                workspace.blend(jobs=options.jobs)
            else:
                workspace.refit(jobs=options.jobs)
            got = workspace.predict(window.test, quantiles=list(LEVELS), jobs=options.jobs)
            errors.append(window.mase(got["target"].to_numpy()))
            losses.append(window.quantile_loss(got.filter(like="target_q").to_numpy()))
    return backtest.ratio("MASE", errors), backtest.ratio("SQL", losses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: all that are not marked large")
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--models", default="default")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    header("of Chronos-2's", "MASE", "SQL")
    table = []
    for backtest in Backtest.all(options.folder, options.names):
        table.append(ratios(backtest, options))
        row(backtest.name, *(f"{ratio:.3f}" for ratio in table[-1]))
    means = (geometric_mean(column.dropna()) for _, column in pd.DataFrame(table).items())
    row("geometric mean", *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main()
