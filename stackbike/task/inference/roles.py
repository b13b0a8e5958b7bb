"""Give every column one role, in an order where each step narrows the next."""

from dataclasses import replace

from stackbike.task.columns import require, times_of
from stackbike.task.inference.counters import find_counters
from stackbike.task.inference.covariates import find_covariates, find_holiday_flag
from stackbike.task.inference.hints import HINTS_FILE, Hints
from stackbike.task.inference.ledger import GIVEN, Ledger, Role
from stackbike.task.inference.renames import check_time_is_shared
from stackbike.task.inference.series import infer_series
from stackbike.task.inference.targets import find_sample_targets, find_targets_and_parts
from stackbike.task.inference.time import infer_time
from stackbike.task.limits import check_history
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import SERIES, suggests

KEPT = "as before; --data infers it afresh"


def infer_roles(
    sources: Sources, settings: Settings, hints: Hints
) -> tuple[Settings, dict[str, Role]]:
    """The settings with their columns filled in, and every column's role in the file's order."""
    ledger, train = Ledger(sources), sources.train
    _follow_hints(ledger, hints)
    known = [require(train, name) for name in hints.known]
    if not hints.time:
        check_time_is_shared(sources)
        ledger.give("time", *infer_time(sources))
    time = times_of(sources.tables, replace(settings, time=ledger.having("time")))[0]
    check_history(train.name, time)
    if not hints.targets:
        find_sample_targets(ledger)
    find_counters(ledger, time, known)
    find_holiday_flag(ledger, time, hints.country)
    find_targets_and_parts(ledger, known, earlier=settings.targets)
    if not hints.series:
        # A key that the test file lacks is found too, so that loading refuses that file.
        lacking = [name for name in ledger.withheld if suggests(name, SERIES)]
        keys = infer_series(train.name, time, ledger.values(ledger.in_test + lacking))
        ledger.give("series", keys, "tells apart the rows of one time")
    find_covariates(ledger, time, known)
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
    for role, names in (("time", hints.time), ("target", hints.targets), ("series", hints.series)):
        ledger.give(role, [require(ledger.train, name) for name in names if name], GIVEN)
    for kind, names in (("an outcome", hints.outcomes), ("a label", hints.labels)):
        unsettled = [name for name in ledger.free if name in map(ledger.train.find, names)]
        ledger.give("ignored", unsettled, f"{HINTS_FILE} calls it {kind}")
