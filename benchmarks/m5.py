"""Time, memory and error on simulated sales in the shape of the M5 competition.

That is 30,490 series by 1,941 days in a wide file, with a calendar, weekly prices in a side table,
and a sample that asks for two windows of 28 days.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measure import Cost, header, row, stackbike

SERIES, DAYS, HORIZON = 30_490, 1_941, 28
STORES = [
    f"{state}_{n}" for state, count in (("CA", 4), ("TX", 3), ("WI", 3)) for n in range(count)
]
DEPARTMENTS = ["FOODS_1", "FOODS_2", "FOODS_3", "HOBBIES_1", "HOBBIES_2", "HOME_1", "HOME_2"]
EVENTS = {  # by month and day: a name, a kind, and what it does to sales
    (1, 1): ("NewYear", "National", 0.7),
    (2, 14): ("ValentinesDay", "Cultural", 0.9),
    (7, 4): ("IndependenceDay", "National", 0.85),
    (10, 31): ("Halloween", "Cultural", 0.8),
    (12, 25): ("Christmas", "National", 0.01),
}
WEEKDAYS = np.array([0.95, 0.88, 0.86, 0.87, 1.0, 1.22, 1.22])


def calendar() -> pd.DataFrame:
    dates = pd.date_range("2011-01-29", periods=DAYS + HORIZON)
    day, week = np.arange(len(dates)), np.arange(len(dates)) // 7
    events = [EVENTS.get((date.month, date.day), (None, None, 1.0)) for date in dates]
    names, kinds, effects = zip(*events, strict=True)
    second = (dates.month == 7) & (dates.day == 4) & (dates.year % 2 == 0)
    return pd.DataFrame(
        {
            "date": dates.strftime("%Y-%m-%d"),
            "wm_yr_wk": 11101 + week // 52 * 100 + week % 52,
            "weekday": dates.day_name(),
            "wday": day % 7 + 1,
            "month": dates.month,
            "year": dates.year,
            "d": [f"d_{n + 1}" for n in day],
            "event_name_1": names,
            "event_type_1": kinds,
            "event_name_2": np.where(second, "Final", None),
            "event_type_2": np.where(second, "Sporting", None),
            "snap_CA": (dates.day <= 10).astype(int),
            "snap_TX": ((dates.day <= 15) & (dates.day % 3 != 2)).astype(int),
            "snap_WI": ((dates.day <= 15) & (dates.day % 3 != 1)).astype(int),
            "effect": effects * WEEKDAYS[dates.day_of_week],
        }
    )


def store_sales(store: str, items: int, days: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its wide table with the held-out days, and its prices."""
    shared, own = np.random.default_rng(0), np.random.default_rng(STORES.index(store) + 1)
    week = np.arange(len(days)) // 7
    shape = items, week[-1] + 1
    department = shared.choice(DEPARTMENTS, items)
    keys = pd.DataFrame({"item_id": [f"{d}_{n:04d}" for n, d in enumerate(department)]})
    launch = np.maximum(shared.uniform(-0.8, 0.8, (items, 1)), 0) * shape[1]
    on_sale = np.arange(shape[1]) >= launch
    discount = np.where(own.random(shape) < 0.06, own.choice([0.7, 0.8, 0.9], shape), 1)
    price = (shared.lognormal(1.2, 0.7, (items, 1)) * discount).round(2)
    phase = np.arange(shape[1]) / 52.18 + shared.random((items, 1))
    level = shared.normal(-0.6, 1.1, (items, 1)) + own.normal(0, 0.4, (items, 1))
    level = level + own.normal(0, 0.04, shape).cumsum(axis=1) + 0.2 * np.sin(2 * np.pi * phase)
    weekly = np.exp(level) * discount**-2.0 * on_sale
    aid = 1 + 0.15 * np.outer(np.char.startswith(department, "FOODS"), days[f"snap_{store[:2]}"])
    sales = own.poisson(weekly[:, week] * days["effect"].to_numpy() * aid).astype(np.int32)

    item, sold = np.nonzero(on_sale)
    prices = {"store_id": store, "item_id": keys["item_id"].array[item]}
    prices |= {"wm_yr_wk": days["wm_yr_wk"].unique()[sold], "sell_price": price[item, sold]}
    keys.insert(0, "id", keys["item_id"] + f"_{store}_evaluation")
    keys = keys.assign(dept_id=department, cat_id=[name[:-2] for name in department])
    keys = keys.assign(store_id=store, state_id=store[:2])
    return keys.join(pd.DataFrame(sales, columns=days["d"])), pd.DataFrame(prices)


def write(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, plain)


def simulate(folder: Path, series: int) -> pd.DataFrame:
    """Write the competition's files. Returns every day's sales by id, the held-out ones too."""
    days = calendar()
    stores = [store_sales(store, series // len(STORES), days) for store in STORES]
    sales, prices = (pd.concat(tables) for tables in zip(*stores, strict=True))
    ids = [*sales["id"].str.replace("evaluation", "validation"), *sales["id"]]
    sample = pd.DataFrame({"id": ids} | {f"F{n + 1}": 0 for n in range(HORIZON)})
    write(sales.iloc[:, :-HORIZON], folder / "data/sales_train_evaluation.csv")
    write(days.drop(columns="effect"), folder / "data/calendar.csv")
    write(prices, folder / "data/sell_prices.csv")
    write(sample, folder / "data/sample_submission.csv")
    return sales.set_index("id")[days["d"]]


def rmsse(sales: np.ndarray, forecast: np.ndarray) -> float:
    """Unweighted, and computed apart from stackbike's own code."""
    history, actual = sales[:, :DAYS], sales[:, DAYS:]
    launched = np.maximum.accumulate(history > 0, axis=1)[:, :-1]
    changes = (np.diff(history) ** 2 * launched).sum(axis=1)
    sold = changes > 0
    scale = changes[sold] / launched.sum(axis=1)[sold]
    return float(np.sqrt(((actual - forecast) ** 2).mean(axis=1)[sold] / scale).mean())


def compete(series: int, time_limit: int, jobs: int) -> tuple[list[Cost], float, float]:
    """What the three commands cost, the entry's RMSSE, and a seasonal naive forecast's."""
    with TemporaryDirectory() as name:
        sales = simulate(folder := Path(name), series)
        costs = [
            stackbike(folder, "init", "--metric", "rmsse"),
            stackbike(folder, "tune", "--time-limit", time_limit, "--jobs", jobs),
            stackbike(folder, "blend", "--out", "entry.csv", "--jobs", jobs),
        ]
        entry = pd.read_csv(folder / "entry.csv", index_col="id").loc[sales.index].to_numpy()
    values = sales.to_numpy()
    naive = np.tile(values[:, DAYS - 7 : DAYS], HORIZON // 7)
    return costs, rmsse(values, entry), rmsse(values, naive)


def with_covariates(count: int, trials: int, jobs: int) -> Cost:
    """Ten shops for two years. Three of the covariates matter, and the rest are noise."""
    random, dates = np.random.default_rng(0), pd.date_range("2022-01-01", periods=730 + HORIZON)
    rows = pd.MultiIndex.from_product([dates.date, STORES], names=["date", "store"])
    values = random.normal(size=(len(rows), count)).round(3)
    frame = pd.DataFrame(values, rows).add_prefix("x").reset_index()
    usual = 20 * np.repeat(WEEKDAYS[dates.day_of_week], len(STORES))
    sales = random.poisson(usual * np.exp(values[:, :3] @ [0.3, -0.2, 0.1]))
    known = 730 * len(STORES)
    with TemporaryDirectory() as name:
        write(frame.assign(sales=sales)[:known], (folder := Path(name)) / "data/train.csv")
        write(frame[known:], folder / "data/test.csv")
        cost = stackbike(folder, "init")
        cost += stackbike(folder, "tune", "--trials", trials, "--jobs", jobs)
        return cost + stackbike(folder, "blend", "--jobs", jobs)


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.0f} ({cost.megabytes:,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=SERIES, help="0 skips this table")
    parser.add_argument("--covariates", type=int, default=400, help="0 skips this table")
    parser.add_argument("--time-limit", type=int, default=300, help="for tuning the series")
    parser.add_argument("--trials", type=int, default=20, help="for tuning the covariates")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if options.series:
        header("series", "init", "tune", "blend", "seconds (peak MB)", "RMSSE", "seasonal naive")
        totals = []
        for series in (options.series // 10, options.series):
            costs, *scores = compete(series, options.time_limit, options.jobs)
            totals.append(total := sum(costs, Cost(0, 0)))
            row(f"{series:,}", *map(shown, [*costs, total]), *(f"{x:.3f}" for x in scores))
        print(f"\nTen times the series: {totals[1].seconds / totals[0].seconds:.1f} times the time")
    if options.covariates:
        counts = options.covariates // 10, options.covariates
        few, many = (with_covariates(count, options.trials, options.jobs) for count in counts)
        header("covariates", "seconds (peak MB)")
        for count, cost in zip(counts, (few, many), strict=True):
            row(count, shown(cost))
        print(f"\nTen times the covariates: {many.seconds / few.seconds:.1f} times the time")


if __name__ == "__main__":
    main()
