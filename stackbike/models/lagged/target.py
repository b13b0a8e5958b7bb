"""What was known of the target at a forecast's origin, measured from its level there."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from stackbike.features.covariates import Columns
from stackbike.features.lags import Cases, Lags, mean_of, median_of
from stackbike.models.lagged.cells import PanelCells
from stackbike.models.lagged.peers import group_means, groupings
from stackbike.models.seasons import season_lengths

LEAST_WINDOW, MOST_YEARLY_WINDOW = 6, 12  # steps behind a level: whole seasons, where they fit
WINDOW_SHARES = (0.25, 0.5, 1, 2, 4, 8)  # of that window, for the other means
LONG_WINDOWS = 4  # behind a series' size and spread
LATEST = (1, 2, 4)  # steps, for the means that are freed of the seasons
CYCLES, YEARS = 8, 3  # that are looked back on
CYCLE_MEMORY = 0.85  # what a cycle weighs in a season's shape, beside the one after it
SHAPE_PRIOR = 0.4  # cycles of no season at all, which a shape is averaged with
LEAST_UNIT = 0.02  # of a series' size, so that a flat spell does not blow up what follows


@dataclass(frozen=True)
class View:
    """The searched choices that shape the features."""

    scaling: str
    window: int
    lags: int
    peers: bool


class TargetLags:
    def __init__(self, cells: PanelCells, values: np.ndarray, view: View) -> None:
        """`values` are those of the first rows, in the scale that the learner works in."""
        self.cells, self.values, self.view = cells, cells.lay(values), view
        self.year = max(cells.problem.timeline.frequency.seasons, default=0)
        # A season that the past cannot show would cost its length in memory, for nothing.
        longest = cells.step[: cells.known].max()
        self.seasons = [season for season in season_lengths(cells.problem) if season <= longest]
        self.short_seasons = [season for season in self.seasons if season != self.year]
        cycle = max(self.short_seasons, default=min(self.year, MOST_YEARLY_WINDOW)) or 1
        self.window = view.window * cycle * ceil(LEAST_WINDOW / cycle)

    def level(self, cases: Cases) -> np.ndarray:
        return self.values.mean(cases.series, self._last(cases), self.window)

    def size(self, cases: Cases) -> np.ndarray:
        """Recent, unless the series has fallen quiet; 0 if it never sold."""
        series, last = cases.series, self._last(cases)
        recent = self._sizes.mean(series, last, LONG_WINDOWS * self.window)
        return np.fmax(recent, self._sizes.mean(series, last, last + 1) / LONG_WINDOWS)

    def unit(self, cases: Cases) -> np.ndarray:
        size = self.size(cases)
        if self.view.scaling == "spread":
            spread = self._spread(cases, LONG_WINDOWS * self.window)
            return np.nan_to_num(spread) + LEAST_UNIT * size
        return np.sign(size) if self.view.scaling == "log" else size

    def changes(self, cases: Cases) -> Columns:
        """Guesses at the move from the level, in the values' own scale."""
        values, series, last = self.values, cases.series, self._last(cases)
        guesses = {f"lag {n}": values.at(series, last - n) for n in range(self.view.lags)}
        for length in sorted({max(2, round(share * self.window)) for share in WINDOW_SHARES}):
            guesses[f"mean of {length}"] = values.mean(series, last, length)
        guesses["mean of all"] = values.mean(series, last, last + 1)
        guesses["median"] = median_of([values.at(series, last - n) for n in range(CYCLES - 1)])
        moves: Columns = {}
        for season in self.short_seasons:
            alike = [values.at(series, step) for step in cases.latest(season, CYCLES)]
            guesses |= {f"season {season}, lag {n}": x for n, x in enumerate(alike[:2])}
            guesses[f"season {season}, recent median"] = median_of(alike[: CYCLES // 2])
            guesses[f"season {season}, median"] = median_of(alike)
            earlier = [values.at(series, last - n * season) for n in range(1, CYCLES // 2 + 1)]
            moves[f"season {season}, surprise"] = values.at(series, last) - mean_of(earlier)
        if self.seasons:
            shapes, adjusted = self._seasonal
            usual = {
                n: np.nan_to_num(x.at(series, cases.latest(n, 1)[0])) for n, x in shapes.items()
            }
            moves |= {f"season {season}, shape": shape for season, shape in usual.items()}
            for length in sorted({*LATEST, self.window // 2, self.window}):
                level = adjusted.mean(series, last, length)
                guesses[f"adjusted mean of {length}"] = level + sum(usual.values())
        if self.year in self.seasons:
            moves |= self._earlier_years(values, cases)
        if self.view.peers:
            moves |= self._peers(cases)
        level = self.level(cases)
        return {name: guess - level for name, guess in guesses.items()} | moves

    def facts(self, cases: Cases, unit: np.ndarray) -> Columns:
        """What tells how far the guesses can be believed."""
        series, last, long = cases.series, self._last(cases), LONG_WINDOWS * self.window
        return {
            "steps ahead": cases.ahead,
            "steps since the last": cases.origin - last,
            "level": self.level(cases) / unit,
            "spread": self._spread(cases, long) / unit,
            "recent spread": self._spread(cases, self.window) / unit,
            "size": np.log1p(self.size(cases)),
            "zeros": self._zeros.mean(series, last, long),
            "recent zeros": self._zeros.mean(series, last, self.window),
        }

    def _earlier_years(self, values: Lags, cases: Cases) -> Columns:
        """How the series went from this origin to this step in earlier years, and its growth."""
        series, origin, year, window = cases.series, cases.origin, self.year, self.window
        steps, near = cases.latest(year, YEARS), max(self.short_seasons, default=3)

        def around(step: np.ndarray, length: int) -> np.ndarray:
            return values.mean(series, np.minimum(step + length // 2, origin), length)

        def growth(length: int) -> np.ndarray:
            return values.mean(series, origin, length) - values.mean(series, origin - year, length)

        then = np.array([values.mean(series, step - cases.ahead, window) for step in steps])
        exact = np.array([values.at(series, step) for step in steps])
        nearby = np.array([around(step, near) for step in steps])
        level = values.mean(series, origin, window)
        return {
            "last year's move": exact[0] - then[0],
            "the year before's move": exact[1] - then[1],
            "yearly move": mean_of(exact - then),
            "yearly move, nearby": mean_of(nearby - then),
            "yearly shape": mean_of(exact - [around(step, year) for step in steps]),
            "last year": exact[0] - level,
            "last year, nearby": nearby[0] - level,
            "last year, before": values.at(series, steps[0] - 1) - level,
            "last year, after": values.at(series, np.minimum(steps[0] + 1, origin)) - level,
            "growth": growth(window),
            "recent growth": growth(max(1, window // 4)),
            "last growth": growth(1),
        }

    def _peers(self, cases: Cases) -> Columns:
        """A group's mean has the same seasons as its members, with far less noise."""
        columns: Columns = {}
        to_own = 1 if self.view.scaling == "log" else self.size(cases)
        for number, (group, values) in enumerate(self._courses):
            theirs = Cases(group[cases.series], cases.step, cases.origin)
            level = values.mean(theirs.series, theirs.origin, self.window)
            moves = {"last": values.at(theirs.series, theirs.origin) - level}
            for season in self.short_seasons[-1:]:
                alike = [values.at(theirs.series, x) for x in theirs.latest(season, CYCLES // 2)]
                moves["season"] = mean_of(alike) - level
            if self.year in self.seasons:
                yearly = self._earlier_years(values, theirs)
                moves |= {key: yearly[key] for key in ("last year's move", "yearly move", "growth")}
            columns |= {f"peers {number}, {name}": move * to_own for name, move in moves.items()}
        return columns

    def _last(self, cases: Cases) -> np.ndarray:
        return self.values.latest_known(cases.series, cases.origin)

    def _spread(self, cases: Cases, length: int) -> np.ndarray:
        return self._moves.mean(cases.series, self._last(cases), length)

    @cached_property
    def _sizes(self) -> Lags:
        return Lags(np.abs(self.values.table))

    @cached_property
    def _moves(self) -> Lags:
        return Lags(np.abs(np.diff(self.values.table, prepend=np.float32(np.nan))))

    @cached_property
    def _zeros(self) -> Lags:
        return Lags(1 - np.sign(self._sizes.table))

    @cached_property
    def _courses(self) -> list[tuple[np.ndarray, Lags]]:
        """Each grouping, with its groups' mean values relative to their members' sizes so far."""
        table, logged = self.values.table, self.view.scaling == "log"
        size = self._sizes.mean(*self.values.cells, table.shape[1])
        relative = table - size if logged else table / np.where(size > 0, size, np.nan)
        return [(group, Lags(group_means(relative, group))) for group in groupings(self.cells)]

    @cached_property
    def _seasonal(self) -> tuple[dict[int, Lags], Lags]:
        """Each season's shape as it was known at each step, and the values without them."""
        left, shapes = self.values, {}
        series, step = left.cells
        for season in self.seasons:
            departures = left.table - left.mean(series, step, season)
            shapes[season] = Lags(_across_cycles(departures, season))
            left = Lags(left.table - np.nan_to_num(shapes[season].at(series, step - season)))
        return shapes, left


def _across_cycles(table: np.ndarray, season: int) -> np.ndarray:
    """A fading mean of each step and those at the same point of earlier cycles, shrunk toward 0."""
    padded = np.pad(table, ((0, 0), (0, -table.shape[1] % season)), constant_values=np.nan)
    cycles = padded.reshape(len(table), -1, season)
    total, weight = sums = np.array([np.nan_to_num(cycles), ~np.isnan(cycles)])
    for cycle in range(1, cycles.shape[1]):  # scipy.signal takes longer to load than this to run
        sums[:, :, cycle] += CYCLE_MEMORY * sums[:, :, cycle - 1]
    return (total / (weight + SHAPE_PRIOR)).reshape(len(table), -1)[:, : table.shape[1]]
