"""The `[estimator]` table of a search space, and the scikit-learn estimator that it describes."""

import inspect
import json
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.models.family import Params

KEYS = ("class", "arguments", "features")
FEATURES = ("standardised", "binned")


def read_estimator(path: Path, table: dict[str, Any], workspace: Path) -> dict[str, Any]:
    """The table, with the text of the workspace's module if it names one.

    A trial thus holds all that it takes to fit it again: on another machine, or after an edit.
    """
    estimator: dict[str, Any] = {"arguments": {}, "features": FEATURES[0]} | table
    if fault := _fault(estimator):
        raise StackbikeError(f"{path}: [estimator] {fault}.")
    relative = Path(*estimator["class"].split(".")[:-1]).with_suffix(".py")
    for module in (path.parent / relative, workspace / relative):
        if module.is_file():
            try:
                return estimator | {"source": decode_source(module.read_bytes())}
            except (SyntaxError, UnicodeDecodeError):
                raise StackbikeError(f"{module} cannot be read. Save it as UTF-8.") from None
    return estimator


def _fault(estimator: dict[str, Any]) -> str | None:
    words = str(estimator.get("class")).split(".")
    if unknown := [key for key in estimator if key not in KEYS]:
        return f"has the unknown key `{unknown[0]}`. Use {', '.join(KEYS)}"
    if len(words) < 2 or not all(word.isidentifier() for word in words):
        return 'needs a module and a name, like class = "sklearn.linear_model.Lasso"'
    if estimator["features"] not in FEATURES:
        return f"has features = {estimator['features']!r}. Use {' or '.join(FEATURES)}"
    if not isinstance(estimator["arguments"], dict):
        return "needs `arguments` as a table, like arguments = { max_iter = 500 }"
    try:
        json.dumps(estimator["arguments"])
    except TypeError:
        return "has a date or time among its `arguments`. Put it in quotes"
    return None


def build(estimator: dict[str, Any], params: Params, seed: int) -> Any:
    """A new, unfitted estimator. Names that its maker does not take go to `set_params`."""
    maker, given = _maker(estimator), estimator["arguments"] | params
    taken = inspect.signature(maker).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    model = maker(**{key: value for key, value in given.items() if key in taken or takes_any})
    if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        raise TypeError("it is no scikit-learn regressor, with fit, predict and get_params")
    settings = model.get_params()
    later = {key: value for key, value in given.items() if key not in taken and not takes_any}
    if unknown := [key for key in later if key not in settings]:
        names = ", ".join(taken | settings) or "none"
        raise TypeError(f"it has no parameter `{unknown[0]}`. It has {names}")
    unseeded = [k for k, value in settings.items() if k.endswith("random_state") and value is None]
    model.set_params(**dict.fromkeys(unseeded, seed) | later)
    return model


def _maker(estimator: dict[str, Any]) -> Callable[..., Any]:
    """An estimator's class, or a function in the user's own module that returns an estimator."""
    module, _, name = estimator["class"].rpartition(".")
    if "source" in estimator:
        return getattr(_own_module(module, estimator["source"]), name)
    maker = getattr(import_module(module), name)
    if not (inspect.isclass(maker) and hasattr(maker, "fit")):
        raise TypeError("it is no estimator's class, as it has no fit method")
    return maker


@cache
def _own_module(name: str, source: str) -> ModuleType:
    # Listed, as dataclasses require, but under a name that hides no installed package.
    module = ModuleType(f"workspace.{name}")
    sys.modules[module.__name__] = module
    exec(compile(source, f"{name}.py", "exec"), vars(module))
    return module
