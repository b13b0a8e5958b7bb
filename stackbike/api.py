"""The Python API. Each method is one command, and loads the libraries it needs when called."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from stackbike.errors import StackbikeError
from stackbike.execution.interrupts import ctrl_c_deferred
from stackbike.execution.jobs import Deadline
from stackbike.execution.workers import start_workers
from stackbike.store.lock import exclusive
from stackbike.store.run import Run
from stackbike.workflows.status import Status

if TYPE_CHECKING:
    from pandas import DataFrame

    from stackbike.metrics.measures import Scores
    from stackbike.outputs.entry import Entry
    from stackbike.regress import Regression
    from stackbike.report.build import Report
    from stackbike.task.inference.infer import Inference
    from stackbike.task.submission import Verdict
    from stackbike.workflows.exchange import Exported, Imported
    from stackbike.workflows.models import Families

File: TypeAlias = "str | PathLike[str]"
Data: TypeAlias = "File | DataFrame"
Names: TypeAlias = "str | Sequence[str]"

DEFAULT_TRIALS = 200
WIND_DOWN_SECONDS = 0.25  # kept back from a time limit, to start Python and stop the workers


class Workspace:
    """A folder that holds one task: its settings, its trials and its submissions."""

    def __init__(self, folder: File = ".") -> None:
        self.folder = Path(folder).resolve()

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def init(
        self,
        data: Data | None = None,
        test: DataFrame | None = None,
        sample: DataFrame | None = None,
        *,
        time: Names = (),
        target: Names = (),
        series: Names = (),
        known: Names = (),
        country: Names | None = None,
        metric: str | None = None,
        weight: str | None = None,
        id_format: str | None = None,
        horizon: str | int | None = None,
        date_order: str | None = None,
        timezone: str | None = None,
        repeats: str | None = None,
        fill_absent: bool | None = None,
        past_only: bool | None = None,
        priors: bool | None = None,
        one_step: bool | None = None,
    ) -> Inference:
        """Infer the task and write its settings.

        `data` is a folder, a zip, a train file, or a DataFrame of train rows.
        """
        from stackbike.task.frames import saved_frames
        from stackbike.workflows.init import initialise

        self.folder.mkdir(parents=True, exist_ok=True)
        with saved_frames(self.folder, _source(data), test, sample) as files:
            return initialise(
                self.folder,
                data=files,
                time=_names(time),
                targets=_names(target),
                series=_names(series),
                known=_names(known),
                country=country,
                metric=metric,
                weight=weight,
                id_format=id_format,
                horizon=horizon,
                date_order=date_order,
                timezone=timezone,
                repeats=repeats,
                fill_absent=fill_absent,
                past_only=past_only,
                priors=priors,
                one_step=one_step,
            )

    def tune(
        self,
        trials: int | None = None,
        *,
        time_limit: float | None = None,
        models: Names = (),
        seed: int = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Status:
        """Run trials until the workspace has `trials` of them, or for `time_limit` seconds."""
        _require_positive(trials=trials, time_limit=time_limit)
        if seed < 0:
            raise StackbikeError(f"The seed must be 0 or more, not {seed}.")
        if time_limit is None:
            deadline, trials = Deadline(), trials or DEFAULT_TRIALS
        else:
            deadline = Deadline(time.monotonic() + time_limit - WIND_DOWN_SECONDS)
        families = " ".join(_names(models)).lower().replace(",", " ").split()
        run = Run.pointed_at(self.folder, "latest")
        due = trials is None or run is None or trials > len(run.candidates())
        with exclusive(self.folder, "tune"), start_workers(jobs, scheduler, early=due) as workers:
            with ctrl_c_deferred():
                from stackbike.workflows.tune import tune

            tune(self.folder, workers, trials, deadline, families, seed)
        return self.status()

    def status(self) -> Status:
        """The latest run's trials. `.leaderboard` has them as a DataFrame."""
        return Status.read(self.folder)

    def blend(
        self,
        out: File | None = None,
        *,
        weights: Mapping[str, float] | str | None = None,
        allow_negative: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Entry:
        """Learn weights, or take the given ones, and write a submission with its weights file."""
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.blend import blend

            return blend(self.folder, workers, _path(out), weights, allow_negative)

    def refit(
        self, out: File | None = None, *, jobs: int | None = None, scheduler: str | None = None
    ) -> Entry:
        """Fit the last blend's members on today's data, with the same parameters and weights."""
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.blend import refit

            return refit(self.folder, workers, _path(out))

    def predict(
        self,
        rows: Data,
        out: File | None = None,
        *,
        quantiles: float | Sequence[float] = (),
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> DataFrame:
        """Apply the blend to rows that have the test file's columns."""
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.forecast import predict_rows

            return predict_rows(
                self.folder, workers, _path(out), _shares(quantiles), rows=_source(rows)
            )

    def forecast(
        self,
        horizon: str | int | None = None,
        out: File | None = None,
        *,
        covariates: Data | None = None,
        by: Names | None = None,
        quantiles: float | Sequence[float] = (),
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> DataFrame:
        """Predict every series past the end of the train file.

        `by` gives totals by those series keys or static columns, and "" the grand total.
        The result's `attrs["notes"]` say which covariates were filled in, and how.
        """
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.forecast import predict_rows

            return predict_rows(
                self.folder,
                workers,
                _path(out),
                _shares(quantiles),
                horizon=_text(horizon),
                covariates=_source(covariates),
                by=None if by is None else _names(by),
            )

    def backtest(
        self,
        windows: int | None = None,
        out: File | None = None,
        *,
        horizon: str | int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> DataFrame:
        """Forecast the last horizons, each from the history before it.

        The result's `attrs["summary"]` has the errors, and says what the blend had seen.
        """
        _require_positive(windows=windows)
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.backtest import backtest

            return backtest(self.folder, workers, _path(out), windows, _text(horizon))

    def report(self, out: File | None = None) -> Report:
        """Write one offline HTML page on what the workspace has so far, by default report.html."""
        from stackbike.report.build import write_report

        return write_report(self.folder, _path(out))

    def regress(
        self,
        formula: str,
        *,
        select: str | None = None,
        data: Data | None = None,
        date_order: str | None = None,
    ) -> Regression:
        """Fit an explanatory linear model on the train file, or on `data`."""
        from stackbike.regress import regress

        return regress(
            self.folder, formula, select=select, data=_source(data), date_order=date_order
        )

    def models(self) -> Families:
        """The model families: the built-in ones, and the workspace's own."""
        from stackbike.workflows.models import Families

        return Families.read(self.folder)

    def copy_space(self, name: str) -> Path:
        """Copy a built-in search space into the workspace, where it takes the original's place."""
        from stackbike.workflows.models import copy_space

        return copy_space(self.folder, name)

    def export_predictions(
        self,
        out: File,
        *,
        everything: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Exported:
        """Write the folds and the predictions of the blend's members, or of every trial, as CSV."""
        with start_workers(jobs, scheduler) as workers:
            from stackbike.workflows.exchange import export_predictions

            return export_predictions(self.folder, workers, Path(out), everything)

    def import_predictions(
        self, source: File, *, name: str | None = None, past_only: bool = False
    ) -> Imported:
        """Check a teammate's predictions against the folds, and keep them for `blend`."""
        from stackbike.workflows.exchange import import_predictions

        return import_predictions(self.folder, Path(source), name, past_only)

    def check(self, file: File) -> Verdict:
        """Raise StackbikeError unless the competition would accept the file."""
        from stackbike.task.inference.infer import load_or_infer
        from stackbike.task.submission import check_submission

        return check_submission(load_or_infer(self.folder), Path(file))

    def score(self, file: Data, solution: Data) -> Scores:
        """Score a submission against known answers."""
        from stackbike.workflows.score import score

        return score(self.folder, _source(file), _source(solution))


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _shares(shares: float | Sequence[float]) -> list[float]:
    return [shares] if isinstance(shares, int | float) else list(shares)


def _text(horizon: str | int | None) -> str | None:
    return None if horizon is None else str(horizon)


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _source(data: Data | None) -> Any:
    """A Path, a DataFrame or None."""
    if data is None or isinstance(data, str | PathLike):
        return _path(data)
    from stackbike.files.cells import as_pandas

    return as_pandas(data)


def _require_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < 1e9:
            raise StackbikeError(
                f"--{name.replace('_', '-')} must be above 0 and finite, not {value}."
            )
