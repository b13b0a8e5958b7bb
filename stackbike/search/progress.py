"""Progress on stderr: a live bar on a terminal, and a line now and then in a log."""

import sys
import time

from tqdm import tqdm

from stackbike.execution.jobs import Deadline
from stackbike.store.records import Candidate


class Progress:
    def __init__(
        self, stored: list[Candidate], total: int | None, deadline: Deadline, metric: str
    ) -> None:
        self._total, self._deadline, self._metric = total, deadline, metric
        self._best = min((each.score for each in stored if each.score is not None), default=None)
        self._started, self._initial = time.monotonic(), len(stored)
        self._bar = tqdm(
            total=total,
            initial=len(stored),
            bar_format="{n}/{total} trials |{bar:20}|{postfix}" if total else "{n} trials{postfix}",
            mininterval=0.1 if sys.stderr.isatty() else 10,
        )

    def update(self, candidate: Candidate) -> None:
        if candidate.error:
            self._bar.write(f"{candidate.name} failed: {candidate.error}", file=sys.stderr)
        if candidate.score is not None and (self._best is None or candidate.score < self._best):
            self._best = candidate.score
        best = "" if self._best is None else f", best {self._metric} {self._best:.4f}"
        self._bar.set_postfix_str(f"{tqdm.format_interval(self._seconds_left())} left{best}", False)
        self._bar.update()

    def _seconds_left(self) -> float:
        limits = [] if self._deadline.left is None else [self._deadline.left]
        if self._total:
            done = self._bar.n + 1
            pace = (time.monotonic() - self._started) / (done - self._initial)
            limits.append(pace * (self._total - done))
        return min(limits)

    def close(self) -> None:
        self._bar.close()
