"""Downloads reach the workspace whole, and never replace the user's files."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stackbike.errors import StackbikeError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move to `folder` if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=folder) as scratch:
        stage = Path(scratch)
        yield stage
        files = sorted(path for path in stage.rglob("*") if path.is_file())
        moves = {file: folder / file.relative_to(stage) for file in files}
        for file, target in moves.items():
            if target.exists() and not filecmp.cmp(file, target, shallow=False):
                raise StackbikeError(
                    f"{target} already exists and differs from the download. "
                    "Move it away, or start in an empty folder."
                )
        for file, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
