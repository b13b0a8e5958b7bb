"""Amazon's pretrained Chronos-2, which forecasts without being fitted."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stackbike.errors import StackbikeError, require_extra
from stackbike.models.family import Distribution, Family, Params
from stackbike.models.problem import Problem
from stackbike.models.series.batches import completed, why_irregular
from stackbike.models.series.prompts import Prompts, make_prompts
from stackbike.task.task import Task

MODEL = "amazon/chronos-2"
BATCH_CHANNELS = 100
CREDIT = 8  # it has learned from other data, so it counts about as much as all fitted families do


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    return distribution(problem, params).values


def distribution(problem: Problem, params: Params) -> Distribution:
    levels = np.array(_pipeline().quantiles)
    values = np.full((len(problem.split.future), len(levels)), np.nan)
    for prompts in make_prompts(problem, params["context"], params["covariates"], params["group"]):
        values[prompts.rows] = _continued(prompts, levels)[prompts.cells]
    point = completed(problem, problem.metric.point_of_quantiles(values, levels).copy())
    return Distribution(point, levels, np.sort(values).T)


def _continued(prompts: Prompts, levels: np.ndarray) -> np.ndarray:
    """Groups by series by steps ahead by levels. A long stretch builds on its own medians."""
    pipeline, targets, parts = _pipeline(), prompts.targets, []
    longest, steps = pipeline.model_prediction_length, targets.shape[2]
    for origin in range(prompts.context, steps, longest):
        before, ahead = slice(origin - prompts.context, origin), slice(origin, origin + longest)
        inputs = [
            {
                "target": target[:, before],
                "past_covariates": {
                    name: x[group, before] for name, x in (prompts.known | prompts.past).items()
                },
                "future_covariates": {name: x[group, ahead] for name, x in prompts.known.items()},
            }
            for group, target in enumerate(targets)
        ]
        answers = pipeline.predict(inputs, min(longest, steps - origin), BATCH_CHANNELS)
        parts.append(np.stack([answer.numpy().swapaxes(1, 2) for answer in answers]))
        targets[:, :, ahead] = parts[-1][..., np.abs(levels - 0.5).argmin()]
    return np.concatenate(parts, axis=2).astype(float)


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
    pipeline = Chronos2Pipeline.from_pretrained(folder)
    # Three times as fast on a processor that has this type, and many times slower on others.
    if hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16"):
        pipeline.model.to(torch.bfloat16)
    return pipeline


def cached_model() -> str | None:
    """The model's folder, if it has been downloaded. This never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(MODEL, "model.safetensors")
    return str(Path(weights).parent) if isinstance(weights, str) else None


def why_unsuited(task: Task) -> str | None:
    require_extra("neural", "chronos", "The chronos family")
    if task.settings.one_step:
        return "one-step evaluation would take a pass of the whole network for every step"
    return why_irregular(task)


def cost(params: Params) -> float:
    """10,000 steps are 625 patches of up to 5 ms, for the target and again for each covariate."""
    channels = {"none": 1, "calendar": 1.5, "all": 5}[params["covariates"]]
    return 3 * channels * min(1, params["context"] / 2048) ** 0.5


FAMILY = Family(
    predict,
    cost,
    why_unsuited=why_unsuited,
    version="2",
    credit=CREDIT,
    reads_ahead=True,
    distribution=distribution,
)
