"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5; $3.49, 15% or 20 kg."""

import re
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
STATION_MARKS = {"M": "", "T": "0"}  # weather services write these for missing and for a trace
MOST_CODES = 12  # a column with more distinct numbers measures something
# By decimal mark, and for RE2, which both Arrow and DuckDB use.
GROUPING = {".": r"[, '\x{2019}]", ",": r"[. '\x{2019}]"}
NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
    for mark, group in GROUPING.items()
}
CURRENCY = (
    r"(?:[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|Rs\.?|kr\.?)"
)
_AMOUNT = (
    rf"^(?P<lead>[-+(]?)\s*(?P<before>{CURRENCY}?)\s*"
    r"(?P<number>[-+(]?[\d.,' \x{2019}]*\d[-)]?|-)\s*"
    rf"(?P<after>{CURRENCY}|%|(?:[\pL°][\pL°/.]{{0,11}}[23]?)?)\)?$"
)
_NO_UNIT = re.compile(r"(?i:[ap]\.?m\.?)|[ABDEG-Z]|e\d?")  # 5 PM is a time, and 12B a code


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's distinct cells, read once with each decimal mark."""

    missing: np.ndarray
    readings: dict[str, np.ndarray]  # NaN where a cell is no number with that mark
    unit: str = ""  # such as $, % or kg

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
    plain = Numerals(missing, {mark: _read(text, mark) for mark in NUMBER})
    strays = text.filter(plain.strays(plain.marks[0]))
    if len(text) > MOST_CODES and len(strays) and {*strays[:99].to_pylist()} <= {*STATION_MARKS}:
        return read_numerals(pa.array([STATION_MARKS.get(x, x) for x in text.to_pylist()]))
    return _with_unit(text, plain) if len(strays) else plain


def _with_unit(text: pa.Array, plain: Numerals) -> Numerals:
    """Read the cells that have the column's commonest unit. Those with another are no numbers."""
    parts = pc.extract_regex(text, _AMOUNT)
    if parts.null_count == len(parts):
        return plain
    lead, before, number, after = (part.fill_null("").to_pandas() for part in parts.flatten())
    units = (before + after).str.replace(r"^(\w{3,})s$", r"\1", regex=True)
    is_loss = (lead + number).str.contains(r"^\(|\d-$")  # as accountants write one
    marked = (units != "") | is_loss
    unit = units[marked].mode().get(0)
    if unit is None or _NO_UNIT.fullmatch(unit):
        return plain
    is_money = not unit or holds(pc.match_substring_regex(pa.array([unit]), f"^{CURRENCY}$"))[0]
    bare = (np.abs(plain.readings["."]) > 0) | (np.abs(plain.readings[","]) > 0)
    if not is_money and bare.sum() >= marked.sum():
        return plain
    signed = lead.where(~is_loss, "-") + number.replace("-", "0").str.strip("()").str.rstrip("-")
    amounts = pa.array(signed.where(marked & (units == unit), ""), pa.string())
    # A bare number beside 1.2k or 15% may be on another scale; beside $3 it is not.
    kept = ~marked.to_numpy() & (is_money | ~bare)
    readings = {m: np.where(kept, plain.readings[m], _read(amounts, m)) for m in NUMBER}
    return Numerals(plain.missing, readings, unit)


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
