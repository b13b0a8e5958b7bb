from pathlib import Path

import click

from stackbike.api import Workspace
from stackbike.cli.options import OUTPUT


@click.command()
@click.option("--out", type=OUTPUT, metavar="FILE.html", help="[default: report.html]")
def report(out: Path | None) -> None:
    """Write one offline page of charts on the data, the models and the trips."""
    click.echo(Workspace().report(out))
