"""stackbike against AutoGluon-TimeSeries, in a tenth of its time, on each backtest's last window.

    python -m venv peers && peers/bin/pip install autogluon.timeseries holidays
    python benchmarks/peers.py FOLDER peers/bin/python

Both are timed as whole processes, from reading the files to writing the forecast.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import geometric_mean, header, measure, row
from published import Backtest

NAMES = ("power-price", "rohlik-daily", "restaurants", "rossmann-weekly", "hospital")
TUNING_SHARE = 0.6  # of stackbike's time. The rest is for starting, reading and the final fits
ENTRY = """
import json, sys
import pandas as pd
from stackbike import Workspace

train, test = (pd.read_parquet(f"{name}.parquet") for name in ("train", "test"))
roles = {"time": "time", "target": "target", "series": "series" if "series" in test else ""}
workspace = Workspace("stackbike")
country = json.load(open("facts.json"))["country"]
workspace.init(train.dropna(subset="target"), test, **roles, country=country, metric="mase")
workspace.tune(time_limit=float(sys.argv[1]))
workspace.blend().submission.to_parquet("stackbike.parquet")
"""


def race(backtest: Backtest, python: Path) -> list[float]:
    """AutoGluon's MASE and seconds, then stackbike's."""
    *_, window = backtest.windows()
    with TemporaryDirectory() as name:
        folder = Path(name)
        # With the rows that lack a target, from which AutoGluon finds where each series ends.
        window.past[window.train.columns].to_parquet(folder / "train.parquet")
        window.test.to_parquet(folder / "test.parquet")
        (folder / "facts.json").write_text(json.dumps(window.facts))

        def mase(entrant: str) -> float:
            forecast = pd.read_parquet(folder / f"{entrant}.parquet")["target"]
            return window.mase(forecast.to_numpy()).mean()

        peer = [python, Path(__file__).resolve().with_name("autogluon_entry.py"), folder]
        theirs = measure(peer, folder).seconds
        ours = measure([sys.executable, "-c", ENTRY, TUNING_SHARE * theirs / 10], folder).seconds
        return [mase("autogluon"), theirs, mase("stackbike"), ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path, help="a Python that has AutoGluon")
    parser.add_argument("names", nargs="*", default=NAMES)
    options = parser.parse_args()
    header("backtest", "AutoGluon's MASE", "seconds", "stackbike's MASE", "seconds")
    table = pd.DataFrame(columns=range(4))
    for backtest in Backtest.all(options.folder, options.names):
        table.loc[backtest.name] = race(backtest, options.python.absolute())
        row(backtest.name, *(f"{value:.3f}" for value in table.loc[backtest.name]))
    totals = (geometric_mean(table[0]), table[1].sum(), geometric_mean(table[2]), table[3].sum())
    row("geometric mean, and total time", *(f"{value:.3f}" for value in totals))


if __name__ == "__main__":
    main()
