"""Read and validate `stackbike.toml`. Standard library only, so that `status` stays quick."""

import math
import tomllib
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.task.settings import DATE_ORDERS, FOLD_KINDS, METRIC_NAMES, SETTINGS_FILE, Settings

# A reader returns a setting's value, or raises ValueError with what the value must be.
Reader = Callable[[Any], Any]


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
    values = {key: read_setting(key, value) for key, value in written.items()}
    for key in ("train", "time", "targets"):
        if not values.get(key):
            raise StackbikeError(f"{SETTINGS_FILE} lacks `{key}`. Add it, or run: stackbike init")
    settings = Settings(**values)
    check_settings(settings)
    return settings


def check_settings(settings: Settings) -> None:
    """Refuse settings that contradict each other."""
    columns = [*settings.time, *settings.targets, *settings.parts, *settings.series]
    columns += [*settings.covariates, *filter(None, [settings.id, settings.holiday_flag])]
    name, uses = Counter(column.strip().casefold() for column in columns).most_common(1)[0]
    if uses > 1:
        raise StackbikeError(f"The settings name the column '{name}' twice. Give it one role.")
    if settings.parts and len(settings.targets) > 1:
        raise StackbikeError(f"{SETTINGS_FILE}: `parts` needs a single target. Remove `parts`.")
    if settings.sample and not settings.test:
        raise StackbikeError(f"{SETTINGS_FILE}: `sample` needs `test`. Set both or neither.")
    if settings.metric == "weighted_rmsle" and not settings.peak_hours:
        raise StackbikeError(
            f"{SETTINGS_FILE}: weighted_rmsle needs `peak_hours`, such as [7, 8, 17, 18]."
        )


def read_setting(key: str, value: Any) -> Any:
    if key not in READERS:
        close = get_close_matches(key, READERS, n=1)
        fix = f"Did you mean `{close[0]}`?" if close else f"The settings: {', '.join(READERS)}."
        raise StackbikeError(f"{SETTINGS_FILE}: `{key}` is not a setting. {fix}")
    try:
        return READERS[key](value)
    except ValueError as rule:
        raise StackbikeError(f"{SETTINGS_FILE}: `{key}` must be {rule}, not {value}.") from None


def _such_that(rule: str, holds: Callable[[Any], bool]) -> Reader:
    def read(value: Any) -> Any:
        if not holds(value):
            raise ValueError(rule)
        return value

    return read


def _one_of(choices: tuple[str, ...]) -> Reader:
    return _such_that(f"one of {', '.join(choices)}", lambda value: value in choices)


def _list_of(item: Reader, example: str) -> Reader:
    def read(value: Any) -> tuple[Any, ...]:
        try:
            return tuple(map(item, _list(value)))
        except ValueError:
            raise ValueError(f"a list such as {example}") from None

    return read


def _day(value: Any) -> date:
    return value if type(value) is date else date.fromisoformat(_text(value))


def _moment(value: Any, time_of_day: time) -> datetime:
    try:
        return datetime.combine(_day(value), time_of_day)
    except ValueError:
        return datetime.fromisoformat(str(value)).replace(tzinfo=None)


def _period(value: Any) -> tuple[datetime, datetime]:
    """Both ends are included, so a bare date stands for its whole day."""
    first, last = _list(value)
    period = _moment(first, time.min), _moment(last, time(23, 59, 59))
    return _such_that("in order", lambda ends: ends[0] <= ends[1])(period)


def _events(value: Any) -> dict[str, tuple[date, ...]]:
    table = _such_that("a table of names and dates", lambda value: type(value) is dict)(value)
    if misplaced := [name for name in table if name in READERS]:
        raise StackbikeError(f"{SETTINGS_FILE}: move `{misplaced[0]}` above the [events] line.")
    return {name: _days(days) for name, days in table.items()}


_list = _such_that("a list", lambda value: type(value) is list)
_text = _such_that("text in quotes", lambda value: type(value) is str and bool(value.strip()))
_switch = _such_that("true or false", lambda value: type(value) is bool)
_hour = _such_that("an hour", lambda value: type(value) is int and 0 <= value < 24)
_weight = _such_that("above 0", lambda value: type(value) in (int, float) and 0 < value < math.inf)
_columns = _list_of(_text, '["a", "b"]')
_days = _list_of(_day, "[2024-05-10, 2024-12-27]")

READERS: dict[str, Reader] = {
    **dict.fromkeys(("train", "test", "sample", "id", "country", "holiday_flag", "horizon"), _text),
    **dict.fromkeys(("time", "targets", "parts", "series", "covariates"), _columns),
    **dict.fromkeys(("past_only", "priors", "one_step", "fill_absent"), _switch),
    **dict.fromkeys(("days_off", "cutoffs"), _days),
    "date_order": _one_of(DATE_ORDERS),
    "events": _events,
    "metric": _one_of(METRIC_NAMES),
    "peak_hours": _list_of(_hour, "[7, 8, 17, 18], of hours from 0 to 23"),
    "peak_weight": lambda value: float(_weight(value)),
    "folds": _one_of(FOLD_KINDS),
    "exclude": _list_of(_period, "[[2024-03-01, 2024-03-04]], of first and last times"),
}
