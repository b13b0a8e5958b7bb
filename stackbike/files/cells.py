"""The cells of each kind of source: delimited text, plain or compressed; Parquet; a DataFrame."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.delimited import Cells, decode, split_cells

MAX_BYTES = 2 * 10**9
MAX_PARQUET_CELLS = 500_000_000


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Turn what the readers of binary formats raise into one message."""
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, pa.ArrowException):
        raise StackbikeError(
            f"{name} is cut off, damaged or not what its name says. Save or download it again."
        ) from None
    except RuntimeError as error:  # a password, or a compression that Python lacks
        raise StackbikeError(f"{name} cannot be opened ({error}). Unpack it yourself.") from None


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An archive's files, without those that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not member.filename.startswith("__MACOSX/")
        and not member.filename.endswith(".DS_Store")
    ]


def text_cells(path: Path, name: str) -> Cells:
    return split_cells(decode(_content(path, name), name), name)


def parquet_cells(path: Path, name: str) -> Cells:
    import pyarrow.parquet

    with reporting_damage(name), pyarrow.parquet.ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
            raise StackbikeError(
                f"{name} has over {MAX_PARQUET_CELLS:,} cells, the limit. Keep fewer rows."
            )
        return frame_cells(file.read().to_pandas(integer_object_nulls=True))


def frame_cells(frame: pd.DataFrame) -> Cells:
    header = [str(label) for label in frame.columns]
    columns = [_as_arrow(column) for _, column in frame.items()]
    for level, label in reversed(list(enumerate(frame.index.names))):
        index = frame.index.get_level_values(level)
        if (label is not None or index.dtype.kind == "M") and str(label) not in header:
            header.insert(0, "" if label is None else str(label))
            columns.insert(0, _as_arrow(index.to_series()))
    return Cells(header, columns, np.arange(len(frame)) + 2)


def _as_arrow(column: pd.Series) -> pa.ChunkedArray:
    cells = pa.array(column if column.dtype.kind in "iufM" else column.astype("str"))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _content(path: Path, name: str) -> bytes:
    _require_within_limit(path.stat().st_size, name)
    with reporting_damage(name):
        match path.suffix.lower():
            case ".gz":
                return _gunzip(path, name)
            case ".zip":
                return _unzip(path, name)
            case _:
                return path.read_bytes()


def _gunzip(path: Path, name: str) -> bytes:
    with gzip.open(path) as file:
        # A gzip file does not state its true size, so measure before holding any of it.
        _require_within_limit(file.seek(MAX_BYTES + 1), name)
        file.seek(0)
        return file.read()


def _unzip(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        members = files_in(archive)
        if len(members) != 1:
            raise StackbikeError(
                f"{name} holds {len(members)} files, not one table. Unpack it and name one file."
            )
        _require_within_limit(members[0].file_size, name)
        return archive.read(members[0])


def _require_within_limit(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise StackbikeError(
            f"{name} holds over {MAX_BYTES / 1e9:g} GB of text, the limit. "
            "Keep fewer rows or columns, or save it as Parquet."
        )
