"""The train file's columns, as they receive their roles one step at a time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.task.sources import Sources

GIVEN = "as given"


@dataclass(frozen=True)
class Role:
    name: str
    reason: str


class Ledger:
    def __init__(self, sources: Sources, rightly_blank: Collection[str] = ()) -> None:
        self.sources, self.train = sources, sources.train
        self.test = sources.tables[-1]  # with no test file, no column counts as withheld
        self.roles: dict[str, Role] = {}
        self.in_test = [
            name
            for name in self.train.columns
            if (found := self.test.find(name))
            and (name in rightly_blank or not self.test.is_blank(found))
        ]

    @property
    def free(self) -> list[str]:
        return self.without_role(self.train.columns)

    @property
    def withheld(self) -> list[str]:
        return [name for name in self.free if name not in self.in_test]

    def without_role(self, among: Iterable[str]) -> list[str]:
        return [name for name in among if name not in self.roles]

    def values(self, among: Iterable[str]) -> dict[str, pd.Series]:
        """The values of those columns that have no role yet."""
        return {name: self.train.values(name) for name in self.without_role(among)}

    def having(self, role: str) -> tuple[str, ...]:
        return tuple(name for name, found in self.roles.items() if found.name == role)

    def only(self, role: str) -> str | None:
        return next(iter(self.having(role)), None)

    def give(self, role: str, names: Iterable[str], reason: str) -> None:
        for name in names:
            if self.roles.setdefault(name, Role(role, reason)).name != role:
                raise StackbikeError(
                    f"'{name}' cannot be both {self.roles[name].name} and {role}. Check the flags."
                )

    def in_file_order(self) -> dict[str, Role]:
        roles = {name: self.roles[name] for name in self.train.columns}
        extra = [name for name in self.test.columns if not self.train.find(name)]
        return roles | dict.fromkeys(extra, Role("ignored", f"not in {self.train.name}"))
