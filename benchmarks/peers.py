"""stackbike against FLAML, with the same time.

    python -m venv peers && peers/bin/pip install "flaml[automl]"
    python benchmarks/peers.py FOLDER peers/bin/python

stackbike's `tune` and `blend` must fit in the time together. FLAML gets all of it for its search.
"""

import argparse
from pathlib import Path

from measure import Competition, geometric_mean, header, measure, row


def tuning_time(budget: float) -> float:
    """What is left after setting time aside for `blend`."""
    return 0.85 * budget - 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path, help="a Python that has FLAML")
    parser.add_argument("--seconds", type=float, nargs="+", default=[10, 60])
    options = parser.parse_args()
    flaml = [options.python.absolute(), Path(__file__).resolve().with_name("flaml_entry.py")]

    for budget in options.seconds:
        header(f"{budget:g} s", "stackbike", "seconds", "FLAML", "seconds")
        scores = []
        for task in Competition.all(options.folder):
            with task.workspace() as folder:
                ours, cost = task.enter(folder, "--time-limit", tuning_time(budget))
                peer = measure([*flaml, task.data, task.facts["time"], budget, "peer.csv"], folder)
                theirs = task.score(folder / "peer.csv")
            scores.append((ours, theirs))
            row(
                task.name,
                f"{ours:.4f}",
                f"{cost.seconds:.1f}",
                f"{theirs:.4f}",
                f"{peer.seconds:.1f}",
            )
        ours, theirs = map(geometric_mean, zip(*scores, strict=True))
        row("geometric mean", f"{ours:.4f}", "", f"{theirs:.4f}", "")


if __name__ == "__main__":
    main()
