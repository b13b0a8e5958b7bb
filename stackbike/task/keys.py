"""Text that names something, compared as people mean it: `7`, `7.0` and ` 07` are one key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

WHOLE_NUMBER = r"^(-?)0*(\d+)(?:[.,]0*)?$"
BLANK = "(blank)"
# What other programs turn into an empty cell when they save a file again.
LOST_ON_SAVING = {"", "na", "n/a", "nan", "none", "null"}


def tidy(text: pd.Series) -> pd.Series:
    """One spelling of accents, spaces and whole numbers. Letter case is kept, for display."""
    composed = text.fillna("").astype("str").str.normalize("NFC")
    spaced = composed.str.strip().str.replace(r"\s+", " ", regex=True)
    return spaced.str.replace(WHOLE_NUMBER, r"\1\2", regex=True)


def folded(text: pd.Series) -> pd.Series:
    """The spelling by which text is compared: tidy, in one letter case and one letter width."""
    return tidy(text.fillna("").astype("str").str.normalize("NFKC")).str.casefold()


def joint_codes(columns: Sequence[np.ndarray | pd.Series]) -> np.ndarray:
    """Number the distinct rows of some columns, in sorted order. Missing is a value too."""
    joint = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, sort=True)
        joint = pd.factorize(joint * (len(distinct) + 1) + codes + 1, sort=True)[0]
    return joint


def determines(codes: np.ndarray, values: np.ndarray | pd.Series) -> bool:
    """Whether rows with the same code always have the same value, where they have one."""
    numbered = pd.factorize(values)[0]
    groups, numbered = pd.factorize(codes)[0][numbered >= 0], numbered[numbered >= 0]
    some_value = np.zeros(len(codes), dtype=np.int64)
    some_value[groups] = numbered
    return bool((some_value[groups] == numbered).all())


@dataclass(frozen=True)
class Labels:
    """One column of several tables, numbered alike: the first table's labels, then new ones."""

    codes: list[np.ndarray]
    names: np.ndarray


def number_labels(columns: Sequence[pd.Series]) -> Labels:
    position: dict[str, int] = {}
    names: list[str] = []
    codes = []
    for column in columns:
        raw, distinct = pd.factorize(column, use_na_sentinel=False)
        spellings, keys = tidy(pd.Series(distinct)).tolist(), folded(pd.Series(distinct)).tolist()
        if len(lost := LOST_ON_SAVING & position.keys()) == 1:
            position |= dict.fromkeys(LOST_ON_SAVING, position[lost.pop()])
        for key, name in sorted(zip(keys, spellings, strict=True), key=_natural_order):
            if position.setdefault(key, len(names)) == len(names):
                names.append(name)
        codes.append(np.array([position[key] for key in keys], np.int64)[raw])
    return Labels(codes, np.array(names, dtype=object))


def _natural_order(label: tuple[str, str]) -> tuple[int, str, str]:
    key, name = label
    return len(key) if re.fullmatch(r"\d+", key) else 1000, key, name


def number_series(
    keys: dict[str, list[pd.Series]], lengths: Sequence[int]
) -> tuple[list[np.ndarray], pd.DataFrame]:
    """Each table's series numbers, and each series' keys. The first table's series come first."""
    if not keys:
        return [np.zeros(length, dtype=np.int64) for length in lengths], pd.DataFrame(index=[0])
    labels = {name: number_labels(columns) for name, columns in keys.items()}
    stacked = {name: np.concatenate(label.codes) for name, label in labels.items()}
    joint = joint_codes(list(stacked.values()))
    series = joint_codes([~np.isin(joint, joint[: lengths[0]]), joint])
    example = np.zeros(series.max() + 1, dtype=np.int64)
    example[series] = np.arange(len(series))
    table = {name: labels[name].names[codes[example]] for name, codes in stacked.items()}
    return np.split(series, np.cumsum(lengths)[:-1]), pd.DataFrame(table, dtype="str")


def series_names(keys: pd.DataFrame) -> tuple[str, ...]:
    return tuple(" / ".join(key or BLANK for key in row) or "all" for row in keys.to_numpy())
