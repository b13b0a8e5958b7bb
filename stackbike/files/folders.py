"""A competition's zip, unpacked into a folder."""

from pathlib import Path
from zipfile import ZipFile


def unpack(zip_path: Path, into: Path) -> Path:
    with ZipFile(zip_path) as archive:
        archive.extractall(into)
    return into
