"""What the benchmarks share: whole-process measurements, and tasks run through the CLI.

A folder of tasks holds `tasks/NAME/` (a competition's files), `solutions/NAME.csv` (its answers),
`solutions/NAME.json` (its country, and `"priors": false` where priors would leak), and may hold
`peers.csv` (task, peer, seconds, rmsle).
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event, Thread

import numpy as np
import pandas as pd
import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of a process and its children together

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))


def measure(command: Iterable[object], folder: Path) -> Cost:
    words, ended, peaks = [str(word) for word in command], Event(), [0]

    def watch(root: psutil.Process) -> None:
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                peaks.append(sum(p.memory_info().rss for p in (root, *root.children(True))))

    with TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        Thread(target=watch, args=(psutil.Process(process.pid),)).start()
        failed = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        if failed:
            output.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{output.read().decode()}")
    return Cost(seconds, max(peaks) / 1e6)


def stackbike(folder: Path, *arguments: object) -> Cost:
    return measure([sys.executable, "-m", "stackbike", *arguments], folder)


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def row(*cells: object) -> None:
    """Print a line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


@dataclass(frozen=True)
class Competition:
    root: Path
    name: str

    @classmethod
    def all(cls, root: Path, names: Iterable[str] = ()) -> list["Competition"]:
        names = list(names) or sorted(path.name for path in (root / "tasks").iterdir())
        return [cls(root.resolve(), name) for name in names]

    @property
    def data(self) -> Path:
        return self.root / "tasks" / self.name

    @property
    def facts(self) -> dict:
        return json.loads((self.root / f"solutions/{self.name}.json").read_text())

    @property
    def answers(self) -> pd.DataFrame:
        return pd.read_csv(self.root / f"solutions/{self.name}.csv", index_col=0)

    @property
    def best_peer(self) -> float:
        if not (self.root / "peers.csv").exists():
            return np.nan
        peers = pd.read_csv(self.root / "peers.csv")
        return peers.loc[peers["task"] == self.name, "rmsle"].min()

    def score(self, submission: Path) -> float:
        """RMSLE, computed apart from stackbike's own code."""
        truth = self.answers
        guess = pd.read_csv(submission, index_col=0).loc[truth.index, truth.columns]
        return float(np.sqrt(((np.log1p(guess) - np.log1p(truth)) ** 2).mean()).mean())

    def init(self, folder: Path, *flags: object) -> Cost:
        priors = [] if self.facts.get("priors", True) else ["--no-priors"]
        country = ["--country", self.facts["country"]] if self.facts.get("country") else []
        return stackbike(folder, "init", "--data", self.data, *country, *priors, *flags)

    @contextmanager
    def workspace(self, *flags: object) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            self.init(Path(folder), *flags)
            yield Path(folder)

    def enter(self, folder: Path, *flags: object) -> tuple[float, Cost]:
        """Tune with these flags and blend: the score, and what the two commands cost."""
        cost = stackbike(folder, "tune", *flags) + stackbike(folder, "blend", "--out", "entry.csv")
        return self.score(folder / "entry.csv"), cost
