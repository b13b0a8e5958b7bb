"""Write `stackbike.toml`, with a comment on every setting and an example of each unused one."""

from itertools import count
from pathlib import Path

import tomlkit

from stackbike.files.atomic import write_text
from stackbike.task.settings import FOLD_KINDS, METRIC_NAMES, SETTINGS_FILE, Settings

HEADING = "# The task, as `stackbike init` inferred it. Edit freely: docs/settings.md has more.\n"

# Each setting's comment, and the example that stands in when it has no value.
ENTRIES = {
    "train": ("The history. Paths are relative to this file.", ""),
    "test": ("The rows to predict. Without them, the horizon is forecast.", '"data/test.csv"'),
    "sample": ("Submissions copy its header, ids and order.", '"data/sample_submission.csv"'),
    "time": ("A timestamp; a date and an hour; or year, month, day and hour.", ""),
    "date_order": ("How to read 01/02/2024: day-first or month-first.", '"day-first"'),
    "targets": ("What to predict.", ""),
    "parts": ("Columns that add up to the target.", '["members", "visitors"]'),
    "series": ("Columns that tell one series from another.", '["station"]'),
    "covariates": ("Columns that models may use. Each must be known in advance.", '["rain"]'),
    "id": ("Names a row. Never a feature.", '"id"'),
    "holiday_flag": ("The column that marks holidays.", '"holiday"'),
    "country": ("The holiday calendar: a country code, with a subdivision or not.", '"DE-BY"'),
    "days_off": ("Further dates that count as days off.", "[2024-05-10]"),
    "metric": (f"One of {', '.join(METRIC_NAMES)}.", ""),
    "peak_hours": ("The hours that weighted_rmsle counts more.", "[7, 8, 17, 18]"),
    "peak_weight": ("How many times more.", ""),
    "horizon": ("How far to forecast where there is no test file.", ""),
    "folds": (f"One of {', '.join(FOLD_KINDS)}. auto follows the test file's shape.", ""),
    "cutoffs": ("The first days of forward folds.", "[2024-09-01, 2024-10-01]"),
    "past_only": ("Predict each row from data up to its own time alone.", ""),
    "priors": ("Use holiday effects measured in other cities. They are outside data.", ""),
    "one_step": ("Forecast one step ahead, with the previous value known.", ""),
    "fill_absent": ("Treat times that have no row as zero demand.", ""),
    "exclude": ("Outages to leave out: first and last time.", "[[2024-03-01, 2024-03-04]]"),
}
EVENTS_COMMENT = "# Named dates for models to learn from. This table must stay last.\n"
EVENTS_EXAMPLE = "# [events]\n# storm = [2024-01-17, 2024-10-29]\n"


def settings_text(settings: Settings) -> str:
    blocks = [HEADING]
    for key, (comment, example) in ENTRIES.items():
        value = getattr(settings, key)
        line = f"# {key} = {example}\n" if value in (None, ()) else tomlkit.dumps({key: value})
        blocks.append(f"# {comment}\n{line}")
    events = tomlkit.dumps({"events": settings.events}) if settings.events else EVENTS_EXAMPLE
    return "\n".join([*blocks, EVENTS_COMMENT + events])


def write_settings(folder: Path, settings: Settings) -> Path | None:
    """Write the file. If that changes an earlier one, return the backup of it."""
    path, text, backup = folder / SETTINGS_FILE, settings_text(settings), None
    if path.exists() and path.read_bytes() != text.encode():
        backups = (folder / f"{SETTINGS_FILE}.{number}.bak" for number in count(1))
        backup = next(name for name in backups if not name.exists())
        backup.write_bytes(path.read_bytes())
    write_text(path, text)
    return backup
