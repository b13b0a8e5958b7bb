"""SQL that reads a column as numbers or as times, in the one spelling that its first rows use."""

from stackbike.errors import StackbikeError
from stackbike.trips.reading import ASK_FOR_TIMEZONE, Source
from stackbike.trips.sql import first_row, literal

_CLOCKS = ("-%H:%M:%S", "-%H:%M", "-%I:%M:%S-%p", "-%I:%M-%p", "-%H:%M:%S-%f", "")
_ISO = r"'^\d{4}-\d+-\d+([ T][^M]*)?$'"
# The end of a time of day, then its offset from UTC.
_OFFSET = r"'(:\d\d(?:\.\d+)?) ?(?:Z|(?:Etc/)?UTC|(?:UTC)?([-+]\d\d(?::?\d\d)?))$'"
_ZERO_OFFSET = r"'(:\d\d(?:\.\d+)?) ?(?:Z|(?:Etc/)?UTC|(?:UTC)?[-+]00(?::?00)?)$'"
_WIDE = "".join(map(chr, range(0xFF10, 0xFF1A))) + "\N{FULLWIDTH FULL STOP}\N{MINUS SIGN}"


def number_in(source: Source, role: str) -> str:
    raw = source.raw(role)
    if source.type_of(role) != "VARCHAR":
        return f"try_cast({raw} AS DOUBLE)"
    from stackbike.files.numerals import CURRENCY, GROUPING, NUMBER

    narrow = f"translate({raw}, '{_WIDE}', '0123456789.-')"
    text = rf"regexp_replace({narrow}, '[\s\pZ]|{CURRENCY}', '', 'g')"
    fits = {mark: f"regexp_matches({text}, {literal(NUMBER[mark])})" for mark in NUMBER}
    mark = max(fits, key=lambda mark: _seen(source, role, fits[mark]))
    digits = f"replace(regexp_replace({text}, {literal(GROUPING[mark])}, '', 'g'), ',', '.')"
    spelled, bare = f"if({fits[mark]}, {digits}::DOUBLE, NULL)", f"try_cast({raw} AS DOUBLE)"
    return f"coalesce({bare}, {spelled})" if mark == "." else f"coalesce({spelled}, {bare})"


def time_in(source: Source, role: str) -> str:
    """The column on the local wall clock."""
    raw, kind = source.raw(role), source.type_of(role)
    if kind == "TIMESTAMP WITH TIME ZONE":
        return _local(source, role, raw)
    if kind.startswith(("TIMESTAMP", "DATE")):
        return f"{raw}::TIMESTAMP"
    text = f"trim({raw}::VARCHAR)"
    if source.reading.time_format:
        return _formatted_time(source, role, text, source.reading.time_format)
    if 2 * _seen(source, role, f"regexp_matches({text}, {_ISO})") < _seen(source, role, "true"):
        return _spelled_time(source, role, text)
    has_offset = f"regexp_matches({text}, {_OFFSET})"
    if not _seen(source, role, has_offset):
        return f"try_cast({raw}::VARCHAR AS TIMESTAMP)"
    as_written = rf"try_cast(regexp_replace({text}, {_OFFSET}, '\1') AS TIMESTAMP)"
    if not source.reading.timezone and not _is_utc(source, role, text):
        return as_written
    iso = rf"regexp_replace(regexp_replace({text}, {_ZERO_OFFSET}, '\1+00'), {_OFFSET}, '\1\2')"
    # Early versions of DuckDB read an offset only after seconds.
    iso = rf"regexp_replace({iso}, '([ T]\d+:\d\d)([-+])', '\1:00\2')"
    converted = _local(source, role, f"try_cast({iso} AS TIMESTAMPTZ)")
    return f"if({has_offset}, {converted}, {as_written})"


def _seen(source: Source, role: str, condition: str) -> int:
    """How many of the column's first values meet the condition."""
    return first_row(source.db, f"SELECT count(*) FROM {source.preview(role)} WHERE {condition}")[0]


def _is_utc(source: Source, role: str, text: str) -> bool:
    """London's local times end in +00:00 too, but only in winter."""
    in_utc = _seen(source, role, f"regexp_matches({text}, {_ZERO_OFFSET})")
    return 0 < in_utc == _seen(source, role, f"regexp_matches({text}, {_OFFSET})")


def _formatted_time(source: Source, role: str, text: str, form: str) -> str:
    parsed = f"try_strptime({text}, {literal(form)})"
    if "%z" in form.lower():
        return _local(source, role, parsed)
    if _is_utc(source, role, text):
        return _local(source, role, f"timezone('UTC', {parsed}::TIMESTAMP)")
    return f"{parsed}::TIMESTAMP"


def _local(source: Source, role: str, instant: str) -> str:
    if not source.reading.timezone:
        raise StackbikeError(
            f"{source.path}: {source.columns[role]} is in UTC, but demand follows the local "
            f"clock. {ASK_FOR_TIMEZONE}"
        )
    return f"timezone({literal(source.reading.timezone)}, {instant})"


def _spelled_time(source: Source, role: str, text: str) -> str:
    """Read dates in the one order of day and month that fits the most rows."""
    from stackbike.files.stamps import DATE_FORMATS

    def parser(dates: list[str]) -> str:
        dashed = f"translate(replace({text}, ', ', ' '), '/. ', '---')"
        formats = ", ".join(literal(date + clock) for clock in _CLOCKS for date in dates)
        return f"try_strptime({dashed}, [{formats}])" if dates else "NULL::TIMESTAMP"

    def fit(time: str) -> int:
        return _seen(source, role, f"year({time}) > 1000")  # DuckDB's %Y takes two digits too

    month_first, day_first, unambiguous = (
        parser([date for date in reversed(DATE_FORMATS[order]) if fit(parser([date]))])
        for order in ("month-first", "day-first", "plain")
    )
    if not fit(month_first) == fit(day_first) > fit(unambiguous):
        return max(month_first, day_first, unambiguous, key=fit)
    by_month, by_day, example = first_row(
        source.db,
        f"""SELECT count(a), count(b), min(text) FILTER (a <> b)
        FROM (SELECT {month_first} AS a, {day_first} AS b, {text} AS text FROM {source.view})""",
    )
    if by_month == by_day and example:
        raise StackbikeError(
            f"{source.path}: in {source.columns[role]}, {example!r} could be day first or month "
            "first. Say which, such as --time-format '%m/%d/%Y %H:%M'."
        )
    return month_first if by_month >= by_day else day_first
