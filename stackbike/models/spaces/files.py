"""Read and validate search spaces. A workspace's files take the place of the built-in ones."""

import re
import tomllib
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.models.family import Params
from stackbike.models.spaces.estimator import read_estimator
from stackbike.models.spaces.space import TRAITS, Parameter, Space
from stackbike.store.records import IMPORTED

FOLDER = "search_spaces"
MODELLING = "_modelling"
KEYS = {
    "default": (bool, "true or false"),
    "extends": (str, f'a name in quotes, like "{MODELLING}"'),
    "estimator": (dict, "a table, headed [estimator]"),
    "parameters": (dict, "a table, headed [parameters]"),
    "starts": (list, "tables, each headed [[starts]]"),
}
Parameters = dict[str, Parameter]


def space_files(workspace: Path | None = None) -> dict[str, Path]:
    """The file behind each name; without a workspace, the built-in ones."""
    folders = [_builtin_folder(), *([workspace / FOLDER] if workspace else [])]
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*.toml")))
    return {path.stem.lower(): path for path in paths}


def builtin_parameters(name: str) -> Parameters:
    files = space_files()
    return {key: parameter for _, key, parameter in _declared(files[name], files)}


def read_space(workspace: Path, name: str) -> Space:
    files = space_files(workspace)
    path, content = files[name], _read(files[name])
    estimator, builtin_starts = None, []
    if "estimator" in content:
        _check_name(path, name)
        known = builtin_parameters(MODELLING)
        estimator = read_estimator(path, content["estimator"], workspace)
    elif original := space_files().get(name):
        known, builtin_starts = builtin_parameters(name), _read(original).get("starts", [])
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
        for number, start in enumerate(content.get("starts", []), start=1)
    ]
    return Space(name, parameters, starts, content.get("default", False), estimator)


def _builtin_folder() -> Path:
    """A wheel installs the folder under a name of its own; a checkout has it at the top."""
    installed = find_spec("stackbike_search_spaces")
    if installed and installed.submodule_search_locations:
        return Path(next(iter(installed.submodule_search_locations)))
    return Path(__file__).parents[3] / FOLDER


def _read(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise StackbikeError(f"{path} is not valid TOML in UTF-8: {error}") from None
    for key, value in content.items():
        if key not in KEYS:
            raise StackbikeError(f"{path}: unknown key `{key}`. Use {', '.join(KEYS)}.")
        kind, form = KEYS[key]
        if not isinstance(value, kind) or (
            kind is list and any(type(v) is not dict for v in content[key])
        ):
            raise StackbikeError(f"{path}: `{key}` must be {form}.")
    return content


def _check_name(path: Path, name: str) -> None:
    if name == IMPORTED or not re.fullmatch(r"\w[\w-]*", name):
        raise StackbikeError(
            f"{path}: a family's name has only letters, digits, _ and -, and is not "
            f"{IMPORTED!r}. Rename the file."
        )


def _declared(path: Path, files: dict[str, Path]) -> list[tuple[Path, str, Parameter]]:
    """Each parameter with its file: those that `path` extends, then its own."""
    sources = [path]
    if base := _read(path).get("extends"):
        shared = [name for name in files if name.startswith("_")]
        if base not in shared or "extends" in _read(files[base]):
            raise StackbikeError(
                f"{path}: it extends {base!r}, but can only extend a shared file that extends no "
                f"other. The shared files are {', '.join(shared)}."
            )
        sources.insert(0, files[base])
    return [
        (source, key, _parameter(source, key, entry))
        for source in sources
        for key, entry in _read(source).get("parameters", {}).items()
    ]


def _parameter(path: Path, key: str, entry: Any) -> Parameter:
    fields = Parameter.__dataclass_fields__.keys()
    if not isinstance(entry, dict) or not entry.keys() <= fields:
        raise StackbikeError(
            f"{path}: `{key}` must be a table with keys among {', '.join(fields)}. "
            f"To hold it at one value, write {key} = {{ choices = [VALUE] }}."
        )
    parameter = Parameter(**entry)
    if fault := parameter.fault():
        raise StackbikeError(f"{path}: `{key}` {fault}.")
    return parameter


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
        if key == "needs" and value in TRAITS:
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
