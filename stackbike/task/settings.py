"""What `stackbike.toml` holds. Standard library only, so that `status` stays quick."""

from dataclasses import dataclass, field
from datetime import date, datetime

SETTINGS_FILE = "stackbike.toml"
METRIC_NAMES = ("rmsle", "weighted_rmsle", "rmse", "mae", "mape", "smape", "poisson")
FOLD_KINDS = ("auto", "interleaved", "forward", "random")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Settings:
    # Files, relative to the workspace where they lie inside it
    train: str
    test: str | None = None
    sample: str | None = None

    # Columns
    time: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # they add up to the only target
    series: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    id: str | None = None
    date_order: str | None = None  # day-first or month-first, where the dates do not tell

    # Calendar
    country: str | None = None  # CC or CC-SUB
    holiday_flag: str | None = None  # the column that marks holidays; it is not a covariate
    events: dict[str, tuple[date, ...]] = field(default_factory=dict)
    days_off: tuple[date, ...] = ()

    # Scoring
    metric: str = "rmsle"
    peak_hours: tuple[int, ...] = ()  # for weighted_rmsle
    peak_weight: float = 2.0

    # Folds
    horizon: str = "7d"  # used where there is no test file
    folds: str = "auto"  # auto, interleaved, forward or random
    cutoffs: tuple[date, ...] = ()  # first days of forward windows

    # Rules
    past_only: bool = False
    priors: bool = True
    one_step: bool = False

    # Cleaning
    fill_absent: bool = False
    exclude: tuple[tuple[datetime, datetime], ...] = ()
