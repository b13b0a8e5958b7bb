"""The command line: flags in, one API call, text out. Heavy libraries load when a command runs."""

from typing import Any

import click

from stackbike.cli.blending import backtest, blend, forecast, predict, refit
from stackbike.cli.competition import submissions, submit
from stackbike.cli.exchange import export, import_, models
from stackbike.cli.regress import regress
from stackbike.cli.report import report
from stackbike.cli.task import check, init, score
from stackbike.cli.trips import trips
from stackbike.cli.tuning import demo, status, tune
from stackbike.errors import StackbikeError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StackbikeError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None


@click.group(cls=_Commands)
@click.version_option(package_name="stackbike")
def main() -> None:
    """Tune and stack models for timestamped demand. The current folder is the workspace."""


for command in (
    *(init, tune, status, blend, check, score, demo),
    *(predict, forecast, backtest, refit, submit, submissions, trips, report, regress),
    *(models, export, import_),
):
    main.add_command(command)
