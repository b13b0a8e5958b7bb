"""Operations on `Rows`: their fixed order, and taking some of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.files.codes import first_rows, joint_codes
from stackbike.task.task import Rows


def take(rows: Rows, positions: np.ndarray) -> Rows:
    covariates = rows.covariates.iloc[positions].reset_index(drop=True)
    arrays = {name: x[positions] for name, x in vars(rows).items() if isinstance(x, np.ndarray)}
    return replace(rows, covariates=covariates, **arrays)


def put_in_order(rows: Rows, outcomes: pd.DataFrame) -> tuple[Rows, pd.DataFrame]:
    """The covariates leave `rows` one by one, and so are never held twice."""
    order = fixed_order(rows, outcomes)
    columns = {name: rows.covariates.pop(name).array[order] for name in list(rows.covariates)}
    covariates = pd.DataFrame(columns, pd.RangeIndex(len(order)), copy=False)
    outcomes = outcomes.take(order).reset_index(drop=True)
    return replace(take(rows, order), covariates=covariates), outcomes


def followed_by(rows: Rows, more: Rows) -> Rows:
    """Both in one. What only the first have, such as past covariates, is missing in the others."""
    arrays = {}
    for name, ours in vars(rows).items():
        if isinstance(ours, np.ndarray):
            theirs = getattr(more, name)
            if theirs is None:
                theirs = np.full((len(more), *ours.shape[1:]), np.nan, ours.dtype)
            arrays[name] = np.concatenate([ours, theirs])
    covariates = pd.concat([rows.covariates, more.covariates], ignore_index=True)
    return replace(rows, covariates=covariates, **arrays)


def fixed_order(rows: Rows, outcomes: pd.DataFrame | None = None) -> np.ndarray:
    """Positions by time, series and content, so that a file's row order leaves no trace."""
    rank = joint_codes([rows.time, rows.series])
    if rank.max() + 1 < len(rows):
        content = pd.concat([rows.covariates, outcomes], axis=1)
        past = () if rows.past is None else rows.past.T
        rank = joint_codes([rank, rows.holiday, *(x for _, x in content.items()), *past])
        return np.argsort(rank, kind="stable")
    return first_rows(rank)
