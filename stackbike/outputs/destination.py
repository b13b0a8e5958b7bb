"""Refuse an output path that would cost the user a file."""

from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.store.entries import weights_path
from stackbike.store.project import Project


def check_destination(project: Project, out: Path | None, *inputs: object) -> None:
    if out is None:
        return
    settings = project.task.settings
    names = [settings.train, settings.test, settings.sample, settings.wide_calendar]
    names += [file for join in settings.joins for file in join.files]
    own = [project.folder / name for name in names if name]
    sources = [*own, *(source for source in inputs if isinstance(source, Path))]
    if out.exists() and any(out.samefile(source) for source in sources if source.exists()):
        raise StackbikeError(f"--out {out} is one of the input files. Choose another name.")
    if out.is_dir() or out.suffix.lower() != ".csv":
        raise StackbikeError(f"--out {out} must name a file that ends in .csv.")


def check_not_an_entry(project: Project, out: Path | None, *inputs: object) -> None:
    """For a file without weights of its own, which must not sit beside another's."""
    check_destination(project, out, *inputs)
    if out and weights_path(out).exists():
        raise StackbikeError(f"--out {out} is an entry that `blend` wrote. Choose another name.")
