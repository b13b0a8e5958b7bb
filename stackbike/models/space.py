"""Search spaces: TOML files of parameter ranges and starting configurations."""

import tomllib
from dataclasses import dataclass, field
from importlib.util import find_spec
from math import sqrt
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.models.family import Params

FOLDER = "search_spaces"
TRAITS = ("forward", "interleaved", "parts", "subdaily", "covariates", "years")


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
        return round(middle) if self.whole else middle

    def fault(self) -> str | None:
        if self.low is None and self.high is None:
            plain = (str, int, float)
            if not isinstance(self.choices, list) or not self.choices:
                return "needs `low` and `high`, or a list of `choices`"
            if not all(isinstance(choice, plain) for choice in self.choices):
                return "may only have text, numbers and booleans as `choices`"
        elif self.choices or not (
            isinstance(self.low, int | float) and isinstance(self.high, int | float)
        ):
            return "needs numbers for both `low` and `high`, and then no `choices`"
        elif not self.low <= self.high:
            return f"has low = {self.low} above high = {self.high}"
        elif self.log and self.low <= 0:
            return f"has log = true, so `low` must be above 0, not {self.low}"
        if self.needs not in (None, *TRAITS):
            return f"needs {self.needs!r}, which is not one of {', '.join(TRAITS)}"
        if not self.allows(self.usual()):
            return f"has default = {self.default!r} outside its range"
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


def _builtin_folder() -> Path:
    """A wheel installs the folder under a name of its own; a checkout has it at the top."""
    installed = find_spec("stackbike_search_spaces")
    if installed and installed.submodule_search_locations:
        return Path(next(iter(installed.submodule_search_locations)))
    return Path(__file__).parents[2] / FOLDER


def space_files(workspace: Path) -> dict[str, Path]:
    """The workspace's own files take the place of built-in ones with the same name."""
    folders = (_builtin_folder(), workspace / FOLDER)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def read_space(workspace: Path, name: str) -> Space:
    files = space_files(workspace)
    path, content = files[name], _read(files[name])
    parameters = _parameters(path, content)
    if base := content.get("extends"):
        if str(base) not in files:
            raise StackbikeError(f"{path}: it extends {base!r}, but there is no {base}.toml.")
        parameters = _parameters(files[base], _read(files[base])) | parameters
    if "estimator" not in content:
        _check_names(path, parameters, name)
    starts = content.get("starts", [])
    for number, start in enumerate(starts, start=1):
        for key, value in start.items():
            valid = key in parameters and parameters[key].allows(value)
            if not valid and not (key == "needs" and value in TRAITS):
                raise StackbikeError(
                    f"{path}: start {number} has {key} = {value!r}, which [parameters] does not "
                    "allow. Change the start or the parameter."
                )
    return Space(name, parameters, starts, content.get("default", False), content.get("estimator"))


def _read(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise StackbikeError(f"{path} is not valid TOML: {error}") from None
    kinds = {"default": bool, "extends": str, "estimator": dict, "parameters": dict, "starts": list}
    for key, value in content.items():
        if key not in kinds:
            raise StackbikeError(f"{path}: unknown key `{key}`. Use {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]) or (
            key == "starts" and not all(isinstance(start, dict) for start in value)
        ):
            raise StackbikeError(f"{path}: `{key}` has the wrong form; see docs/models.md.")
    return content


def _parameters(path: Path, content: dict[str, Any]) -> dict[str, Parameter]:
    parameters = {}
    for name, entry in content.get("parameters", {}).items():
        known = Parameter.__dataclass_fields__.keys()
        if not isinstance(entry, dict) or not entry.keys() <= known:
            raise StackbikeError(
                f"{path}: `{name}` must be a table with keys among {', '.join(known)}."
            )
        parameters[name] = Parameter(**entry)
        if fault := parameters[name].fault():
            raise StackbikeError(f"{path}: `{name}` {fault}.")
    return parameters


def _check_names(path: Path, parameters: dict[str, Parameter], name: str) -> None:
    """An edited file may change ranges, but a name that the model never reads is a mistake."""
    original = _builtin_folder() / f"{name}.toml"
    if not original.exists():
        raise StackbikeError(f"{path}: a family of your own needs an [estimator] table.")
    content = _read(original)
    known = _parameters(original, content)
    if base := content.get("extends"):
        shared = original.with_stem(base)
        known = _parameters(shared, _read(shared)) | known
    for key, parameter in parameters.items():
        if key not in known:
            raise StackbikeError(
                f"{path}: {name} has no parameter `{key}`. It has {', '.join(known)}."
            )
        words = [choice for choice in known[key].choices if isinstance(choice, str)]
        if words and not (parameter.choices and set(parameter.choices) <= set(words)):
            raise StackbikeError(
                f"{path}: the choices of `{key}` must be among {', '.join(words)}."
            )
    for key in known.keys() - parameters.keys():
        parameters[key] = Parameter(choices=[known[key].usual()])
