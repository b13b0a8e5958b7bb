"""The leaderboard of a workspace's latest run. It reads the store, and never the data."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stackbike.store.records import Candidate
from stackbike.store.run import Run
from stackbike.text import ONE_STEP_LABEL, table

if TYPE_CHECKING:
    import pandas as pd

STATES = ("complete", "pruned", "failed")
SHOWN = 10
REFITTED = "No trials yet on this data. The last blend was refitted on it, and can forecast."


@dataclass(frozen=True, repr=False)
class Status:
    run: dict[str, Any]
    candidates: list[Candidate]  # best first
    other_runs: int
    blended: bool = False  # without trials, by `refit`

    @classmethod
    def read(cls, workspace: Path) -> "Status":
        if (run := Run.pointed_at(workspace, "latest")) is None:
            return cls({}, [], 0)
        ranked = sorted(run.candidates(), key=lambda each: (each.score is None, each.score or 0))
        blended = run == Run.pointed_at(workspace, "blended")
        return cls(vars(run.description), ranked, len(Run.all(workspace)) - 1, blended)

    @property
    def trials(self) -> dict[str, int]:
        return _tally([each for each in self.candidates if each.number is not None])

    @property
    def leaderboard(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.as_dict()["leaderboard"])

    def as_dict(self) -> dict[str, Any]:
        rows = [
            {"name": each.name, "family": each.member.family, "state": each.state, "cv": each.score}
            | {"folds_fitted": each.folds_fitted, "seconds": each.seconds, "error": each.error}
            | {"params": each.member.params, "earlier_version": self._is_earlier(each)}
            for each in self.candidates
        ]
        return {
            "trials": self.trials,
            "run": self.run,
            "other_runs": self.other_runs,
            "leaderboard": rows,
        }

    def __repr__(self) -> str:
        others = f"Other runs kept, from other data or settings: {self.other_runs}."
        empty = REFITTED if self.blended else "No trials yet. Run `stackbike tune`."
        sections = self._tables() if self.candidates else [empty]
        if failed := [each for each in self.candidates if each.error]:
            sections.append("Failures\n" + table((c.name, c.error) for c in failed[:SHOWN]))
        if earlier := sum(map(self._is_earlier, self.candidates)):
            sections.append(f"Trials whose CV score is from an earlier version: {earlier}.")
        if self.run.get("one_step"):
            sections.append(ONE_STEP_LABEL)
        return "\n\n".join(sections + [others] * bool(self.other_runs))

    def _is_earlier(self, trial: Candidate) -> bool:
        return not trial.scored_on or trial.scored_on != self.run["scored_on"]

    def _tables(self) -> list[str]:
        metric, families = self.run["metric"], dict[str, list[Candidate]]()
        for each in self.candidates:
            families.setdefault(each.member.family, []).append(each)
        best = [
            (c.name, _score(c), f"{c.seconds:.1f}")
            for c in self.candidates[:SHOWN]
            if c.state == "complete"
        ]
        by_family = [
            (name, _score(own[0]), *_tally(own).values(), f"{sum(c.seconds for c in own):.1f}")
            for name, own in families.items()
        ]
        counts = ", ".join(f"{number} {state}" for state, number in self.trials.items())
        folds = "" if all(map(self._is_earlier, self.candidates)) else f", on {self.run['folds']}"
        return [
            f"Trials: {counts}{folds}",
            table([("trial", metric, "seconds"), *best]),
            table([("family", "best", *STATES, "seconds"), *by_family]),
        ]


def _tally(candidates: list[Candidate]) -> dict[str, int]:
    return {state: sum(each.state == state for each in candidates) for state in STATES}


def _score(candidate: Candidate) -> str:
    return "-" if candidate.score is None else f"{candidate.score:.4f}"
