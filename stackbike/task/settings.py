"""What `stackbike.toml` holds: each setting's type, its default, and its comment in the file."""
# ruff: noqa: RUF009 (`_setting` makes fields, not shared defaults)

from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, with_config

from stackbike.files.validation import must_be
from stackbike.metrics.builtin import METRICS

SETTINGS_FILE = "stackbike.toml"


def _metric(name: str) -> str:
    if ":" in name:
        return name
    if name.lower() not in METRICS:
        raise ValueError(f"must be one of {', '.join(METRICS)} or FILE.py:FUNCTION, not {name}")
    return name.lower()


def _timezone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"must be a time zone such as Europe/Paris or UTC, not {name}")
    return name


def _period(ends: tuple[str, str]) -> tuple[datetime, datetime]:
    """Both ends are included, so a bare date stands for its whole day."""
    first, last = (datetime.fromisoformat(end).replace(tzinfo=None) for end in ends)
    if ":" not in ends[1]:
        last = datetime.combine(last, time(23, 59, 59))
    if first > last:
        raise ValueError
    return first, last


Text = Annotated[str, Field(pattern=r"\S"), must_be("text in quotes")]
Switch = Annotated[StrictBool, must_be("true or false")]
Columns = Annotated[tuple[Text, ...], must_be('a list such as ["a", "b"]')]
Day = Annotated[date, BeforeValidator(lambda day: date.fromisoformat(str(day)))]
Days = Annotated[tuple[Day, ...], must_be("a list such as [2024-05-10, 2024-12-27]")]
Hours = Annotated[
    tuple[Annotated[int, Field(strict=True, ge=0, lt=24)], ...],
    must_be("a list such as [7, 8, 17, 18], of hours from 0 to 23"),
]
Weight = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False), must_be("above 0")]
Moment = Annotated[datetime | str, BeforeValidator(str)]
Periods = Annotated[
    tuple[Annotated[tuple[Moment, Moment], AfterValidator(_period)], ...],
    must_be("a list such as [[2024-03-01, 2024-03-04]], of first and last times"),
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False), must_be("a number")]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Join:
    files: Annotated[Columns, Field(min_length=1)]  # one table, or its train and test parts
    on: Annotated[dict[str, Text], Field(min_length=1)]  # each key, and its name in those files
    columns: Columns = ()  # by default, all the others
    rename: dict[str, Text] = field(default_factory=dict)  # for names that the train file has
    flag: Text | None = None  # a further column: 1 where a row has a match, and 0 elsewhere
    until: Text | None = None  # the column of last days, where a row holds for a stretch
    # A column that says where each row holds, and the train file's columns of such places.
    where: dict[str, Annotated[Columns, Field(min_length=1)]] = field(default_factory=dict)


def _setting(default: Any, comment: str, example: str = "") -> Any:
    """The example stands in the file, as a comment, while the setting has no value."""
    metadata = {"comment": comment, "example": example}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Settings:
    train: Text = _setting("", "The history. Paths are relative to this file.")
    test: Text | None = _setting(
        None, "The rows to predict. Without them, the horizon is forecast.", '"data/test.csv"'
    )
    sample: Text | None = _setting(
        None, "Submissions copy its header, ids and order.", '"data/sample_submission.csv"'
    )
    id_format: Text | None = _setting(
        None, "How the sample's ids are made of key columns.", '"{station}_{time}"'
    )
    wide: Switch = _setting(False, "Whether the train file has a column for each time.")
    wide_calendar: Text | None = _setting(
        None, "The table that gives those columns their dates.", '"data/calendar.csv"'
    )
    joins: tuple[Join, ...] = _setting(
        (),
        "Side tables, and the keys that tie them to the train file. Run init after a change.",
        '[{files = ["data/stations.csv"], on = {station = "id"}}]',
    )

    time: Columns = _setting((), "A timestamp or a period; or its parts, such as date and hour.")
    date_order: Literal["day-first", "month-first"] | None = _setting(
        None, "How to read 01/02/2024: day-first or month-first.", '"day-first"'
    )
    timezone: Annotated[Text, AfterValidator(_timezone)] | None = _setting(
        None, "The local clock, for times that are stored in UTC.", '"Europe/Paris"'
    )
    targets: Columns = _setting((), "What to predict.")
    parts: Columns = _setting((), "Columns that add up to the target.", '["members", "visitors"]')
    series: Columns = _setting((), "Columns that tell one series from another.", '["station"]')
    static: Columns = _setting((), "Columns that describe a series and never change.", '["docks"]')
    covariates: Columns = _setting(
        (), "Columns that models may use. Each must be known in advance.", '["rain"]'
    )
    past_covariates: Columns = _setting(
        (), "Numbers that are known only afterwards. Models see their past alone.", '["customers"]'
    )
    id: Text | None = _setting(None, "Names a row. Never a feature.", '"id"')

    holiday_flag: Text | None = _setting(None, "The column that marks holidays.", '"holiday"')
    country: Text | None = _setting(
        None, "The holiday calendar: a country code, with a subdivision or not.", '"DE-BY"'
    )
    calendar_by: Text | None = _setting(
        None, "The series key or static column whose values have their own calendars.", '"station"'
    )
    calendars: dict[str, Columns] = _setting(
        {}, "Those values, by calendar. Others follow `country`.", '{FR = ["Lyon"], CH = ["Bern"]}'
    )
    days_off: Days = _setting((), "Further dates that count as days off.", "[2024-05-10]")

    metric: Annotated[Text, AfterValidator(_metric)] = _setting(
        "rmsle", f"One of {', '.join(METRICS)}; or FILE.py:FUNCTION."
    )
    weight: Text | None = _setting(
        None, "Weigh rows by COLUMN; or with COLUMN=5, by 5 where it is set.", '"holiday=5"'
    )
    peak_hours: Hours = _setting(
        (), "The hours that weighted_rmsle counts more.", "[7, 8, 9, 16, 17, 18]"
    )
    peak_weight: Weight = _setting(2.0, "How many times more.")
    decimals: Annotated[int, Field(strict=True, ge=-9, le=9)] | None = _setting(
        None, "Round predictions to this many decimals.", "0"
    )
    minimum: Number | None = _setting(None, "The least that a prediction may be.", "1")
    maximum: Number | None = _setting(None, "The most that a prediction may be.", "100")

    horizon: Annotated[Text, BeforeValidator(str)] = _setting(
        "auto", "How far to forecast where there is no test file: 7d, 3mo, or a number of steps."
    )
    folds: Literal["auto", "interleaved", "forward", "random"] = _setting(
        "auto", "One of auto, interleaved, forward, random. auto follows the test file's shape."
    )
    cutoffs: Days = _setting((), "The first days of forward folds.", "[2024-09-01, 2024-10-01]")

    past_only: Switch = _setting(False, "Predict each row from data up to its own time alone.")
    priors: Switch = _setting(
        True, "Use holiday effects measured in other cities. They are outside data."
    )
    one_step: Switch = _setting(False, "Forecast one step ahead, with the previous value known.")

    repeats: Literal["sum", "mean", "keep"] | None = _setting(
        None, "What to do with several rows for one series and time: sum, mean or keep.", '"sum"'
    )
    fill_absent: Switch = _setting(False, "Treat times that have no row as zero demand.")
    exclude: Periods = _setting(
        (), "Outages to leave out: first and last time.", "[[2024-03-01, 2024-03-04]]"
    )

    events: dict[str, Days] = _setting(
        {},
        "Named dates for models to learn from. This table must stay last.",
        "storm = [2024-01-17, 2024-10-29]",
    )

    @property
    def row_keys(self) -> tuple[str, ...]:
        """The columns that say which row is which."""
        return (*self.time, *self.series)

    @property
    def plannable(self) -> tuple[str, ...]:
        """The columns that a plan may give for future rows."""
        return (*self.covariates, *filter(None, [self.holiday_flag]))
