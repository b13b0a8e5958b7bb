"""`stackbike trips`: raw trip files in, a folder that `init` understands out."""

import glob
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.files.atomic import replacing, write_text
from stackbike.text import counted
from stackbike.trips import summarize
from stackbike.trips.cells import OUTCOMES, select_trips, write_table, zone_ids
from stackbike.trips.copies import refuse_copies
from stackbike.trips.country import country_of
from stackbike.trips.details import DETAILS_FILE, write_details
from stackbike.trips.period import Clock, Moment, covered_steps
from stackbike.trips.reading import Reading, Source
from stackbike.trips.scan import scan, trips_by
from stackbike.trips.sql import connect
from stackbike.trips.stations import identify_zones
from stackbike.trips.zones import read_zones, zone_labels, zone_shapes

TRAIN_FILE, COLUMNS_FILE, LATER_WEATHER_FILE = "train.csv", "columns.json", "later_weather.csv"
OUTPUTS = (TRAIN_FILE, COLUMNS_FILE, DETAILS_FILE, LATER_WEATHER_FILE)

PathLike = Path | str


@dataclass(frozen=True)
class TripsSummary:
    layouts: list[str]
    kept: int
    dropped: dict[str, int]  # by reason
    start: datetime
    end: datetime  # not included
    steps: int
    absent_steps: int  # inside the period, but covered by no file
    zones: int
    renumbered: int  # stations that go by a later id
    weather: list[str]
    steps_without_weather: int
    written: list[Path]

    @property
    def total(self) -> int:
        return self.kept + sum(self.dropped.values())

    def __str__(self) -> str:
        lines = [
            f"Kept {self.kept:,} of {self.total:,} trips ({', '.join(self.layouts)} layout).",
            *(f"  dropped {trips:,}: {why}" for why, trips in self.dropped.items()),
            f"Period: {self.start:%Y-%m-%d %H:%M} up to {self.end:%Y-%m-%d %H:%M}.",
            f"Table: {self.steps:,} steps by {self.zones:,} zones.",
        ]
        if self.absent_steps:
            lines.append(f"  {self.absent_steps:,} steps that no file covers are left out")
        if self.renumbered:
            lines.append(f"  {counted(self.renumbered, 'old station id')} joined to the new ones")
        if self.weather:
            lines.append(f"Weather: {', '.join(self.weather)}.")
        if self.steps_without_weather:
            lines.append(f"  blank in {self.steps_without_weather:,} steps")
        return "\n".join([*lines, f"Wrote {', '.join(map(str, self.written))}."])


def aggregate_trips(
    files: Sequence[PathLike] | PathLike,
    out: PathLike,
    *,
    start: Moment = None,
    end: Moment = None,
    weather: PathLike | None = None,
    zones: Sequence[PathLike] | PathLike = (),
    step: str | None = None,
    reading: Reading | None = None,
    strict: bool = False,
) -> TripsSummary:
    """Count trips by zone and step (an hour by default), from `start` up to but not `end`."""
    out, clock = Path(out), Clock.parse(step, start, end)
    reading = reading or Reading()
    paths = _existing(files)
    if not paths:
        raise StackbikeError("No trip files were given. Name at least one.")
    _require_own_folder(out)
    with connect() as db:
        sources = [Source(db, path, number, reading, strict) for number, path in enumerate(paths)]
        one_in = scan(db, sources, clock.slot_seconds)
        hourly = trips_by(db, clock.hour_of_slot)
        refuse_copies(db, sources, hourly)
        renumbered = identify_zones(db, sources)
        steps = covered_steps(sources, hourly, clock)
        kept, dropped = select_trips(db, clock, steps)
        ids = zone_ids(db, len(steps))
        known, steps_without_weather, later_csv = list[str](), 0, ""
        if weather:
            from stackbike.trips.weather import join_weather  # pandas loads slower than we count

            timezone = reading.timezone or sources[0].schema.timezone
            known, steps_without_weather, later_csv = join_weather(
                db, Path(weather), timezone, clock, steps
            )
        places = read_zones(_existing(zones), ids)
        airports = [zone for source in sources for zone in source.airports]
        labels = summarize.name_zones(db, zone_labels(places, ids), airports)
        roles = {role for source in sources for role in source.columns}
        outcomes = [name for name, (role, _) in OUTCOMES.items() if role in roles]

        with replacing(out / TRAIN_FILE) as draft, ThreadPoolExecutor(1) as beside:
            # The summaries mostly use one core, so the table is written meanwhile.
            writing = beside.submit(write_table, db.cursor(), draft, outcomes, known, labels)
            details = {
                "kept": kept,
                "dropped": dropped,
                "route_sampling": one_in,
                "shapes": zone_shapes(places),
                "zones": summarize.zone_totals(db, outcomes),
                "tips": summarize.tips(db),
                "routes": summarize.routes(db, clock, outcomes, one_in),
            }
            writing.result()
            write_details(out, details)
    country = country_of(sources, reading.timezone)
    _write_roles(out, outcomes=outcomes, known=known, labels=labels, country=country)
    (out / LATER_WEATHER_FILE).unlink(missing_ok=True)  # it would not match the new table
    if later_csv:
        write_text(out / LATER_WEATHER_FILE, later_csv)

    first, last = clock.start or clock.time_of(steps[0]), clock.end or clock.time_of(steps[-1] + 1)
    return TripsSummary(
        layouts=sorted({source.schema.name for source in sources}),
        kept=kept,
        dropped=dropped,
        start=first,
        end=last,
        steps=len(steps),
        absent_steps=int((last - first).total_seconds()) // clock.step_seconds - len(steps),
        zones=len(ids),
        renumbered=renumbered,
        weather=known,
        steps_without_weather=steps_without_weather,
        written=_outputs_in(out),
    )


def _require_own_folder(out: Path) -> None:
    if (present := _outputs_in(out)) and out / DETAILS_FILE not in present:
        raise StackbikeError(
            f"{present[0]} exists and did not come from `stackbike trips`. "
            "Move it, or choose another --out."
        )


def _write_roles(out: Path, **found: object) -> None:
    roles = {"time": ["time"], "series": ["zone"], "targets": ["trips"], **found}
    write_text(out / COLUMNS_FILE, json.dumps(roles, indent=2) + "\n")


def _existing(files: Sequence[PathLike] | PathLike) -> list[Path]:
    """The named files, each once. Patterns are expanded here for shells that leave them alone."""
    paths: dict[Path, Path] = {}
    for file in [files] if isinstance(files, PathLike) else files:
        matches = [file] if Path(file).exists() else sorted(glob.glob(str(file)))  # noqa: PTH207
        if not matches:
            raise StackbikeError(f"{file} does not exist. Check the path.")
        for path in map(Path, matches):
            if path.is_dir():
                raise StackbikeError(f"{path} is a folder. Name its files, like {path / '*.csv'}.")
            paths.setdefault(path.resolve(), path)
    return list(paths.values())


def _outputs_in(out: Path) -> list[Path]:
    return [out / name for name in OUTPUTS if (out / name).exists()]
