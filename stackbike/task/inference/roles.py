"""Give every column one role, in an order where each step narrows the next."""

from dataclasses import replace

from stackbike.task.columns import require, times_of
from stackbike.task.inference.counters import find_counters
from stackbike.task.inference.covariates import (
    find_covariates,
    find_holiday_flag,
    keep_static_labels,
)
from stackbike.task.inference.hints import HINTS_FILE, Hints
from stackbike.task.inference.joins import Joins
from stackbike.task.inference.ledger import GIVEN, Ledger, Role
from stackbike.task.inference.removals import Removals
from stackbike.task.inference.renames import check_time_is_shared
from stackbike.task.inference.series import infer_series
from stackbike.task.inference.targets import find_sample_targets, find_targets_and_parts
from stackbike.task.inference.time import infer_time
from stackbike.task.limits import check_history
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import SERIES, TARGET, suggests
from stackbike.task.weights import weight_column

KEPT = "as before; --data infers it afresh"


def find_keys(
    sources: Sources, settings: Settings, hints: Hints, *, keep: bool
) -> tuple[Settings, str]:
    """The settings with the time, and the reason for it; and the series, if a sample needs them."""
    train = sources.train
    earlier = settings if keep and all(map(train.find, settings.row_keys)) else None
    if given := hints.time or (earlier and earlier.time):
        time, why = tuple(require(train, name) for name in given), GIVEN if hints.time else KEPT
    else:
        check_time_is_shared(sources)
        time, why = infer_time(sources)
    settings = replace(settings, time=time)
    if sources.test is not None or sources.sample is None:
        return settings, why
    if given := hints.series or (earlier and earlier.series):
        return replace(settings, series=tuple(require(train, name) for name in given if name)), why
    first, last = sources.sample.columns[0], sources.sample.columns[-1]
    leads = suggests(first, TARGET) and sources.sample.count_distinct(first) == 1
    taken = [*time, *map(train.find, [*hints.targets, first if leads else last])]
    names = [name for name in train.columns if name not in taken]
    series = infer_series(train, times_of([train], settings)[0], names, may_repeat=True)
    return replace(settings, series=series), why


def infer_roles(
    joins: Joins, settings: Settings, hints: Hints, why_time: str, removals: Removals | None
) -> tuple[Settings, dict[str, Role]]:
    """The settings with their columns filled in, and every column's role in the file's order."""
    sources, train = joins.sources, joins.sources.train
    ledger = Ledger(sources, joins.uneventful)
    ledger.give("time", settings.time, why_time)
    _follow_hints(ledger, hints)
    known = [require(train, name) for name in hints.known]
    weight = [require(train, weight_column(settings.weight))] if settings.weight else []
    time = times_of(sources.tables, settings)[0]
    check_history(train.name, time)
    if not hints.targets:
        find_sample_targets(ledger)
    find_counters(ledger, time, known + weight)
    find_holiday_flag(ledger, time, hints.countries)
    find_targets_and_parts(ledger, known + weight, earlier=settings.targets)
    if not hints.series:
        # A key that the test file lacks is found too, so that loading refuses that file.
        lacking = [name for name in ledger.withheld if suggests(name, SERIES)]
        own = [name for name in ledger.free if name not in sources.joined_columns]
        names = [name for name in own if name in ledger.in_test + lacking]
        may_repeat = sources.test is None or settings.repeats is not None
        keys = infer_series(train, time, names, may_repeat=may_repeat)
        ledger.give("series", keys, "tells apart the rows of one time")
    find_covariates(ledger, time, known, weight, joins)
    keep_static_labels(ledger, hints.labels)
    if removals:
        removals.apply(ledger)
    settings = replace(
        settings,
        time=ledger.having("time"),
        targets=ledger.having("target"),
        parts=ledger.having("part"),
        series=ledger.having("series"),
        covariates=tuple(sorted(ledger.having("covariate"), key=str.casefold)),
        static=tuple(sorted(ledger.having("static"), key=str.casefold)),
        past_covariates=tuple(sorted(ledger.having("past only"), key=str.casefold)),
        id=ledger.only("id"),
        holiday_flag=ledger.only("holiday flag"),
    )
    roles = ledger.in_file_order()
    kept = [name for name in hints.kept if roles[name].reason == GIVEN]
    return settings, roles | {name: replace(roles[name], reason=KEPT) for name in kept}


def _follow_hints(ledger: Ledger, hints: Hints) -> None:
    for role, names in (("target", hints.targets), ("series", hints.series)):
        ledger.give(role, [require(ledger.train, name) for name in names if name], GIVEN)
    for kind, names in (("an outcome", hints.outcomes), ("a label", hints.labels)):
        unsettled = [name for name in ledger.free if name in map(ledger.train.find, names)]
        ledger.give("ignored", unsettled, f"{HINTS_FILE} calls it {kind}")
