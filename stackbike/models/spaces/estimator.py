"""The `[estimator]` table of a search space, and the scikit-learn estimator that it describes."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, JsonValue

from stackbike.errors import StackbikeError
from stackbike.files.validation import must_be
from stackbike.models.family import Params

CLASS_RULE = 'a module and a name, like "sklearn.linear_model.Lasso"'
ARGUMENTS_RULE = "a table like { max_iter = 500 }, with any date or time in quotes"


class Estimator(BaseModel, extra="forbid"):
    maker: Annotated[str, Field(alias="class", pattern=r"^\w+(\.\w+)+$"), must_be(CLASS_RULE)]
    arguments: Annotated[dict[str, JsonValue], must_be(ARGUMENTS_RULE)] = {}
    features: Literal["standardised", "binned"] = "standardised"

    def with_source(self, *folders: Path) -> dict[str, Any]:
        """The table, with the text of the workspace's module if it names one.

        A trial thus holds all that it takes to fit it again: on another machine, or after an edit.
        """
        table = self.model_dump(by_alias=True)
        relative = Path(*self.maker.split(".")[:-1]).with_suffix(".py")
        for module in (folder / relative for folder in folders):
            if module.is_file():
                try:
                    return table | {"source": decode_source(module.read_bytes())}
                except (SyntaxError, UnicodeDecodeError):
                    raise StackbikeError(f"{module} cannot be read. Save it as UTF-8.") from None
        return table


def build(estimator: dict[str, Any], params: Params, seed: int) -> Any:
    """A new, unfitted estimator."""
    model, later = _made(estimator, params)
    settings = model.get_params()
    if unknown := [key for key in later if key not in settings]:
        names = ", ".join(inspect.signature(_maker(estimator)).parameters | settings) or "none"
        raise TypeError(f"it has no parameter `{unknown[0]}`. It has {names}")
    unseeded = [k for k, value in settings.items() if k.endswith("random_state") and value is None]
    model.set_params(**dict.fromkeys(unseeded, seed) | later)
    return model


def unknown_parameters(estimator: dict[str, Any], params: Params) -> list[str]:
    model, later = _made(estimator, params)
    unknown = later.keys() - model.get_params().keys()
    return [key for key in params if key in unknown and not key.startswith("estimator__")]


def _made(estimator: dict[str, Any], params: Params) -> tuple[Any, Params]:
    """The estimator, and what its maker does not take, which is left for `set_params`."""
    maker, given = _maker(estimator), estimator["arguments"] | params
    taken = inspect.signature(maker).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    later = {key: value for key, value in given.items() if key not in taken and not takes_any}
    model = maker(**{key: value for key, value in given.items() if key not in later})
    if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        raise TypeError("it is no scikit-learn regressor, with fit, predict and get_params")
    return model, later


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
