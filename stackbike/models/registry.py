"""Find families by name: the built-in ones, and those that a workspace's TOML files define."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.models.family import Family, Params
from stackbike.models.spaces.estimator import unknown_parameters
from stackbike.models.spaces.files import MODELLING, builtin_parameters, read_space, space_files
from stackbike.models.spaces.space import Space
from stackbike.models.tabular.custom import check_estimator, custom_family
from stackbike.store.records import Member

DEFAULT = "default"


def family_names(workspace: Path) -> list[str]:
    return sorted(name for name in space_files(workspace) if not name.startswith("_"))


def choose_spaces(workspace: Path, names: Sequence[str] = ()) -> list[Space]:
    """The spaces of these families. `default`, or no name at all, stands for the default ones."""
    known = family_names(workspace)
    for name in names:
        if name not in (DEFAULT, *known):
            raise StackbikeError(
                f"There is no model family {name!r}. Choose from {DEFAULT}, {', '.join(known)}."
            )
    defaults = not names or (DEFAULT in names and DEFAULT not in known)
    spaces = [read_space(workspace, name) for name in known if defaults or name in names]
    chosen = [space for space in spaces if space.name in names or space.by_default]
    for space in chosen:
        if space.estimator is not None:
            check_estimator(space)
    return chosen


def load_family(name: str, estimator: dict | None = None) -> Family:
    if estimator is not None:
        return custom_family(name, estimator)
    if find_spec(module := f"stackbike.models.families.{name}") is None:
        raise StackbikeError(f"This stackbike has no family {name!r}. Tune and blend without it.")
    return import_module(module).FAMILY


def todays_params(member: Member, version: str) -> Params:
    """What the member lacks takes today's default, and what today's code cannot take is dropped."""
    known = builtin_parameters(member.family if member.estimator is None else MODELLING)
    params = {name: each.stored_or_usual(member.params.get(name)) for name, each in known.items()}
    if member.estimator is None:
        return params
    own = {name: value for name, value in member.params.items() if name not in known}
    if member.version != version:  # a modelling choice of its time is not the estimator's
        for name in unknown_parameters(member.estimator, own):
            del own[name]
    return params | own
