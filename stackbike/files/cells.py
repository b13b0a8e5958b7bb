"""The cells of each kind of source: delimited text, a workbook, Parquet or a DataFrame."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.delimited import Cells, decode, split_cells
from stackbike.files.workbooks import sheet_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 2 * 10**9
MAX_PARQUET_CELLS = 500_000_000
# Text held by Arrow, with NaN where it is missing. From pandas 3 on, this is plain `str`.
TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", np.nan)
)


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
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        if zipfile.is_zipfile(path):
            with reporting_damage(name), zipfile.ZipFile(path) as archive:
                _require_within_limit(sum(part.file_size for part in files_in(archive)), name)
        return split_cells(sheet_text(path, name), name)
    return split_cells(decode(_content(path, name), name), name)


def parquet_cells(path: Path, name: str) -> Cells:
    import pyarrow.parquet

    with reporting_damage(name), pyarrow.parquet.ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
            raise StackbikeError(
                f"{name} has over {MAX_PARQUET_CELLS:,} cells, the limit. Keep fewer rows."
            )
        return frame_cells(flattened(as_pandas(file.read()), unnamed=""))


def as_pandas(data: Any) -> pd.DataFrame:
    """A frame of pandas, or of any library that speaks Arrow, such as polars."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.to_frame() if data.ndim == 1 else data
    if not hasattr(data, "__arrow_c_stream__") or not hasattr(data, "schema"):
        raise StackbikeError(
            f"A {type(data).__name__} is not a table. Give a path, or a pandas or polars frame."
        )
    table = pa.table(data)
    for at, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):  # older Arrow cannot hand over polars' categories
            kind = pa.dictionary(pa.int32(), field.type.value_type)
            table = table.set_column(at, field.name, table[at].cast(kind))
    return table.to_pandas(integer_object_nulls=True)


def flattened(frame: pd.DataFrame, unnamed: str = "index") -> pd.DataFrame:
    """The frame with periods as their first moments, and an index of times or names as columns."""
    columns = [(str(label), _timed(column)) for label, column in frame.items()]
    for level, label in reversed(list(enumerate(frame.index.names))):
        index = _timed(frame.index.get_level_values(level).to_series())
        if label is None:
            is_data = index.dtype.kind == "M" and not any(index.equals(c) for _, c in columns)
        else:
            is_data = str(label) not in dict(columns)
        if is_data:
            columns.insert(0, (unnamed if label is None else str(label), index))
    flat = pd.DataFrame(dict(enumerate(column for _, column in columns)), copy=False)
    return flat.set_axis([label for label, _ in columns], axis=1)


def _timed(column: pd.Series) -> pd.Series:
    times = column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else column
    return times.reset_index(drop=True)


def frame_cells(frame: pd.DataFrame) -> Cells:
    header = [str(label) for label in frame.columns]
    columns = [_as_arrow(column) for _, column in frame.items()]
    return Cells(header, columns, np.arange(len(frame)) + 2)


def _as_arrow(column: pd.Series) -> pa.ChunkedArray:
    cells = pa.array(column if column.dtype.kind in "iufM" else column.astype(TEXT))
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
