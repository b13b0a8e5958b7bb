"""Rows as small whole numbers, which are quick to compare and take little memory."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

FEW_ROWS = 100_000
SPARSEST = 4  # places for each row, up to which ticking off codes is quicker than hashing them
Column: TypeAlias = np.ndarray | pd.Series


def narrow(codes: np.ndarray, count: int) -> np.ndarray:
    """Codes below `count`, in the smallest type that holds them. Widen them before any sum."""
    return codes.astype(np.min_scalar_type(-count - 1), copy=False)


def ranks(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes below `count`, numbered again without gaps; and which of the old ones are in use."""
    used = np.zeros(count, bool)
    used[codes] = True
    if used.all():
        return narrow(codes, count), used
    return narrow(np.cumsum(used, dtype=np.int32) - 1, int(used.sum()))[codes], used


def joint_codes(columns: Sequence[Column]) -> np.ndarray:
    """Number the distinct rows of some columns, in sorted order. Missing is a value too."""
    joint, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        codes, count = _ordered_codes(column)
        if size * count > SPARSEST * len(joint):
            joint, size = _without_gaps(joint, size)
        joint *= count
        joint += codes
        size *= count
    return _without_gaps(joint, size)[0]


def first_rows(codes: np.ndarray, count: int | None = None) -> np.ndarray:
    """Where each of the codes from 0 on first comes; -1 if it never does."""
    first = np.full(count or int(codes.max(initial=-1)) + 1, -1)
    first[codes[::-1]] = np.arange(len(codes), dtype=np.int32)[::-1]
    return first


def determines(codes: np.ndarray, values: Column) -> bool:
    """Whether rows with the same code always have the same value, where they have one."""
    if len(codes) > FEW_ROWS and not determines(codes[:FEW_ROWS], values[:FEW_ROWS]):
        return False
    if (missing := np.asarray(pd.isna(values))).any():
        codes, values = codes[~missing], values[~missing]
    (groups, count), numbered = _ordered_codes(codes), _ordered_codes(values)[0]
    some_value = np.zeros(count, numbered.dtype)
    some_value[groups] = numbered
    return bool((some_value[groups] == numbered).all())


def _ordered_codes(column: Column) -> tuple[np.ndarray, int]:
    """Whole numbers in the order of the values, and a number that they all lie below."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "bi" and len(column):
        count = int(column.max()) + 1
        if column.min() >= 0 and count <= SPARSEST * len(column):
            return narrow(np.asarray(column), count), count
    codes, distinct = pd.factorize(column, sort=True)
    return narrow(codes, len(distinct) + 1) + 1, len(distinct) + 1


def _without_gaps(joint: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    if size > SPARSEST * len(joint):
        joint, distinct = pd.factorize(joint, sort=True)
        return joint, len(distinct)
    codes, used = ranks(joint, size)
    joint[:] = codes
    return joint, int(used.sum())
