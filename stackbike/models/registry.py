"""Find families by name: the built-in ones, and those that a workspace's TOML files define."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.models.family import Family
from stackbike.models.spaces.files import read_space, space_files
from stackbike.models.spaces.space import Space
from stackbike.models.tabular.custom import check_estimator, custom_family


def family_names(workspace: Path) -> list[str]:
    return sorted(name for name in space_files(workspace) if not name.startswith("_"))


def choose_spaces(workspace: Path, names: Sequence[str] = ()) -> list[Space]:
    """The spaces of these families, or of the default ones."""
    known = family_names(workspace)
    for name in names:
        if name not in known:
            raise StackbikeError(
                f"There is no model family {name!r}. Choose from {', '.join(known)}."
            )
    spaces = [read_space(workspace, name) for name in sorted(set(names)) or known]
    chosen = [space for space in spaces if names or space.by_default]
    for space in chosen:
        if space.estimator is not None:
            check_estimator(space)
    return chosen


def load_family(name: str, estimator: dict | None = None) -> Family:
    if estimator is not None:
        return custom_family(name, estimator)
    return import_module(f"stackbike.models.families.{name}").FAMILY
