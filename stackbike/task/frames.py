"""Save DataFrames as a task's files, so that a workspace made in Python opens anywhere."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.cells import TEXT, as_pandas, flattened
from stackbike.task.sources import DATA_FOLDER


@contextmanager
def saved_frames(
    folder: Path,
    data: Path | pd.DataFrame | None,
    test: pd.DataFrame | None,
    sample: pd.DataFrame | None,
) -> Iterator[Path | None]:
    """Yield where the data is. Frames go to a new folder, which is removed if they are refused."""
    if not isinstance(data, pd.DataFrame):
        if test is not None or sample is not None:
            raise StackbikeError("`test` and `sample` go with a DataFrame of train rows.")
        yield data
        return
    places = (folder / DATA_FOLDER / f"frames-{number}" for number in count(1))
    place = next(place for place in places if not place.exists())
    place.mkdir(parents=True)
    try:
        for name, frame in {"train": data, "test": test, "sample_submission": sample}.items():
            if frame is not None:
                plain = _plain(flattened(as_pandas(frame)))
                plain.to_parquet(place / f"{name}.parquet", index=False)
        yield place
    except BaseException:
        shutil.rmtree(place)
        raise


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Parquet wants one type a column."""
    mixed = {
        name: TEXT for name, kind in frame.dtypes.items() if pd.api.types.is_object_dtype(kind)
    }
    return frame.astype(mixed)
