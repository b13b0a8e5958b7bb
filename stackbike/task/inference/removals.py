"""Columns that the user took out of the settings by hand. Inference must not bring them back.

Only a record of the roles that `init` last gave tells such a column from one that is new.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from stackbike.files.records import read_record, write_record
from stackbike.files.tables import column_key
from stackbike.task.inference.ledger import Ledger, Role
from stackbike.task.settings import SETTINGS_FILE, Settings

ROLES_FILE = "stackbike.roles.json"
READ_BY_MODELS = ("covariate", "static", "past only", "holiday flag", "part")
REMOVED = f"as {SETTINGS_FILE} had it; to use it, give --known"


class _RolesFile(TypedDict):
    roles: dict[str, str]


@dataclass(frozen=True)
class Removals:
    earlier: Settings
    given: dict[str, str] | None  # None without a record: any column may then have been removed
    restored: Sequence[str] = ()

    def role_of(self, name: str) -> str | None:
        """The role that the user left the column, if that is less than it was given."""
        earlier = self.earlier
        in_use = [*earlier.row_keys, *earlier.targets, *earlier.parts, *earlier.static]
        in_use += [*earlier.plannable, *self.restored]
        given = "covariate" if self.given is None else self.given.get(name)
        if given is None or _among(name, in_use):
            return None
        if _among(name, earlier.past_covariates):
            return None if given == "past only" else "past only"
        return "ignored"

    def apply(self, ledger: Ledger) -> None:
        for name, role in ledger.roles.items():
            left = self.role_of(name) if role.name in READ_BY_MODELS else None
            if left and left != role.name:
                ledger.roles[name] = Role(left, REMOVED)


def find_removals(
    folder: Path, earlier: Settings, restored: Sequence[str], *, afresh: bool
) -> Removals:
    record = read_record(folder / ROLES_FILE, _RolesFile)
    return Removals(earlier, record["roles"] if record else {} if afresh else None, restored)


def record_roles(folder: Path, roles: dict[str, Role], removals: Removals | None) -> None:
    """A removed column stays on record, even while the files lack it."""
    given = {name: role.name for name, role in roles.items() if role.name in READ_BY_MODELS}
    removed = [name for name, role in roles.items() if role.reason == REMOVED]
    removed += filter(removals.role_of, removals.given or ()) if removals else ()
    write_record(folder / ROLES_FILE, {"roles": given | dict.fromkeys(removed, "covariate")})


def _among(name: str, names: Sequence[str]) -> bool:
    return column_key(name) in map(column_key, names)
