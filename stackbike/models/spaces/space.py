"""A search space: parameter ranges and starting configurations."""

import json
from dataclasses import dataclass, field, replace
from math import isfinite, sqrt
from typing import Any, TypeGuard

from stackbike.models.family import Params

TRAITS = ("forward", "interleaved", "parts", "subdaily", "covariates", "years")


def _is_number(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and isfinite(value)


@dataclass(frozen=True)
class Parameter:
    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: list[Any] = field(default_factory=list)
    default: Any = None
    needs: str | None = None  # a trait, without which the parameter makes no difference

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def edges(self) -> list[Any]:
        """Every choice, or both ends of the range."""
        kind = int if self.whole else float
        return (
            self.choices
            if self.low is None or self.high is None
            else [kind(self.low), kind(self.high)]
        )

    def allows(self, value: Any) -> bool:
        if self.low is None or self.high is None:
            return value in self.choices
        kinds = (int,) if self.whole else (int, float)
        return type(value) in kinds and self.low <= value <= self.high

    def usual(self) -> Any:
        """The default, else the first choice or the middle of the range."""
        if self.default is not None:
            return self.default
        if self.low is None or self.high is None:
            return self.choices[0]
        middle = sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        return self.nearest(round(middle) if self.whole else middle)

    def nearest(self, value: Any) -> Any:
        if self.allows(value):
            return value
        if not all(map(_is_number, (value, *self.edges))):
            return self.edges[0]
        return min(self.edges, key=lambda edge: abs(edge - value))

    def misfit(self, original: "Parameter") -> str | None:
        """Why this cannot take the place of a built-in parameter, whose numbers may change."""
        if all(type(edge) is int for edge in original.edges) and not original.choices:
            return None if all(type(edge) is int for edge in self.edges) else "takes whole numbers"
        if all(map(_is_number, original.edges)):
            return None if all(map(_is_number, self.edges)) else "takes numbers"
        if self.choices and all(choice in original.choices for choice in self.choices):
            return None
        return f"takes `choices` among {json.dumps(original.choices)}"

    def in_place_of(self, original: "Parameter") -> "Parameter":
        """Typed like the original: to scikit-learn, 1 is one feature and 1.0 is all of them."""
        if original.choices or original.whole:
            return self
        given = {"low": self.low, "high": self.high, "default": self.default}
        floats: Params = {key: float(value) for key, value in given.items() if _is_number(value)}
        return replace(self, choices=[float(choice) for choice in self.choices], **floats)

    def fault(self) -> str | None:
        if self.low is None and self.high is None:
            plain = (str, int, float)
            if not isinstance(self.choices, list) or not self.choices:
                return "needs `low` and `high`, or a list of `choices`"
            if not all(isinstance(choice, plain) for choice in self.choices):
                return "may only have text, numbers and booleans as `choices`"
        elif self.choices or not (_is_number(self.low) and _is_number(self.high)):
            return "needs numbers for both `low` and `high`, and then no `choices`"
        elif not self.low <= self.high:
            return f"has low = {self.low} above high = {self.high}"
        elif self.log and self.low <= 0:
            return f"has log = true, so `low` must be above 0, not {self.low}"
        if self.needs not in (None, *TRAITS):
            return f"needs {self.needs!r}, which is not one of {', '.join(TRAITS)}"
        return None


@dataclass(frozen=True)
class Space:
    name: str
    parameters: dict[str, Parameter]
    starts: list[Params]
    by_default: bool  # whether `tune` runs it without `--models`
    estimator: dict[str, Any] | None  # for a user's own scikit-learn estimator

    @property
    def defaults(self) -> Params:
        return {name: parameter.usual() for name, parameter in self.parameters.items()}

    def searched(self, traits: set[str]) -> dict[str, Parameter]:
        """The parameters that matter for a task with these traits."""
        return {n: p for n, p in self.parameters.items() if p.needs in (None, *traits)}

    def portfolio(self, traits: set[str]) -> list[Params]:
        """The distinct starting configurations for such a task, best first."""
        searched, distinct = self.searched(traits), []
        for start in self.starts or [{}]:
            params = self.defaults | {n: value for n, value in start.items() if n in searched}
            if start.get("needs") in (None, *traits) and params not in distinct:
                distinct.append(params)
        return distinct
