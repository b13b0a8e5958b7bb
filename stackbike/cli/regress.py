from pathlib import Path

import click

from stackbike.api import Workspace
from stackbike.task.settings import DATE_ORDERS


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
@click.option(
    "--date-order",
    type=click.Choice(DATE_ORDERS),
    help="For dates like 01/02/2024.",
)
def regress(formula: str, select: str | None, data: Path | None, date_order: str | None) -> None:
    """Fit an explanatory linear model, such as "count ~ temp + C(hour)", on the train file."""
    click.echo(Workspace().regress(formula, select=select, data=data, date_order=date_order))
