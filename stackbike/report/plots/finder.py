"""One chart for thousands of series. The page unpacks the numbers of whichever is asked for."""

import json
import zlib
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import pandas as pd

from stackbike.report.plots.figure import Spec, plain


@dataclass(frozen=True)
class Finder:
    sentences: dict[str, str]  # by name, in the order of each line's columns
    lines: list[Spec]
    layout: Spec
    recent: list[Any] | None  # the stretch to start on, if the whole is a smear

    @property
    def spec(self) -> Spec:
        drawing = plain({"lines": self.lines, "layout": self.layout, "recent": self.recent})
        return drawing | {"names": list(self.sentences), "sentences": list(self.sentences.values())}

    @property
    def size(self) -> int:
        return len(json.dumps(self.spec))


def packed(name: str, table: pd.DataFrame, listed: bool = False, **trace: Any) -> Spec:
    """A line for each column. A `listed` one is in the table under the chart too."""
    numbers = b64encode(zlib.compress(table.to_numpy("<f4").T.tobytes())).decode()
    return {"name": name, "x": table.index, "packed": numbers, "listed": listed, **trace}
