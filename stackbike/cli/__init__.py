"""The command line: flags in, one API call, text out. Heavy libraries load when a command runs."""

from typing import Any

import click

from stackbike.cli.competition import submissions, submit
from stackbike.cli.regress import regress
from stackbike.cli.task import check, init, score
from stackbike.cli.trips import trips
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


main.add_command(init)
main.add_command(check)
main.add_command(score)
main.add_command(trips)
main.add_command(submit)
main.add_command(submissions)
main.add_command(regress)
