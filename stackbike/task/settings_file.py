"""Read `stackbike.toml`, and write it with a comment on every setting."""

import tomllib
from collections import Counter
from dataclasses import asdict, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text
from stackbike.files.validation import validated
from stackbike.task.settings import SETTINGS_FILE, Settings

HEADING = "# The task, as `stackbike init` inferred it. Edit freely: docs/settings.md has more.\n"


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise StackbikeError(f"There is no {SETTINGS_FILE} in {folder}. Run: stackbike init")
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise StackbikeError(
            f"{SETTINGS_FILE} is not valid TOML in UTF-8: {error}. Mend it, or run: stackbike init"
        ) from None
    for key in (setting.name for setting in fields(Settings)):
        if isinstance(events := written.get("events"), dict) and key in events:
            raise StackbikeError(f"{SETTINGS_FILE}: move `{key}` above the [events] line.")
    settings = validated(Settings, written, SETTINGS_FILE)
    for key in ("train", "time", "targets"):
        if not getattr(settings, key):
            raise StackbikeError(f"{SETTINGS_FILE} lacks `{key}`. Add it, or run: stackbike init")
    check_settings(settings)
    return settings


def with_flags(settings: Settings, flags: dict[str, Any]) -> Settings:
    """The settings, changed by the flags that were given."""
    given = {key: value for key, value in flags.items() if value is not None}
    checked = validated(Settings, given, "init")
    return replace(settings, **{key: getattr(checked, key) for key in given})


def check_settings(settings: Settings) -> None:
    """Refuse settings that contradict each other."""
    columns = [*settings.time, *settings.targets, *settings.parts, *settings.series]
    columns += [*settings.static, *settings.covariates, *settings.past_covariates]
    columns += filter(None, [settings.id, settings.holiday_flag])
    name, uses = Counter(column.strip().casefold() for column in columns).most_common(1)[0]
    if uses > 1:
        raise StackbikeError(f"The settings name the column '{name}' twice. Give it one role.")
    if settings.parts and len(settings.targets) > 1:
        raise StackbikeError(f"{SETTINGS_FILE}: `parts` needs a single target. Remove `parts`.")
    if settings.sample and not settings.test:
        raise StackbikeError(f"{SETTINGS_FILE}: `sample` needs `test`. Set both or neither.")
    described = (*settings.series, *settings.static) if settings.calendars else (None,)
    if settings.calendar_by not in described:
        raise StackbikeError(
            f"{SETTINGS_FILE}: `calendars` and `calendar_by` go together, and `calendar_by` "
            "must be one of `series` or `static`."
        )
    low, high = settings.minimum, settings.maximum
    if low is not None and high is not None and low > high:
        raise StackbikeError(f"{SETTINGS_FILE}: `minimum` is above `maximum`. Swap them.")


def settings_text(settings: Settings) -> str:
    """Only the last setting is a table, so that a line added at the end is rarely part of one."""
    blocks = [HEADING]
    for setting, (key, value) in zip(fields(Settings), asdict(settings).items(), strict=True):
        example = setting.metadata["example"]
        if key == "events":
            lines = tomlkit.dumps({key: value}) if value else f"# [{key}]\n# {example}\n"
        elif value in (None, (), {}):
            lines = f"# {key} = {example}\n"
        else:
            lines = tomlkit.dumps({key: _inline(value)})
        blocks.append(f"# {setting.metadata['comment']}\n{lines}")
    return "\n".join(blocks)


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items() if each})
        return table
    if isinstance(value, tuple) and isinstance(value[0], dict):
        tables = tomlkit.array()
        tables.extend(map(_inline, value))
        return tables.multiline(True)
    return value


def write_settings(folder: Path, settings: Settings) -> Path | None:
    """Write the file. If that changes an earlier one, return the backup of it."""
    path, text, backup = folder / SETTINGS_FILE, settings_text(settings), None
    if path.exists() and path.read_bytes() != text.encode():
        backups = (folder / f"{SETTINGS_FILE}.{number}.bak" for number in count(1))
        backup = next(name for name in backups if not name.exists())
        backup.write_bytes(path.read_bytes())
    write_text(path, text)
    return backup
