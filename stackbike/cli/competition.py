"""The commands that face the leaderboard."""

from pathlib import Path
from typing import Any

import click

from stackbike.cli.options import FILE

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each answer from Kaggle.",
)


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--competition", metavar="SLUG", help="Needed once, unless `init --kaggle` ran.")
@click.option("--message", "-m", help="A description in place of the blend's own.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before spending a submission.")
@click.option("--again", is_flag=True, help="Send the file even if it was sent before.")
@timeout_option
def submit(yes: bool, **options: Any) -> None:
    """Upload FILE, or the latest blend, to Kaggle and wait for its score."""
    from stackbike.competition.submit import submit

    def confirm(summary: str) -> bool:
        click.echo(summary, err=True)
        agreed = yes or click.confirm("Spend a submission?", err=True)
        if agreed:
            click.echo("Uploading, then waiting for the score...", err=True)
        return agreed

    click.echo(submit(Path(), confirm=confirm, **options))


@click.command()
@click.option(
    "--add", type=(FILE, float), metavar="FILE SCORE", help="Record the score of a manual upload."
)
@click.option("--refresh", is_flag=True, help="Fetch every score again, private ones included.")
@timeout_option
def submissions(add: tuple[Path, float] | None, refresh: bool, timeout: float) -> None:
    """List every blend, with its local CV beside its leaderboard score."""
    from stackbike.competition.submissions import add_score, submissions

    if add:
        add_score(Path(), *add)
    click.echo(submissions(Path(), refresh=refresh, timeout=timeout))
