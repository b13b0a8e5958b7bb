"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _shares(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",") if word.strip()]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers like 0.1,0.9") from None


jobs_option = click.option(
    "--jobs", type=int, help="Worker processes.  [default: the usable cores]"
)
date_order_option = click.option(
    "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the fits on a Dask cluster."
)
quantiles_option = click.option(
    "--quantiles",
    default="",
    callback=_shares,
    metavar="0.1,0.9",
    help="Add a column for each quantile.",
)
