"""Seeded, made-up demand for the demo, the tests and the benchmarks."""

from collections.abc import Sequence
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stackbike.files.atomic import replacing

YEAR = 365.25


def simulate_city(
    days: int = 730, series: int = 1, *, start: str = "2022-01-01", step: str = "1h", seed: int = 0
) -> pd.DataFrame:
    """Bike rides by time, and by station if `series` > 1. Members commute; visitors stroll."""
    rng = np.random.default_rng(seed)
    times = pd.date_range(
        start, pd.Timestamp(start) + pd.Timedelta(days=days), freq=step, inclusive="left"
    )
    weather = _weather(times, rng)
    holiday = _is_holiday(times)
    lull = np.exp(-1.1 * _bump(_days_from_christmas(times), 0.5, 2.5))
    day_off = holiday | (times.day_of_week >= 5) | (lull < 0.4)

    mood = 0.08 * _drift(times, 4, rng) + 0.06 * _drift(times, 0.2, rng)
    level = lull * np.exp(0.25 * _elapsed_days(times) / YEAR + mood)
    discomfort = ((weather["temperature"] - 23) / 20) ** 2 + 0.6 * np.log1p(weather["rain"])
    size = rng.lognormal(0, 0.9 if series > 1 else 0, series)
    member_rate, visitor_rate = _hourly_rates(times, day_off, pd.Timedelta(step), series, rng)
    members = _counts(member_rate * np.outer(level * np.exp(-0.7 * discomfort), size), rng)
    visitors = _counts(visitor_rate * np.outer(level * np.exp(-1.6 * discomfort), size), rng)

    frame = pd.DataFrame({"time": times, "holiday": holiday.astype(int), **weather})
    if series > 1:
        frame = frame.merge(_names("station", series), how="cross")
        frame.insert(1, "station", frame.pop("station"))
    return frame.assign(members=members, visitors=visitors, rides=members + visitors)


def simulate_shops(
    days: int = 1461, shops: int = 4, items: int = 10, *, start: str = "2020-01-01", seed: int = 0
) -> pd.DataFrame:
    """Daily sales by shop and item. Unlike rides, they rise on days off and before Christmas."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range(start, periods=days)
    years = _elapsed_days(dates) / YEAR
    angle = 2 * np.pi * dates.day_of_year.to_numpy() / YEAR
    day_off = _is_holiday(dates) | (dates.day_of_week >= 5)

    shared = 0.3 * day_off + 0.1 * (dates.day_of_week == 4) - 0.15 * np.cos(angle)
    shared += 0.5 * _bump(_days_from_christmas(dates), -5, 7) + 0.03 * _drift(dates, 20, rng)
    by_shop = rng.normal(0, 0.5, shops) + np.outer(years, rng.normal(0.08, 0.04, shops))
    own_season = np.cos(angle[:, None] - rng.uniform(0, 2 * np.pi, items))
    by_item = rng.normal(3.5, 0.8, items) + rng.uniform(0, 0.4, items) * own_season
    promotion = rng.random((days, shops, items)) < 0.08
    log_rate = shared[:, None, None] + by_shop[:, :, None] + by_item[:, None, :] + 0.3 * promotion

    frame = pd.DataFrame({"date": dates}).merge(_names("shop", shops), how="cross")
    return frame.merge(_names("item", items), how="cross").assign(
        promotion=promotion.ravel().astype(int), sales=_counts(np.exp(log_rate), rng)
    )


def write_competition(
    frame: pd.DataFrame,
    folder: Path,
    *,
    held_out: ArrayLike,
    targets: Sequence[str],
    hidden: Sequence[str] = (),
) -> Path:
    """Write a competition's files to `folder/data`, which is returned, and its answers beside it.

    The test file holds the `held_out` rows, without the `targets` and `hidden` columns.
    """
    numbered = frame.reset_index(drop=True).reset_index(names="id")
    in_test = np.asarray(held_out, dtype=bool)
    answers = numbered.loc[in_test, ["id", *targets]]
    tables = {
        "data/train.csv": numbered[~in_test],
        "data/test.csv": numbered[in_test].drop(columns=[*targets, *hidden]),
        "data/sample_submission.csv": answers.assign(**dict.fromkeys(targets, 0)),
        "answers.csv": answers,
    }
    for name, table in tables.items():
        with replacing(folder / name) as draft:
            table.to_csv(draft, index=False, lineterminator="\n")
    return folder / "data"


def _weather(times: pd.DatetimeIndex, rng: np.random.Generator) -> dict[str, np.ndarray]:
    season = -np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 20) / YEAR)
    afternoon = np.cos(2 * np.pi * (times.hour.to_numpy() - 15) / 24)
    damp = 0.8 * _drift(times, 0.6, rng) + 0.6 * _drift(times, 0.1, rng)
    return {
        "temperature": (14 + 11 * season + 4 * afternoon + 4 * _drift(times, 3, rng)).round(1),
        "rain": (4 * np.maximum(damp - 1.1, 0)).round(1),
        "humidity": np.clip(62 + 16 * damp - 10 * afternoon, 10, 100).astype(int),
    }


def _hourly_rates(
    times: pd.DatetimeIndex,
    day_off: np.ndarray,
    step: pd.Timedelta,
    series: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Members' and visitors' rides in one step of fine weather, as (time, station) arrays."""
    hours = step / pd.Timedelta(hours=1)
    # A long step adds up the hours inside it, or a daily series would see only midnight.
    inside = np.arange(0, hours, 1.0)
    hour = ((times.hour + times.minute / 60).to_numpy()[:, None] + inside)[:, :, None] % 24
    morning_share, sights = rng.uniform(0.2, 0.8, series), rng.uniform(0.4, 1.8, series)
    shift = rng.normal(0, 0.5, series)

    def peak(at: float, width: float) -> np.ndarray:
        return hours * _bump((hour - at - shift + 12) % 24, 12, width).mean(axis=1)

    commute = 700 * (morning_share * peak(8, 1) + (1 - morning_share) * peak(17.5, 1.4))
    leisure, off = peak(14, 3.5), day_off[:, None]
    members = np.where(off, 220 * leisure + 40 * peak(23, 2), commute + 110 * peak(15, 4.5))
    return members + 4 * hours, sights * (np.where(off, 150, 50) * leisure + hours)


def _drift(times: pd.DatetimeIndex, memory_days: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit variance that forgets its past over `memory_days`."""
    position = 4 * _elapsed_days(times) / memory_days
    kernel = np.exp(-np.arange(20) / 4)
    shocks = rng.normal(size=int(position[-1]) + 1 + len(kernel))
    path = np.convolve(shocks, kernel / np.linalg.norm(kernel), mode="valid")
    return np.interp(position, np.arange(len(path)), path)


def _counts(rate: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Negative binomial draws: real counts scatter more than Poisson ones."""
    return rng.poisson(rate * rng.gamma(60, 1 / 60, rate.shape)).ravel()


def _bump(position: np.ndarray, centre: float, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((position - centre) / width) ** 2)


def _elapsed_days(times: pd.DatetimeIndex) -> np.ndarray:
    return ((times - times[0]) / pd.Timedelta(days=1)).to_numpy()


def _days_from_christmas(times: pd.DatetimeIndex) -> np.ndarray:
    # A week later, Christmas is New Year's Day in leap years and others alike.
    after = times + pd.Timedelta(weeks=1)
    since = after.day_of_year.to_numpy() - 1
    return np.where(since < 183, since, since - 365 - after.is_leap_year)


def _is_holiday(times: pd.DatetimeIndex) -> np.ndarray:
    calendar = holidays.country_holidays("US", years=range(times[0].year, times[-1].year + 1))
    return times.normalize().isin(pd.to_datetime(list(calendar)))


def _names(kind: str, count: int) -> pd.Series:
    width = len(str(count))
    return pd.Series([f"{kind}-{number:0{width}}" for number in range(1, count + 1)], name=kind)
