"""Which of the remaining columns models may use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.files.codes import determines, first_rows, joint_codes, narrow
from stackbike.files.numerals import MOST_CODES
from stackbike.files.tables import Table
from stackbike.task.columns import (
    covariate,
    distinct_labels,
    groups,
    holiday_flags,
    is_amount,
    is_numeric,
    is_outcome,
    labels,
    require,
)
from stackbike.task.holidays import standard_code
from stackbike.task.inference.holiday_match import days_of, match_calendar
from stackbike.task.inference.joins import Joins
from stackbike.task.inference.ledger import GIVEN, Ledger, Role
from stackbike.task.keys import number_labels
from stackbike.task.patterns import find_patterns
from stackbike.task.reading import empty_targets, trailing_rows
from stackbike.task.task import Rows
from stackbike.task.vocabulary import (
    COUNTRY,
    HOLIDAY,
    ID,
    NOT_PUBLIC,
    REGION,
    TARGET,
    WEATHER,
    WEIGHT,
    suggests,
)

# A column of another name that shares fewer days with some calendar may do so by chance.
TELLING_DAYS = 6
RARE = 0.1  # of the rows and of the days: no country has so many holidays


def find_holiday_flag(ledger: Ledger, time: np.ndarray, countries: Sequence[str]) -> None:
    train, days = ledger.train, len(days_of(time))
    names = [
        name for name in ledger.free if ledger.test.find(name) and not suggests(name, NOT_PUBLIC)
    ]
    codes = [standard_code(text.rpartition("=")[2]) for text in countries]
    # A plain flag outranks a column of names, which may list days that are worked too.
    for name in sorted(names, key=lambda n: (not suggests(n, HOLIDAY), not train.is_numeric(n))):
        if train.is_numeric(name) and not train.distinct_values(name).dropna().isin([0, 1]).all():
            continue
        flags = holiday_flags(train, name)
        if suggests(name, HOLIDAY) and flags.mean() < 0.5:
            return ledger.give("holiday flag", [name], "its name and values say so")
        is_rare = flags.mean() < RARE and 0 < len(days_of(time[flags])) < RARE * days
        matches = match_calendar(time, flags, codes, anywhere=not codes) if is_rare else []
        if matches and (codes or matches[0].agreement == 1 or matches[0].shared >= TELLING_DAYS):
            return ledger.give("holiday flag", [name], "it marks a calendar's holidays")
    return None


def find_covariates(
    ledger: Ledger, time: np.ndarray, known: list[str], weight: list[str], joins: Joins
) -> None:
    series = groups(ledger.train, *ledger.having("series"))
    for name in ledger.free:
        if name in joins.afterwards and name not in known:
            _give_afterwards(ledger, name, joins.afterwards[name])
        elif _is_static(ledger, name, series, given=name in known):
            ledger.give("static", [name], "never changes within a series")
        elif name in weight and suggests(name, WEIGHT):
            ledger.give("weight", [name], GIVEN)
    for name in ledger.withheld:
        _give_afterwards(ledger, name, _why_withheld(ledger, name))
    ledger.give("covariate", ledger.without_role(known), GIVEN)
    for name in ledger.free:
        if reason := _why_useless(ledger.train, name, series, time):
            ledger.give("ignored", [name], reason)
    if ledger.sources.test is None:
        ledger.give(
            "covariate", ledger.without_role(joins.known), "its table reaches past the history"
        )
        plan = trailing_rows(time, empty_targets(ledger.train, ledger.having("target")))
        planned = [name for name in ledger.free if _is_planned(name, ledger.train, plan)]
        ledger.give("covariate", planned, "the rows after the last target give it")
        _find_known_in_advance(ledger, time, series, ledger.free)
    elif set(ledger.having("target")) <= set(ledger.in_test):
        # A test file that holds the target may hold other outcomes too, such as customers.
        doubted = [name for name, values in ledger.values(ledger.free).items() if is_amount(values)]
        _find_known_in_advance(ledger, time, series, doubted)
    ledger.give("covariate", ledger.free, "in both files")


def _why_withheld(ledger: Ledger, name: str) -> str:
    if not ledger.test.find(name):
        return f"not in {ledger.test.name}"
    is_joined = name in ledger.sources.joined_columns
    return f"empty in {'the rows to predict' if is_joined else ledger.test.name}"


def keep_static_labels(ledger: Ledger, names: Sequence[str]) -> None:
    """A label that groups the series, as a borough does, serves for totals."""
    for name in set(ledger.having("ignored")) & set(map(ledger.train.find, names)):
        if _is_static(ledger, name, groups(ledger.train, *ledger.having("series")), given=False):
            ledger.roles[name] = Role("static", "a label that never changes within a series")


def _is_static(ledger: Ledger, name: str, series: np.ndarray, *, given: bool) -> bool:
    """A blank counts as a value: a flag that is set or left empty does change."""
    if not series.any():
        return False
    train, numeric = ledger.train, ledger.train.is_numeric(name)
    distinct = train.distinct_values(name) if numeric else distinct_labels(train, name)
    values = narrow(joint_codes([distinct]), len(distinct))[train.coded(name)[0]]
    if not values.any() or not determines(series, values):
        return False
    is_alias = not numeric and values.max() == series.max() and not _names_places(name)
    if not given and (is_alias or suggests(name, ID)):
        return False
    keys = [*ledger.having("series"), name]
    if ledger.sources.test is None or not set(keys) <= set(ledger.in_test):
        return True
    own = train.take(first_rows(series), keys)
    tables = [own, ledger.test.distinct_rows([require(ledger.test, key) for key in keys])]
    codes = [number_labels([labels(table, key) for table in tables]).codes for key in keys[:-1]]
    values = pd.concat(covariate(tables, name))
    return determines(joint_codes([np.concatenate(each) for each in codes]), values)


def _names_places(name: str) -> bool:
    return suggests(name, COUNTRY) or suggests(name, REGION)


def _is_planned(name: str, train: Table, plan: np.ndarray) -> bool:
    """An outcome may be in before the target is, and a spreadsheet's formulas fill in zeros."""
    values = train.values(name)
    ahead = values.iloc[plan].dropna()
    is_formula = is_amount(values) and (ahead == 0).all() and (values.drop(plan) != 0).mean() > 0.5
    return bool(len(ahead)) and not is_formula and not is_outcome(name, values)


def _find_known_in_advance(
    ledger: Ledger, time: np.ndarray, series: np.ndarray, doubted: list[str]
) -> None:
    holiday = holiday_flags(ledger.train, ledger.only("holiday flag"))
    rows = Rows(time, series, pd.DataFrame(ledger.values(doubted)), holiday)
    for name, pattern in find_patterns(rows).items():
        ledger.give("covariate", [name], f"follows from {pattern.label}")
    for name in ledger.without_role(doubted):
        if suggests(name, WEATHER) and not suggests(name, TARGET):
            ledger.give("covariate", [name], "weather, which can be forecast")
    for name in ledger.without_role(doubted):
        _give_afterwards(ledger, name, "may be known only afterwards; if not, use --known")


def _give_afterwards(ledger: Ledger, name: str, reason: str) -> None:
    """The past of a number can still lead the target. That of text or an id is of no use."""
    values = ledger.train.distinct_values(name)
    useful = is_numeric(values) and values.nunique() > 1 and not suggests(name, ID)
    ledger.give("past only" if useful else "ignored", [name], reason)


def _why_useless(table: Table, name: str, series: np.ndarray, time: np.ndarray) -> str | None:
    values = table.distinct_values(name)
    distinct = values.nunique(dropna=False)
    if distinct < 2:
        return "never changes"
    if suggests(name, ID):
        return "named like an id"
    if is_numeric(values):
        return None
    values = values.astype("category").array[table.coded(name)[0]]
    if distinct == series.max() + 1 and determines(series, values):
        return "another name for the series"
    if distinct > MOST_CODES and distinct == len(pd.unique(time)) and determines(time, values):
        return "another name for the time"
    return "free text" if distinct > len(values) / 2 else None
