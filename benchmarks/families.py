"""Each family's first starting configuration, alone: test score, and seconds for its folds."""

import argparse
from pathlib import Path

from measure import Competition, header, row

from stackbike import Workspace
from stackbike.models.registry import family_names


def alone(task: Competition, family: str) -> str:
    with task.workspace() as folder:
        score, _ = task.enter(folder, "--models", family, "--trials", 1, "--jobs", 1)
        (trial,) = Workspace(folder).status().candidates
    return f"{score:.4f} | {trial.seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["dc-bikes", "uber-boroughs"])
    options = parser.parse_args()
    tasks = Competition.all(options.folder, options.names)
    header("family", *(cell for task in tasks for cell in (task.name, "seconds")))
    for family in family_names(options.folder):
        row(family, *(alone(task, family) for task in tasks))


if __name__ == "__main__":
    main()
