from pathlib import Path

import click

from stackbike.api import Workspace
from stackbike.cli.options import date_order_option


@click.command()
@click.argument("formula")
@click.option(
    "--select",
    type=click.Choice(["aic", "bic"], case_sensitive=False),
    help="Drop terms, one at a time, while this criterion improves.",
)
@click.option(
    "--data", type=click.Path(path_type=Path), metavar="FILE", help="Instead of the train file."
)
@date_order_option
def regress(formula: str, select: str | None, data: Path | None, date_order: str | None) -> None:
    """Fit an explanatory linear model, such as "count ~ temp + C(hour)", on the train file."""
    click.echo(Workspace().regress(formula, select=select, data=data, date_order=date_order))
