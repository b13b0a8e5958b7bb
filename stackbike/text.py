"""Pieces of the text that commands print."""

import sys
from collections.abc import Iterable, Sequence

ONE_STEP_LABEL = (
    "ONE STEP AHEAD: each row was scored knowing the true values before it, "
    "so these are not competition scores."
)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def table(rows: Iterable[Sequence[object]]) -> str:
    """Indented columns. Numbers line up on the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(len, column)) for column in columns]
    numeric = [all(cell.strip("-.0123456789") == "" for cell in c[1:] or c) for c in columns]
    lines = [
        [
            f"{cell:{'>' if right else '<'}{width}}"
            for cell, right, width in zip(row, numeric, widths, strict=True)
        ]
        for row in cells
    ]
    return "\n".join("  " + "  ".join(line).rstrip() for line in lines)


def tell(message: str) -> None:
    """Report progress. It goes to stderr, and leaves stdout to results."""
    print(message, file=sys.stderr)
