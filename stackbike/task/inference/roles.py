"""Give every column one role, in an order where each step narrows the next."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.times import looks_like_time
from stackbike.task.columns import holiday_flags, is_numeric, require, times_of
from stackbike.task.inference.counters import counts_time, names_rows
from stackbike.task.inference.hints import HINTS_FILE, Hints
from stackbike.task.inference.renames import check_renames, check_time_is_shared
from stackbike.task.inference.series import infer_series
from stackbike.task.inference.targets import evident_targets, find_parts
from stackbike.task.inference.time import infer_time
from stackbike.task.keys import determines, joint_codes
from stackbike.task.limits import check_history
from stackbike.task.patterns import find_patterns
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.task import Rows
from stackbike.task.vocabulary import (
    HOLIDAY,
    ID,
    NOT_PUBLIC,
    SERIES,
    TARGET,
    WEATHER,
    listed,
    suggests,
)

GIVEN = "as given"


@dataclass(frozen=True)
class Role:
    name: str
    reason: str


def infer_roles(
    sources: Sources, settings: Settings, hints: Hints
) -> tuple[Settings, dict[str, Role]]:
    """The settings with their columns filled in, and every column's role in the file's order."""
    columns = _Columns(sources)
    for role, names in (("time", hints.time), ("target", hints.targets), ("series", hints.series)):
        columns.give(role, [require(sources.train, name) for name in names if name], GIVEN)
    known = [require(sources.train, name) for name in hints.known]
    for names, kind in ((hints.outcomes, "an outcome"), (hints.labels, "a label")):
        unsettled = [name for name in map(sources.train.find, names) if name in columns.free]
        columns.give("ignored", unsettled, f"{HINTS_FILE} calls it {kind}")

    if not hints.time:
        check_time_is_shared(sources)
        columns.give("time", *infer_time(sources, settings.date_order))
    time = times_of(sources.tables, replace(settings, time=columns.having("time")))[0]
    check_history(sources.train.name, time)
    columns.give("target", [] if hints.targets else columns.asked_for(), "the sample asks for it")
    columns.find_ids(time, known)
    columns.find_holiday_flag()
    columns.find_targets(known)
    if not hints.series:
        keys = infer_series(sources.train.name, time, columns.values(columns.in_test))
        columns.give("series", keys, "tells apart the rows of one time")
    columns.find_covariates(time, known)

    settings = replace(
        settings,
        time=columns.having("time"),
        targets=columns.having("target"),
        parts=columns.having("part"),
        series=columns.having("series"),
        covariates=tuple(sorted(columns.having("covariate"), key=str.casefold)),
        id=next(iter(columns.having("id")), None),
        holiday_flag=next(iter(columns.having("holiday flag")), None),
    )
    return settings, columns.in_file_order()


class _Columns:
    """The train file's columns, as they receive their roles."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.train, self.test = sources, sources.train, sources.tables[-1]
        self.roles: dict[str, Role] = {}
        self.in_test = [
            name
            for name in self.train.columns
            if (found := self.test.find(name)) and self.test.text(found).notna().any()
        ]

    @property
    def free(self) -> list[str]:
        return [name for name in self.train.columns if name not in self.roles]

    def values(self, among: Iterable[str]) -> dict[str, pd.Series]:
        return {name: self.train.values(name) for name in among if name not in self.roles}

    def having(self, role: str) -> tuple[str, ...]:
        return tuple(name for name, found in self.roles.items() if found.name == role)

    def give(self, role: str, names: Iterable[str], reason: str) -> None:
        for name in names:
            if self.roles.setdefault(name, Role(role, reason)).name != role:
                raise StackbikeError(
                    f"'{name}' cannot be both {self.roles[name].name} and {role}. Check the flags."
                )

    def withheld(self) -> list[str]:
        return [name for name in self.free if name not in self.in_test]

    def asked_for(self) -> tuple[str, ...]:
        """The sample's columns that the test file lacks or, if it lacks none, the last one."""
        sample = self.sources.sample
        asked = [] if sample is None else [self.train.find(name) for name in sample.columns]
        withheld = [name for name in self.withheld() if not suggests(name, ID)]
        missing = [name for name in asked if name in withheld]
        return tuple(missing or [name for name in asked[-1:] if name in self.free])

    def find_ids(self, time: np.ndarray, known: list[str]) -> None:
        ids = []
        for name, values in self.values(name for name in self.free if name not in known).items():
            if looks_like_time(self.train, name):
                self.give("ignored", [name], "another column of times")
            elif names_rows(name, values):
                ids.append(name)
            elif counts_time(values, time):
                self.give("ignored", [name], "counts the time")
        sample = self.sources.sample
        usable = [name for name in ids if name in self.in_test]
        usable.sort(
            key=lambda name: (sample is None or not sample.find(name), not suggests(name, ID))
        )
        self.give("id", usable[:1], "names each row, so it is never a feature")
        self.give("ignored", [name for name in ids if name not in usable[:1]], "numbers the rows")

    def find_holiday_flag(self) -> None:
        shared = [name for name in self.free if self.test.find(name)]
        for name, values in self.values(shared).items():
            if not suggests(name, HOLIDAY) or suggests(name, NOT_PUBLIC):
                continue
            is_flag = not is_numeric(values) or values.dropna().isin([0, 1]).all()
            if is_flag and holiday_flags(self.train, name).mean() < 0.5:
                self.give("holiday flag", [name], "its name and values say so")
                return

    def find_targets(self, known: list[str]) -> None:
        candidates = self.values(self.withheld())
        holds_answers = any(name in self.in_test for name in self.having("target"))
        if holds_answers or not (candidates or self.having("target")) or self.sources.test is None:
            candidates = {
                name: values
                for name, values in self.values(self.free).items()
                if name not in known and values.nunique() > 1
            }
        if not self.having("target"):
            measures = {
                name: values
                for name, values in candidates.items()
                if name not in self.in_test or not suggests(name, SERIES) or suggests(name, TARGET)
            }
            self.give("target", *evident_targets(measures))
        if len(targets := self.having("target")) == 1:
            parts = find_parts(self.train.values(targets[0]), self.values(candidates))
            self.give("part", parts, f"{' + '.join(parts)} = {targets[0]}")
        check_renames(self.sources, self.roles)
        if not targets:
            numbers = [name for name, values in candidates.items() if is_numeric(values)]
            raise StackbikeError(
                f"Cannot tell which column of {self.train.name} to predict. The candidates are "
                f"{listed(numbers or self.train.columns)}. Name it with --target COL."
            )

    def find_covariates(self, time: np.ndarray, known: list[str]) -> None:
        keys = [self.train.values(name) for name in self.having("series")]
        series = joint_codes(keys) if keys else np.zeros(len(time), dtype=np.int64)
        for name, values in self.values(self.free).items():
            if reason := self._why_useless(name, values, series, name in known):
                self.give("ignored", [name], reason)
        self.give("covariate", self.values(known), GIVEN)
        if self.sources.test is not None:
            self.give("covariate", self.free, "in both files")
            return
        holiday = holiday_flags(self.train, next(iter(self.having("holiday flag")), None))
        rows = Rows(time, series, pd.DataFrame(self.values(self.free)), holiday)
        for name, pattern in find_patterns(rows).items():
            self.give("covariate", [name], f"follows from {pattern.label}")
        weather = [
            name for name in self.free if suggests(name, WEATHER) and not suggests(name, TARGET)
        ]
        self.give("covariate", weather, "weather, which can be forecast")
        self.give("ignored", self.free, "may be known only afterwards; if not, use --known")

    def _why_useless(self, name: str, values: pd.Series, series: np.ndarray, known: bool) -> str:
        if name not in self.in_test:
            return f"{'empty in' if self.test.find(name) else 'not in'} {self.test.name}"
        if known:
            return ""
        if values.nunique(dropna=False) < 2:
            return "never changes"
        if suggests(name, ID):
            return "named like an id"
        if is_numeric(values):
            return ""
        if values.nunique() > len(values) / 2:
            return "free text"
        if values.nunique() == series.max() + 1 and determines(series, values):
            return "another name for the series"
        return ""

    def in_file_order(self) -> dict[str, Role]:
        extra = Role("ignored", f"not in {self.train.name}")
        roles = {name: self.roles[name] for name in self.train.columns}
        return roles | {name: extra for name in self.test.columns if not self.train.find(name)}
