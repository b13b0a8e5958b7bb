"""The one table in an Excel or OpenDocument workbook."""

import csv
import io
from datetime import date
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from stackbike.errors import StackbikeError


def sheet_text(path: Path, name: str) -> str:
    """The sheet as tab-separated text, a line for each row, so that it is read as any file is."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # which has none that the library can read
            sheets = {
                title: _rows(book.get_sheet_by_name(title, load_merged_cells=merges))
                for title in shown
            }
    except CalamineError as error:
        raise StackbikeError(
            f"{name} cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from None
    tables = [title for title, rows in sheets.items() if _holds_figures(rows)]
    if len(tables) > 1:
        raise StackbikeError(
            f"{name} has tables on several sheets: {', '.join(tables)}. "
            "Save the one to read in a file of its own, or hide the others."
        )
    text = io.StringIO()
    rows = sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])
    csv.writer(text, delimiter="\t").writerows(map(_written, row) for row in rows)
    return text.getvalue()


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down a column holds for each of those rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _holds_figures(rows: list[list[Any]]) -> bool:
    """A sheet of notes may have a date or a version, but no column of them."""
    return sum(any(isinstance(cell, int | float | date) for cell in row) for row in rows) > 2


def _written(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
