"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = pa.array(
    [
        *("", "-", "--", "?", ".", "na", "n/a", "<na>", "nan", "none", "null", "\\n"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    ]
)
# By decimal mark, and for RE2, which both Arrow and DuckDB use.
GROUPING = {".": r"[, '\x{2019}]", ",": r"[. '\x{2019}]"}
NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
    for mark, group in GROUPING.items()
}


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's distinct cells, read once with each decimal mark."""

    missing: np.ndarray
    readings: dict[str, np.ndarray]  # NaN where a cell is no number with that mark

    def strays(self, mark: str) -> np.ndarray:
        """The cells that are neither missing nor numbers."""
        return np.isnan(self.readings[mark]) & ~self.missing

    @property
    def marks(self) -> list[str]:
        """The decimal marks that read the most cells."""
        strays = {mark: self.strays(mark).sum() for mark in self.readings}
        return [mark for mark in strays if strays[mark] == min(strays.values())]

    @property
    def disputed(self) -> np.ndarray:
        """The cells, such as 1.234, that are one number with a point and another with a comma."""
        return np.abs(self.readings["."] - self.readings[","]) > 0


def read_numerals(cells: pa.Array) -> Numerals:
    if pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type):
        return _certain(cells.to_numpy(zero_copy_only=False).astype(float))
    if pa.types.is_floating(cells.type):
        # By way of its shortest text, a float32 gives the same bits as it does in a CSV file.
        return _certain(cells.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False))
    if holds(pc.ascii_is_decimal(cells)).all():
        return _certain(cells.cast(pa.float64()).to_numpy())
    text = pc.utf8_trim_whitespace(cells.fill_null(""))
    if not holds(pc.string_is_ascii(text)).all():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    missing = holds(pc.is_in(pc.ascii_lower(text), MISSING))
    return Numerals(missing, {mark: _read(text, mark) for mark in NUMBER})


def holds(flags: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's, with null as false."""
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _certain(numbers: np.ndarray) -> Numerals:
    return Numerals(np.isnan(numbers), dict.fromkeys(".,", _finite(numbers)))


def _read(text: pa.Array, mark: str) -> np.ndarray:
    fits = holds(pc.match_substring_regex(text, NUMBER[mark]))
    plain = pc.replace_substring_regex(text.filter(fits), GROUPING[mark], "")
    numbers = np.full(len(text), np.nan)
    numbers[fits] = pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy()
    return _finite(numbers)


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)  # adding 0 turns -0 into 0
