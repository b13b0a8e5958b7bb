"""Samples that ask for quantiles: in a column each, or on a line each.

Such a sample is cut down to one that asks for a single forecast, which the rest of a task's
reading knows. Its layout is then spread over the levels again.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.codes import joint_codes
from stackbike.files.tables import Table
from stackbike.task.columns import labels
from stackbike.task.task import Layout, Levels
from stackbike.task.vocabulary import some_of

_MARK = r"(?:quantile|percentile|pctl?|q|p)"
# `0.05`, `q0.05`, `sales_q5`, `P50`, `97.5%`
_HEADING = re.compile(
    rf"(?:(?P<target>.*?)[\s_-]+)??(?P<mark>{_MARK}[\s_-]?)?(?P<number>\d*\.?\d+)(?P<percent> ?%)?",
    re.IGNORECASE,
)
# `17_0.05`, `A_0.995_public`: the last such number, since a key before it may be one too
_IN_ID = r"(.*)[_:|/ -][qQ]?(0?\.\d+)((?:[_:|/ -].*)?)$"
_LEVEL_COLUMN = re.compile(
    r"(quantile|percentile)s?([\s_]?level)?|level|q|tau|alpha", re.IGNORECASE
)
_PLACEHOLDER = "prediction"
MOST_SHOWN = 9


@dataclass(frozen=True, eq=False)
class InColumns:
    header: tuple[str, ...]
    levels: np.ndarray
    columns: dict[str, list[str]]  # for each column of the plain sample, those of its levels

    def spread(self, plain: Layout) -> Layout:
        own = list(self.columns.values())
        if set(plain.target_columns) == set(self.columns):
            own = [self.columns[name] for name in plain.target_columns]
        predicted = tuple(name for level in zip(*own, strict=True) for name in level)
        order = np.repeat(plain.order[:, None], len(self.levels), axis=1)
        return replace(
            plain,
            header=self.header if plain.from_sample else (*plain.ids.columns, *predicted),
            target_columns=predicted,
            order=order,
            levels=Levels(np.broadcast_to(self.levels, order.shape), plain.ids),
        )


@dataclass(frozen=True, eq=False)
class OnLines:
    sample: Table
    levels: np.ndarray  # of each line
    lines: np.ndarray  # each line's place in the plain sample

    def spread(self, plain: Layout) -> Layout:
        ids = {
            heading: self.sample.text(name).fillna("")
            for name, heading in self.sample.headings.items()
            if heading not in plain.target_columns
        }
        order = plain.order[self.lines]
        levels = np.broadcast_to(self.levels, order.T.shape).T
        return replace(
            plain,
            header=tuple(self.sample.header),
            ids=pd.DataFrame(ids),
            order=order,
            levels=Levels(levels, plain.ids.iloc[self.lines].reset_index(drop=True)),
        )


AskedLevels = InColumns | OnLines


def plain_sample(
    sample: Table, train: Table, test: Table | None
) -> tuple[Table, AskedLevels | None]:
    """The sample without its quantiles, and how it asks for them, if it does."""
    tables = [train] if test is None else [train, test]
    own = [name for name in sample.columns if not any(table.find(name) for table in tables)]
    if found := _in_columns(sample, own):
        return found
    if test is not None and level_column(test, train):
        return sample, None  # its rows have their levels: see `with_test_levels`
    if name := level_column(sample, train):
        others = [other for other in sample.columns if other != name]
        return _on_lines(sample, sample.select(others), _levels_in(sample, name))
    return _in_ids(sample) or (sample, None)


def with_test_levels(layout: Layout, position: np.ndarray, train: Table, test: Table) -> Layout:
    """Where the test file has a row for each level. `position` is each row's place in the task."""
    if layout.levels or not (name := level_column(test, train)):
        return layout
    levels = _levels_in(test, name)[np.argsort(position)]
    return replace(layout, levels=Levels(levels[layout.order], layout.ids))


def levels_text(levels: Levels) -> str:
    return some_of([f"{level:g}" for level in levels.distinct], MOST_SHOWN)


def _in_columns(sample: Table, names: list[str]) -> tuple[Table, InColumns] | None:
    found = {name: match for name in names if (match := _HEADING.fullmatch(name))}
    numbers = np.array([float(match["number"]) for match in found.values()])
    marked = all(match["mark"] or match["percent"] for match in found.values())
    if not found or numbers.min() <= 0 or numbers.max() >= 100:
        return None
    # Q1 to Q4, and P1 to P12, are steps ahead. Only all 99 percentiles count up in that way.
    counts_up = set(np.diff(np.unique(numbers))) <= {1} and not (numbers % 1).any()
    percentiles = len(set(numbers)) == 99 if counts_up and numbers.min() == 1 else marked
    if numbers.max() >= 1 and not percentiles:
        return None
    in_percent = numbers.max() >= 1 or any(match["percent"] for match in found.values())
    levels = np.round(numbers / 100, 10) if in_percent else numbers
    asked = pd.DataFrame({"level": levels, "heading": [sample.headings[name] for name in found]})
    asked["target"] = [match["target"] or _PLACEHOLDER for match in found.values()]
    targets = dict(iter(asked.sort_values("level").groupby("target", sort=False)))
    distinct = np.unique(levels)
    if not all(np.array_equal(own["level"], distinct) for own in targets.values()):
        raise StackbikeError(
            f"{sample.name} must ask once for each of the same quantiles of every target. "
            f"Check its columns, from {next(iter(found))} on."
        )
    zeros = np.zeros(len(sample), np.int32), pa.array(["0"])
    plain = sample.select([name for name in sample.columns if name not in found])
    columns = {str(name): own["heading"].tolist() for name, own in targets.items()}
    return plain.with_columns(dict.fromkeys(columns, zeros)), InColumns(
        tuple(sample.header), distinct, columns
    )


def level_column(table: Table, train: Table) -> str | None:
    names = (name for name in table.columns if _LEVEL_COLUMN.fullmatch(name) and len(table))
    numbers = (name for name in names if not train.find(name) and table.is_numeric(name))
    return next((n for n in numbers if table.numbers(n).between(0, 100, "neither").all()), None)


def _levels_in(table: Table, name: str) -> np.ndarray:
    numbers = table.numbers(name).to_numpy()
    return numbers / 100 if numbers.max() >= 1 or table.unit(name) == "%" else numbers


def _in_ids(sample: Table) -> tuple[Table, OnLines] | None:
    name = sample.columns[0]
    if not len(sample) or not re.search(_IN_ID, str(sample.text(name).iloc[0])):
        return None
    parts = sample.text(name).str.extract(_IN_ID)
    levels, (codes, rest) = parts[1].astype(float), pd.factorize(parts[0] + parts[2])
    if not (levels > 0).all() or len(rest) * levels.nunique() > len(sample) or levels.nunique() < 2:
        return None
    plain_name = re.sub(rf"(?i)[\W_]+{_MARK}$", "", name)
    ids_first = sample.with_columns({plain_name: (codes, pa.array(rest.tolist()))})
    plain = ids_first.select([plain_name, *sample.columns[1:]])
    return _on_lines(sample, plain, levels.to_numpy())


def _on_lines(sample: Table, plain: Table, levels: np.ndarray) -> tuple[Table, OnLines]:
    """Lines that differ only in their level, and their placeholders, are one line."""
    columns = {name: labels(plain, name).cat.codes for name in plain.columns[:-1]}
    # An id that counts the lines would keep them all apart.
    keys = [codes for codes in columns.values() if len(columns) == 1 or not codes.is_unique]
    lines = pd.factorize(joint_codes([np.zeros(len(plain)), *keys]))[0]
    if pd.Series(joint_codes([lines, levels])).duplicated().any():
        lines = np.arange(len(plain))
    return plain.take(np.unique(lines, return_index=True)[1]), OnLines(sample, levels, lines)
