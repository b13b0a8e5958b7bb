"""Text that names something, compared as people mean it: `7`, `7.0` and ` 07` are one key."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackbike.files.cells import TEXT
from stackbike.files.codes import narrow

WHOLE_NUMBER = r"^(-?)0*(\d+)(?:[.,]0*)?$"
BLANK = "(blank)"
SERIES_NAMED = 10  # in one message
# What other programs turn into an empty cell when they save a file again.
LOST_ON_SAVING = {"", "na", "n/a", "nan", "none", "null"}


def tidy(text: pd.Series) -> pd.Series:
    """One spelling of accents, spaces and whole numbers. Letter case is kept, for display."""
    composed = text.fillna("").astype(TEXT).str.normalize("NFC")
    spaced = composed.str.strip().str.replace(r"\s+", " ", regex=True)
    return spaced.str.replace(WHOLE_NUMBER, r"\1\2", regex=True)


def folded(text: pd.Series) -> pd.Series:
    """The spelling by which text is compared: tidy, in one letter case and one letter width."""
    return tidy(text.fillna("").astype(TEXT).str.normalize("NFKC")).str.casefold()


@dataclass(frozen=True)
class Labels:
    """One column of several tables, numbered alike: the first table's labels, then new ones."""

    codes: list[np.ndarray]
    names: np.ndarray


def number_labels(columns: Sequence[pd.Series], apart: Collection[str] | None = None) -> Labels:
    """Spellings that fold alike are one label, unless that folded spelling is kept `apart`.

    By default, whatever the first column spells in several ways is kept apart.
    """
    position: dict[str, int] = {}
    names: list[str] = []
    codes = []
    for column in columns:
        raw, spellings = spellings_of(column)
        keys, plain = folded(spellings), tidy(spellings)
        if apart is None:
            apart = set(keys[keys.duplicated()])
        exact = keys.mask(keys.isin(apart), keys + "\n" + spellings).tolist()
        if len(lost := LOST_ON_SAVING & position.keys()) == 1:
            position |= dict.fromkeys(LOST_ON_SAVING, position[lost.pop()])
        # Numbers come first, in their own order, and a label takes its plainest spelling.
        digits = keys.str.len().astype(float).where(keys.str.isdigit(), np.inf)
        rank = [digits, keys, spellings != plain, spellings]
        for *_, name, key in sorted(zip(*(x.tolist() for x in rank), exact, strict=True)):
            if position.setdefault(key, len(names)) == len(names):
                names.append(name)
        codes.append(np.array([position[key] for key in exact], np.int64)[raw])
    return Labels(codes, np.array(names, dtype=object))


def spellings_of(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct spellings, and those."""
    raw, distinct = pd.factorize(column, use_na_sentinel=False)
    text = pd.Series(np.asarray(distinct, object)).fillna("").astype(TEXT)
    codes, spellings = pd.factorize(text.str.normalize("NFC").str.strip())
    return narrow(codes, len(spellings))[raw], pd.Series(spellings, dtype=TEXT)


def series_labels(keys: pd.DataFrame) -> list[str]:
    """For a reader: such as `Store 2, Dept 92`, from the coarsest key."""
    keys = keys[keys.nunique().sort_values(kind="stable").index].replace("", BLANK)
    return [", ".join(map("{} {}".format, keys, row)) or "The series" for row in keys.to_numpy()]


def series_names(keys: pd.DataFrame) -> tuple[str, ...]:
    return tuple(" / ".join(key or BLANK for key in row) or "all" for row in keys.to_numpy())


def series_in_words(keys: pd.DataFrame) -> list[str]:
    """For messages: `item '30', shop '17'`."""
    rows = keys.astype(object).to_dict("records")
    return [", ".join(f"{name} '{key or BLANK}'" for name, key in row.items()) for row in rows]
