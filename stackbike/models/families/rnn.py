"""A two-layer LSTM that reads 24 steps of the busiest series and predicts the next for all."""

from typing import TYPE_CHECKING

import numpy as np

from stackbike.errors import require_extra
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.departures import departures, why_no_panel
from stackbike.models.structural.adjustments import structural_family
from stackbike.task.task import Task

if TYPE_CHECKING:
    from torch import Tensor

WINDOW = 24
BATCH = 32
INPUT_SERIES = 64


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    require_extra("neural", "torch", "The rnn family")
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    history = departures(problem, params["covariates"]).around_level(params["level_days"])
    network = _Network(history.panel.busiest(INPUT_SERIES), history.panel.shape[1], params["units"])
    network.train(history.past, params)
    with torch.inference_mode():
        return history.walk(WINDOW, lambda steps: network(torch.tensor(steps[None]))[0].numpy())


class _Network:
    def __init__(self, inputs: np.ndarray, series: int, units: int) -> None:
        from torch import nn

        self.inputs = inputs
        # With no biases, a usual window gives a usual step, and long blocks do not drift.
        self.recurrent = nn.LSTM(len(inputs), units, num_layers=2, bias=False, batch_first=True)
        self.head = nn.Linear(units, series, bias=False)
        # A linear path from each series' own window, which a small shared state cannot carry.
        self.own = nn.Linear(WINDOW, 1, bias=False)
        nn.init.zeros_(self.own.weight)

    def __call__(self, windows: "Tensor") -> "Tensor":
        """From windows by steps by series, to windows by series."""
        states, _ = self.recurrent(windows[:, :, self.inputs])
        return self.head(states[:, -1]) + self.own(windows.mT)[..., 0]

    def train(self, table: np.ndarray, params: Params) -> None:
        import torch

        seen = torch.tensor(np.isfinite(table))
        padded = torch.tensor(np.pad(np.nan_to_num(table), ((WINDOW, 0), (0, 0)))).float()
        steps = seen.any(dim=1).nonzero()[:, 0]
        layers = torch.nn.ModuleList([self.recurrent, self.head, self.own])
        optimiser = torch.optim.AdamW(
            layers.parameters(), params["learning_rate"], weight_decay=params["weight_decay"]
        )
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, params["updates"])
        for batch in steps[torch.randint(len(steps), (params["updates"], BATCH))]:
            errors = self(padded[batch[:, None] + torch.arange(WINDOW)]) - padded[batch + WINDOW]
            optimiser.zero_grad()
            errors[seen[batch]].square().mean().backward()
            optimiser.step()
            schedule.step()


def why_unsuited(task: Task) -> str | None:
    require_extra("neural", "torch", "The rnn family")
    return why_no_panel(task)


def cost(params: Params) -> float:
    return 1 + params["updates"] * params["units"] * 1.5e-4


FAMILY = structural_family(predict, cost=cost, why_unsuited=why_unsuited)
