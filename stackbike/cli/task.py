"""Commands about the task: `init`, `check` and `score`."""

from pathlib import Path
from typing import Any

import click

from stackbike.api import Workspace
from stackbike.cli.options import FILE, date_order_option
from stackbike.errors import StackbikeError


@click.command()
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="A folder, a zip or one train file.  [default: data]",
)
@click.option("--example", metavar="NAME", help="Download an example: bike-sharing-demand.")
@click.option("--kaggle", metavar="SLUG", help="Download a Kaggle competition's files.")
@click.option("--time", multiple=True, metavar="COL", help="The time; repeat for date and hour.")
@click.option("--target", multiple=True, metavar="COL", help="A column to predict.")
@click.option("--series", multiple=True, metavar="COL", help="A column that tells series apart.")
@click.option("--known", multiple=True, metavar="COL", help="A column that is known in advance.")
@click.option("--id-format", metavar="TEXT", help="How the sample's ids are made: '{shop}_{date}'.")
@click.option(
    "--country",
    multiple=True,
    metavar="CC[-SUB]",
    help="The holiday calendar, such as FR or DE-BY; for some series, Lyon=FR.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="Such as mae, or FILE.py:FUNCTION.  [default: rmsle; rmse without a test file]",
)
@click.option(
    "--weight", metavar="COL[=5]", help="Weigh rows by a column, or by 5 where it is set."
)
@click.option("--horizon", help="How far to forecast without a test file: 7d, 3mo, or 4 steps.")
@date_order_option
@click.option("--timezone", metavar="ZONE", help="The local clock, for times stored in UTC.")
@click.option("--repeats", metavar="sum|mean|keep", help="For rows of one series and time.")
@click.option(
    "--fill-absent/--no-fill-absent", default=None, help="Whether a time without a row sold zero."
)
@click.option(
    "--past-only/--later-data", default=None, help="Predict each row from earlier data alone."
)
@click.option(
    "--one-step", is_flag=True, default=None, help="Score rows knowing all earlier values."
)
@click.option(
    "--priors/--no-priors",
    default=None,
    help="Use holiday effects from other cities.  [default: on]",
)
def init(data: Path | None, example: str | None, kaggle: str | None, **flags: Any) -> None:
    """Infer the task from its files and write stackbike.toml."""
    if sum(source is not None for source in (data, example, kaggle)) > 1:
        raise StackbikeError("Give only one of --data, --example and --kaggle.")
    if example is not None:
        from stackbike.competition.example import download_example

        data = download_example(example, Path.cwd())
    if kaggle is not None:
        from stackbike.competition.kaggle import download

        data = download(kaggle, Path.cwd())
    click.echo(Workspace().init(data, **flags))


@click.command()
@click.argument("file", type=FILE)
def check(file: Path) -> None:
    """Check a submission's header, ids, order and values."""
    click.echo(Workspace().check(file))


@click.command()
@click.argument("file", type=FILE)
@click.option("--solution", type=FILE, required=True, help="The known answers.")
def score(file: Path, solution: Path) -> None:
    """Score a submission against known answers."""
    click.echo(Workspace().score(file, solution))
