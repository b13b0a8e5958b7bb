"""A competition's zip, unpacked into a folder."""

import filecmp
import shutil
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from stackbike.errors import StackbikeError
from stackbike.files.cells import files_in, reporting_damage

MAX_UNPACKED_BYTES = 10 * 10**9
MAX_FILES = 1_000


def unpack(zip_path: Path, into: Path) -> Path:
    """Unpack a zip and the zips directly inside it, all or nothing. Return the files' folder."""
    into.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=into) as folder:
        draft = Path(folder)
        _extract(zip_path, draft, draft)
        for inner in [path for path in _files(draft) if path.suffix.lower() == ".zip"]:
            _extract(inner, inner.parent, draft)
            inner.unlink()
        root = _without_wrappers(draft)
        moves = {path: into / path.relative_to(root) for path in _files(root)}
        for path, place in moves.items():
            _require_free(place, path, into, zip_path.name)
        for path, place in moves.items():
            if not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                path.replace(place)
    return into


def _extract(zip_path: Path, folder: Path, draft: Path) -> None:
    with reporting_damage(zip_path.name), ZipFile(zip_path) as archive:
        members = files_in(archive)
        sizes = [path.stat().st_size for path in _files(draft)]
        sizes += [member.file_size for member in members]
        if sum(sizes) > MAX_UNPACKED_BYTES or len(sizes) > MAX_FILES:
            raise StackbikeError(
                f"{zip_path.name} unpacks to over {MAX_UNPACKED_BYTES / 1e9:g} GB or "
                f"{MAX_FILES:,} files, the limit. Unpack the tables yourself and give their folder."
            )
        for member in members:
            path = folder / _relative_path(member.filename, zip_path.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            part = path.with_name(f".part-{path.name}")
            with archive.open(member) as source, part.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            if _differs(path, part):
                raise StackbikeError(
                    f"{zip_path.name} holds a second, different {path.name}. "
                    "Unpack the one you want yourself and give its folder."
                )
            part.replace(path)


def _relative_path(member: str, archive: str) -> Path:
    path = PureWindowsPath(member)  # it knows both kinds of slash, and drives
    if path.anchor or ".." in path.parts or not path.parts:
        raise StackbikeError(
            f"{archive} would write {member!r} outside its folder. Get a sound copy of the zip."
        )
    return Path(*path.parts)


def _require_free(place: Path, new: Path, into: Path, archive: str) -> None:
    if not place.parent.resolve().is_relative_to(into.resolve()):
        raise StackbikeError(f"{place.parent} links outside {into}. Unpack {archive} elsewhere.")
    if _differs(place, new):
        raise StackbikeError(
            f"{place} exists and differs from the one in {archive}. Move it away, then try again."
        )


def _differs(old: Path, new: Path) -> bool:
    return old.exists() and not filecmp.cmp(old, new, shallow=False)


def _without_wrappers(folder: Path) -> Path:
    """Zipping a folder puts everything one level down."""
    entries = list(folder.iterdir())
    return _without_wrappers(entries[0]) if len(entries) == 1 and entries[0].is_dir() else folder


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
