"""What each idea is worth: take it out, and run the first start of every default family."""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit
from measure import Competition, geometric_mean, header, row

from stackbike import Workspace

TREES = "rf,gbm,xgboost,lightgbm"
LEARNERS = f"{TREES},gam,mlp"


@dataclass(frozen=True)
class Variant:
    label: str
    fixed: dict = field(default_factory=dict)
    models: str = f"{LEARNERS},profile"
    init: tuple[str, ...] = ()


VARIANTS = (
    Variant("everything"),
    Variant("tree families only", models=TREES),
    Variant("no holiday priors", init=("--no-priors",)),
    Variant("no weather context for learners", {"context": False}),
    Variant("no drift in the day's shape", {"drift": 0}),
    Variant("no growth or yearly season", {"trend": 0, "yearly": False}),
    Variant("no covariates in the baseline", {"baseline": "level"}),
    Variant("no slow level", {"baseline": "profile"}, LEARNERS),
    Variant("no baseline", {"baseline": "none"}, LEARNERS),
)


def score(task: Competition, variant: Variant) -> float:
    models = variant.models.split(",")
    with task.workspace(*variant.init) as folder:
        for model in models:
            path = Workspace(folder).copy_space(model)
            space = tomlkit.parse(path.read_text())
            for name, value in variant.fixed.items():
                if name in space["parameters"] or "extends" in space:
                    space["parameters"][name] = {"choices": [value]}
            path.write_text(tomlkit.dumps(space.unwrap()))
        return task.enter(folder, "--models", variant.models, "--trials", len(models))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="tasks to run (default: all)")
    options = parser.parse_args()
    tasks = Competition.all(options.folder, options.names)
    header("variant", *(task.name for task in tasks), "geometric mean")
    for variant in VARIANTS:
        scores = [score(task, variant) for task in tasks]
        row(variant.label, *(f"{value:.3f}" for value in (*scores, geometric_mean(scores))))


if __name__ == "__main__":
    main()
