"""Commands that predict: `blend`, `refit`, `predict`, `forecast` and `backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackbike.api import Workspace
from stackbike.cli.options import FILE, OUTPUT, jobs_option, quantiles_option, scheduler_option

if TYPE_CHECKING:
    from pandas import DataFrame

entry_option = click.option("--out", type=OUTPUT, help="[default: a new file in submissions/]")
out_option = click.option("--out", type=OUTPUT, required=True, help="The CSV file to write.")


@click.command()
@entry_option
@click.option(
    "--weights", metavar="rf=0.2,gbm=0.8", help="Blend these trials, or these families' best."
)
@click.option("--allow-negative", is_flag=True, help="Let weights fall below zero.")
@jobs_option
@scheduler_option
def blend(**flags: Any) -> None:
    """Learn the weights, and write the submission and its weights file."""
    click.echo(Workspace().blend(**flags))


@click.command()
@entry_option
@jobs_option
@scheduler_option
def refit(**flags: Any) -> None:
    """Fit the last blend on new history, without tuning again."""
    click.echo(Workspace().refit(**flags))


@click.command()
@click.argument("rows", metavar="FILE", type=FILE)
@out_option
@quantiles_option
@jobs_option
@scheduler_option
def predict(**flags: Any) -> None:
    """Apply the blend to the rows of FILE."""
    _report(Workspace().predict(**flags), flags["out"])


@click.command()
@click.option("--horizon", help="Such as 7d, 36h, or 4 for steps.  [default: the task's]")
@click.option("--covariates", type=FILE, help="Future covariates, such as a weather forecast.")
@click.option("--by", multiple=True, metavar="COL...", help="Totals by these keys; '' for all.")
@click.argument("more_keys", nargs=-1, metavar="")
@out_option
@quantiles_option
@jobs_option
@scheduler_option
def forecast(by: tuple[str, ...], more_keys: tuple[str, ...], **flags: Any) -> None:
    """Predict every series past the end of the train file."""
    if more_keys and not by:
        raise click.UsageError(f"Got unexpected extra argument ({more_keys[0]})")
    _report(Workspace().forecast(by=(*by, *more_keys) or None, **flags), flags["out"])


@click.command()
@click.option("--windows", type=int, help="How many horizons to forecast.  [default: up to 3]")
@click.option("--horizon", help="Such as 7d, or 4 for four steps.  [default: the task's]")
@click.option("--out", type=OUTPUT, help="A CSV file for the forecasts and the actual values.")
@jobs_option
@scheduler_option
def backtest(**flags: Any) -> None:
    """Forecast the last horizons, each from the history before it."""
    frame = Workspace().backtest(**flags)
    click.echo(frame.attrs["summary"])
    if flags["out"]:
        click.echo(f"Wrote {len(frame):,} rows to {flags['out']}")


def _report(frame: "DataFrame", out: Path) -> None:
    click.echo("\n".join([*frame.attrs["notes"], f"Wrote {len(frame):,} rows to {out}"]))
