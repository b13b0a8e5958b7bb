"""What `stackbike models` does: list the families, and hand out editable copies of their spaces."""

from dataclasses import dataclass
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text
from stackbike.models.registry import family_names
from stackbike.models.spaces.files import FOLDER, read_space, space_files
from stackbike.models.spaces.space import Space
from stackbike.text import table


@dataclass(frozen=True, repr=False)
class Families:
    spaces: list[Space]
    own_files: dict[str, str]  # for the families that the workspace defines or edits

    @classmethod
    def read(cls, workspace: Path) -> "Families":
        builtin, files = space_files(), space_files(workspace)
        own = {n: f"{FOLDER}/{path.name}" for n, path in files.items() if path != builtin.get(n)}
        return cls([read_space(workspace, name) for name in family_names(workspace)], own)

    def __repr__(self) -> str:
        rows = [
            (s.name, "yes" if s.by_default else "no", self.own_files.get(s.name, "built in"))
            for s in sorted(self.spaces, key=lambda space: not space.by_default)
        ]
        return table([("family", "default", "search space"), *rows])


def copy_space(workspace: Path, name: str) -> Path:
    builtin, name = space_files(), name.lower().removesuffix(".toml")
    if name not in builtin:
        raise StackbikeError(
            f"There is no built-in search space {name!r}. Choose from {', '.join(builtin)}."
        )
    copy = workspace / FOLDER / builtin[name].name
    if (current := space_files(workspace)[name]).parent == copy.parent:
        raise StackbikeError(f"{current} exists already. Edit it, or delete it to start afresh.")
    write_text(copy, builtin[name].read_text("utf-8"))
    return copy
