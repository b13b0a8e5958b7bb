"""Amazon's pretrained Chronos-2, which forecasts without being fitted."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stackbike.errors import StackbikeError, require_extra
from stackbike.features.covariates import Columns, category_flags
from stackbike.models.family import Family, Params
from stackbike.models.problem import Problem
from stackbike.models.series.panel import Panel, profile, why_no_panel
from stackbike.models.structural.adjustments import versioned
from stackbike.task.task import Task

MODEL = "amazon/chronos-2"
MOST_COVARIATES = 12
GROUP = 32  # series that are read together, and inform each other


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    panel, pipeline = Panel(problem), _pipeline()
    past = panel.lay(problem.values)
    covariates = _covariates(panel, params["covariates"])
    # Series share a call, and its covariates, unless a covariate such as a price tells them apart.
    alike = not any(
        (np.fmax.reduce(x, 1) > np.fmin.reduce(x, 1)).any() for x in covariates.values()
    )
    size = GROUP if alike else 1
    table, forecasts = past.copy(), np.full(panel.shape, np.nan)

    def forecast(series: np.ndarray, before: slice, ahead: slice) -> np.ndarray:
        known = {name: np.fmax.reduce(x[:, series], 1) for name, x in covariates.items()}
        given = {
            "target": table[before, series].T,
            "past_covariates": {name: x[before] for name, x in known.items()},
        }
        if not problem.timeline.settings.past_only:  # every step attends to all the others
            given["future_covariates"] = {name: x[ahead] for name, x in known.items()}
        quantiles = pipeline.predict([given], ahead.stop - ahead.start)[0].numpy()
        return problem.metric.point_of_quantiles(
            quantiles.T.swapaxes(1, 2), np.array(pipeline.quantiles)
        )

    longest = pipeline.model_prediction_length
    for start, stop in panel.blocks:
        present = np.isfinite(table[max(0, start - params["context"]) : start]).any(axis=0)
        series = np.flatnonzero(present)
        for origin in range(start, stop, longest):
            before = slice(max(0, origin - params["context"]), origin)
            ahead = slice(origin, min(stop, origin + longest))
            for first in range(0, len(series), size):
                group = series[first : first + size]
                table[ahead, group] = forecast(group, before, ahead)
        # A block longer than one call builds on its own forecasts, but the next block must not.
        forecasts[start:stop], table[start:stop] = table[start:stop], past[start:stop]
    values = panel.at_future(forecasts)
    return np.where(np.isnan(values), profile(problem)[panel.known :], values)


def _covariates(panel: Panel, wanted: str) -> Columns:
    split = panel.problem.split
    timeline, rows = split.timeline, split.rows
    columns = {} if wanted == "none" else {"day off": timeline.off[rows]}
    if wanted == "all":
        columns |= {f"file: {name}": x[rows] for name, x in timeline.numbers.items()}
        columns |= category_flags(split, rows)
    return {name: panel.lay(x) for name, x in list(columns.items())[:MOST_COVARIATES]}


@cache
def _pipeline() -> Any:
    require_extra("neural", "chronos", "The chronos family")
    import torch
    from chronos import Chronos2Pipeline
    from huggingface_hub import snapshot_download
    from transformers.utils import logging

    torch.set_num_threads(1)
    logging.disable_progress_bar()
    try:
        folder = cached_model() or snapshot_download(MODEL)
    except OSError as error:
        raise StackbikeError(
            f"The chronos family could not download {MODEL} ({type(error).__name__}). "
            f"With a connection to Hugging Face, run: hf download {MODEL}"
        ) from None
    return Chronos2Pipeline.from_pretrained(folder)


def cached_model() -> str | None:
    """The model's folder, if it has been downloaded. This never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(MODEL, "model.safetensors")
    return str(Path(weights).parent) if isinstance(weights, str) else None


def why_unsuited(task: Task) -> str | None:
    require_extra("neural", "chronos", "The chronos family")
    if task.settings.one_step:
        return "one-step evaluation would take a pass of the whole network for every step"
    return why_no_panel(task)


def cost(params: Params) -> float:
    return params["context"] / 200 * {"none": 1, "calendar": 1.5, "all": 5}[params["covariates"]]


FAMILY = Family(predict, cost, why_unsuited=why_unsuited, version=versioned(1))
