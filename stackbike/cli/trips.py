from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("files", nargs=-1, required=True, type=_PATH, metavar="FILE...")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Folder for train.csv.")
@click.option("--start", metavar="DATE", help="First day. Inferred by default.")
@click.option("--end", metavar="DATE", help="The day after the last. Inferred by default.")
@click.option("--step", metavar="DURATION", help="Such as 15min or 1d.  [default: 1h]")
@click.option("--weather", type=_PATH, metavar="FILE", help="A daily or hourly CSV.")
@click.option(
    "--zones", multiple=True, type=_PATH, metavar="FILE", help="Zone names or GeoJSON. Repeatable."
)
@click.option("--time", metavar="COL", help="When a trip starts, in other layouts.")
@click.option("--zone", metavar="COL", help="Where it starts.")
@click.option("--end-time", metavar="COL", help="When it ends.")
@click.option("--destination", metavar="COL", help="Where it ends.")
@click.option("--distance", metavar="COL", help="Its length.")
@click.option("--fare", metavar="COL", help="Its base fare.")
@click.option("--tip", metavar="COL", help="Its tip.")
@click.option("--payment", metavar="COL", help="How it was paid for.")
@click.option("--card", multiple=True, metavar="VALUE", help="A card payment. Repeatable.")
@click.option("--airport", multiple=True, metavar="ZONE", help="An airport's zone. Repeatable.")
@click.option("--time-format", metavar="FORMAT", help="Such as '%d/%m/%Y %H:%M'.")
@click.option("--timezone", metavar="NAME", help="The city's, for times stored in UTC.")
@click.option("--strict", is_flag=True, help="Keep only rides with a positive distance and fare.")
def trips(card: tuple[str, ...], airport: tuple[str, ...], **options: Any) -> None:
    """Count raw trips by hour and zone, ready for `init`.

    Reads Parquet or CSV. NYC TLC, Capital Bikeshare and Citi Bike files need no column flags.
    """
    from stackbike.trips.aggregate import aggregate_trips
    from stackbike.trips.reading import Reading
    from stackbike.trips.schemas import ROLES

    named = {role: column for role in ROLES if (column := options.pop(role))}
    reading = Reading(named, options.pop("time_format"), options.pop("timezone"), airport, card)
    click.echo(aggregate_trips(reading=reading, **options))
