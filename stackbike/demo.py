"""The whole job on a simulated city."""

from collections.abc import Iterator
from pathlib import Path

from stackbike.api import Workspace
from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text
from stackbike.simulation import simulate_city, write_competition

DAYS = 365
HELD_OUT_FROM = 22  # the day of each month
LABEL = "SIMULATED.txt"
NOTICE = "A simulated city: its rides, weather and scores are not real."


def run_demo(folder: Path, trials: int) -> Iterator[object]:
    """Yield each step's result as soon as it is known."""
    if any(folder.glob("[!.]*")) and not (folder / LABEL).exists():
        raise StackbikeError(f"{folder} holds other files. Give `demo` a new or empty folder.")
    write_text(folder / LABEL, NOTICE + "\n")
    yield f"{NOTICE} The workspace is {folder}."
    if not (folder / "answers.csv").exists():
        city = simulate_city(DAYS)
        held_out = city["time"].dt.day >= HELD_OUT_FROM
        write_competition(
            city, folder, held_out=held_out, targets=["rides"], hidden=["members", "visitors"]
        )

    workspace = Workspace(folder)
    yield workspace.tune(trials)
    yield (entry := workspace.blend())
    yield f"Against the simulated answers: {workspace.score(entry.path, folder / 'answers.csv')}"
