"""Commands about the search: `tune`, `status` and `demo`."""

import json
from pathlib import Path
from typing import Any

import click

from stackbike.api import Workspace
from stackbike.cli.options import jobs_option, scheduler_option

INTERRUPTED = 130


@click.command()
@click.option(
    "--trials", type=int, help="The workspace's total.  [default: 200; no cap with --time-limit]"
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="Stop after this long.")
@click.option(
    "--models",
    default="",
    metavar="A,B",
    help="Model families; `default` stands for the default ones.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@jobs_option
@scheduler_option
def tune(**flags: Any) -> None:
    """Tune level-0 models on folds shaped like the test set. A rerun resumes."""
    try:
        click.echo(Workspace().tune(**flags))
    except KeyboardInterrupt:
        click.echo("Stopped. Finished trials are kept: run `stackbike tune` to resume.", err=True)
        raise SystemExit(INTERRUPTED) from None


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Every trial, as JSON.")
def status(as_json: bool) -> None:
    """Show the leaderboard of trials."""
    found = Workspace().status()
    click.echo(json.dumps(found.as_dict(), indent=2) if as_json else found)


@click.command()
@click.argument(
    "folder",
    metavar="[DIR]",
    default="stackbike-demo",
    type=click.Path(file_okay=False, path_type=Path),
)
@click.option("--trials", type=int, default=30, show_default=True)
def demo(folder: Path, trials: int) -> None:
    """Simulate a city in DIR, then tune, blend and score, all offline."""
    from stackbike.demo import run_demo

    for step in run_demo(folder, trials):
        click.echo(f"{step}\n")
