"""A search space: parameter ranges and starting configurations."""

import json
from dataclasses import dataclass, field, replace
from math import isfinite, sqrt
from typing import Annotated, Any, NamedTuple, TypeGuard

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, with_config

from stackbike.files.validation import must_be
from stackbike.models.family import Params

TRAITS = (
    "forward",
    "interleaved",
    "parts",
    "subdaily",
    "covariates",
    "years",
    "panel",
    "weekdays",
    "sparse",
)
TURNS_APART = 10  # where starts name none: a family's first has turn 10, and its second 20


def _traits(needs: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := [trait for trait in needs if trait not in TRAITS]:
        raise ValueError(f"has {unknown[0]!r}, which is not one of {', '.join(TRAITS)}")
    return needs


Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    must_be("a name in quotes, or a list of them"),
]
Traits = Annotated[Names, AfterValidator(_traits)]  # a task must have them all
Switch = Annotated[StrictBool, must_be("true or false")]
Number = Annotated[
    Annotated[int, Field(strict=True)] | Annotated[float, Field(strict=True, allow_inf_nan=False)],
    must_be("a finite number"),
]
Choices = Annotated[list[bool | int | float | str], must_be("a list of text, numbers or booleans")]


def _is_number(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and isfinite(value)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Parameter:
    low: Number | None = None
    high: Number | None = None
    log: Switch = False
    choices: Choices = field(default_factory=list)
    default: Any = None
    needs: Traits = ()  # without these, the parameter makes no difference
    search: Switch = True  # otherwise only starts set it

    def __post_init__(self) -> None:
        if self.low is None or self.high is None:
            if not self.choices or self.low != self.high:
                raise ValueError("needs `low` and `high`, or a list of `choices`")
        elif self.choices:
            raise ValueError("has a range, so it cannot have `choices` too")
        elif self.low > self.high:
            raise ValueError(f"has low = {self.low} above high = {self.high}")
        elif self.log and self.low <= 0:
            raise ValueError(f"has log = true, so `low` must be above 0, not {self.low}")

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def edges(self) -> list[Any]:
        """Every choice, or both ends of the range."""
        if self.low is None or self.high is None:
            return self.choices
        return [self.low, self.high] if self.whole else [float(self.low), float(self.high)]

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

    def stored_or_usual(self, value: Any) -> Any:
        """Any number will do for a number, since a workspace may have widened the range."""
        numeric = all(map(_is_number, (value, *self.edges)))
        return value if numeric or self.allows(value) else self.usual()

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


class Start(NamedTuple):
    params: Params
    turn: float = TURNS_APART  # lower runs sooner, so that a short search has what gives most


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

    def relevant(self, traits: set[str]) -> dict[str, Parameter]:
        """The parameters that matter for a task with these traits."""
        return {n: p for n, p in self.parameters.items() if traits.issuperset(p.needs)}

    def searched(self, traits: set[str]) -> dict[str, Parameter]:
        return {name: each for name, each in self.relevant(traits).items() if each.search}

    def portfolio(self, traits: set[str]) -> list[Start]:
        """The distinct starting configurations for such a task."""
        relevant, distinct = self.relevant(traits), list[Start]()
        for start in self.starts or [{}]:
            params = self.defaults | {n: value for n, value in start.items() if n in relevant}
            new = all(params != each.params for each in distinct)
            if new and traits.issuperset(start.get("needs", ())):
                distinct.append(Start(params, start.get("turn", TURNS_APART * (len(distinct) + 1))))
        return distinct
