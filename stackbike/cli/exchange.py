"""Commands that bring in models from outside: `models`, `export` and `import`."""

from pathlib import Path
from typing import Any

import click

from stackbike.api import Workspace
from stackbike.cli.options import jobs_option, scheduler_option


@click.command()
@click.option("--copy", metavar="NAME", help="Copy this search space into the workspace, to edit.")
def models(copy: str | None) -> None:
    """List the model families."""
    click.echo(Workspace().models() if copy is None else f"Wrote {Workspace().copy_space(copy)}")


@click.command()
@click.argument("out", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Every completed trial, not only the blend's."
)
@jobs_option
@scheduler_option
def export(**flags: Any) -> None:
    """Write the folds, and out-of-fold and test predictions, to DIR as CSV."""
    click.echo(Workspace().export_predictions(**flags))


@click.command("import")
@click.argument("source", metavar="DIR_OR_FILE", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="Whose predictions these are.  [default: the folder's name]")
@click.option("--past-only", is_flag=True, help="State that their models saw no later data.")
def import_(**flags: Any) -> None:
    """Add a teammate's predictions to those that `blend` weighs."""
    click.echo(Workspace().import_predictions(**flags))
