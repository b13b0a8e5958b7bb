"""Read and validate search spaces. A workspace's files take the place of the built-in ones."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from stackbike.errors import StackbikeError
from stackbike.files.validation import must_be, validated
from stackbike.models.family import Params
from stackbike.models.spaces.estimator import Estimator
from stackbike.models.spaces.space import Names, Number, Parameter, Space, Switch, Traits
from stackbike.store.records import IMPORTED

FOLDER = "search_spaces"
MODELLING = "_modelling"
Parameters = dict[str, Parameter]


def _table(entry: Any) -> Any:
    if not isinstance(entry, dict):
        raise ValueError("must be a table. To hold it at one value, write { choices = [VALUE] }")
    return entry


class SpaceFile(BaseModel, extra="forbid"):
    default: Switch = False
    extends: Names = ()  # a later file's parameter takes the place of an earlier one's
    estimator: Estimator | None = None
    parameters: dict[str, Annotated[Parameter, BeforeValidator(_table)]] = {}
    starts: Annotated[list[Params], must_be("tables, each headed [[starts]]")] = []


def space_files(workspace: Path | None = None) -> dict[str, Path]:
    """The file behind each name; without a workspace, the built-in ones."""
    folders = [_builtin_folder(), *([workspace / FOLDER] if workspace else [])]
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*.toml")))
    return {path.stem.lower(): path for path in paths}


def builtin_parameters(name: str) -> Parameters:
    return _builtin_parameters(_builtin_folder(), name)


@cache
def _builtin_parameters(folder: Path, name: str) -> Parameters:
    declared = _declared(folder / f"{name}.toml", space_files())
    return {key: parameter for _, key, parameter in declared}


def read_space(workspace: Path, name: str) -> Space:
    files = space_files(workspace)
    path, content = files[name], _read(files[name])
    estimator, builtin_starts = None, []
    if content.estimator:
        _check_name(path, name)
        known = builtin_parameters(MODELLING)
        estimator = content.estimator.with_source(path.parent, workspace)
    elif original := space_files().get(name):
        known, builtin_starts = builtin_parameters(name), _read(original).starts
    else:
        raise StackbikeError(
            f"{path}: {name} is not a built-in family. Add an [estimator] table, or give the file "
            "the name of the family that it changes."
        )

    # What a file leaves out is not searched, and keeps its built-in default.
    parameters = {key: Parameter(choices=[p.usual()], needs=p.needs) for key, p in known.items()}
    for source, key, parameter in _declared(path, files):
        if key not in known and estimator is None:
            raise StackbikeError(
                f"{source}: {name} has no parameter `{key}`. It has {', '.join(known)}."
            )
        parameters[key] = _checked(source, key, parameter, known.get(key))
    starts = [
        _start(f"{path}: start {number}", start, parameters, builtin_starts)
        for number, start in enumerate(content.starts, start=1)
    ]
    return Space(name, parameters, starts, content.default, estimator)


def _builtin_folder() -> Path:
    """A wheel installs the folder under a name of its own; a checkout has it at the top."""
    installed = find_spec("stackbike_search_spaces")
    if installed and installed.submodule_search_locations:
        return Path(next(iter(installed.submodule_search_locations)))
    return Path(__file__).parents[3] / FOLDER


def _read(path: Path) -> SpaceFile:
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise StackbikeError(f"{path} is not valid TOML in UTF-8: {error}") from None
    return validated(SpaceFile, content, path)


def _check_name(path: Path, name: str) -> None:
    if name == IMPORTED or not re.fullmatch(r"\w[\w-]*", name):
        raise StackbikeError(
            f"{path}: a family's name has only letters, digits, _ and -, and is not "
            f"{IMPORTED!r}. Rename the file."
        )


def _declared(path: Path, files: dict[str, Path]) -> list[tuple[Path, str, Parameter]]:
    """Each parameter with its file: those that `path` extends, then its own."""
    content, declared = _read(path), []
    shared = [name for name in files if name.startswith("_")]
    for base in content.extends:
        if base not in shared or (extended := _read(files[base])).extends:
            raise StackbikeError(
                f"{path}: it extends {base!r}, but can only extend a shared file that extends no "
                f"other. The shared files are {', '.join(shared)}."
            )
        declared += [(files[base], *pair) for pair in extended.parameters.items()]
    return declared + [(path, *pair) for pair in content.parameters.items()]


def _checked(path: Path, key: str, parameter: Parameter, original: Parameter | None) -> Parameter:
    if original is not None:
        if fault := parameter.misfit(original):
            raise StackbikeError(f"{path}: `{key}` {fault}.")
        parameter = parameter.in_place_of(original)
        if parameter.default == original.usual():  # a narrowed range may have left it behind
            parameter = replace(parameter, default=parameter.nearest(parameter.default))
    if not parameter.allows(parameter.usual()):
        raise StackbikeError(
            f"{path}: `{key}` has default = {parameter.default!r} outside its range."
        )
    return parameter


def _start(place: str, start: Params, parameters: Parameters, builtin: list[Params]) -> Params:
    """Built-in values move into a narrowed range. The user's own must lie in it."""
    fitted = dict(start)
    for key, value in start.items():
        if key in ("needs", "turn"):
            kind = dict[str, Traits] if key == "needs" else dict[str, Number]
            fitted |= validated(kind, {key: value}, place)
            continue
        if key in parameters and any(each.get(key) == value for each in builtin):
            value = parameters[key].nearest(value)
        elif key not in parameters or not parameters[key].allows(value):
            raise StackbikeError(
                f"{place} has {key} = {value!r}, which [parameters] does not allow. "
                "Change the start or the parameter."
            )
        fractional = all(type(edge) is float for edge in parameters[key].edges)
        fitted[key] = float(value) if fractional else value
    return fitted
