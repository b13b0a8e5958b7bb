"""The folds, the search, and the blend that came of it."""

from collections import Counter
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.report.page import Card, Finding, Findings, Listing, Section, card
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, FAMILY_COLOURS, INK, ORANGE
from stackbike.report.summaries import importance
from stackbike.report.summaries.drivers import covariate_effects
from stackbike.report.summaries.history import TargetHistory
from stackbike.report.summaries.models import Blend, fold_spans
from stackbike.report.words import compared, percent, score, score_format
from stackbike.stacking.saved import is_current
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.text import counted

MOST_BARS, MOST_TICKS = 12, 8
LEAST_FIT = 0.2  # the R² from which a forest's importances mean something
LEAST_RISE = 1e-4  # that a score's four decimals show


def section(blend: Blend, history: TargetHistory) -> Section:
    task, scored_on = history.task, blend.stack.facts["folds"]
    metric, period = task.metric.label, task.frequency.period_name
    lead = f"Scores are {metric} on held-out {period}s, and lower is better."
    if blend.oof and scored_on != str(blend.project.folds):
        lead += f" The blend is scored on {scored_on}, since its weights need an earlier fold "
        lead += "to learn from; a trial is scored on all."
    if not blend.saved:
        lead += " No blend is saved yet, so this is the one that `stackbike blend` would learn."
    members = [*(each.member for each in blend.candidates), *blend.stack.members]
    families = dict.fromkeys(each.family for each in members)
    colours = dict(zip(families, cycle(FAMILY_COLOURS)))
    covariates = list(dict.fromkeys([*covariate_effects(history), *task.train.covariates]))
    cards = [
        folds_card(blend.project),
        card("Caveats", caveats(blend), wide=True),
        card("Tuning history", tuning_history(blend.candidates, metric, colours)),
        card("Parameter importance", parameters(blend.candidates)),
        card("Leaderboard", leaderboard(blend, metric)),
        card("Blend weights", weights(blend, colours)),
        card("Correlation of members' errors", agreement(blend)),
        card("Permutation importance", permutations(blend, covariates)),
    ]
    return Section("Models", lead, cards, blend.warnings)


def folds_card(project: Project) -> Card:
    folds, periods = project.folds, project.task.train_periods
    name = project.task.frequency.period_name
    held, count = len(np.unique(periods[folds.rows])), len(np.unique(periods))
    colours = {"learned from": "#ccd5de", "held out": BLUE, "to predict": ORANGE}
    finding = Finding(
        f"{folds} hold out {held:,} of the {count:,} train {name}s. "
        f"No trial is scored on any {name} that it learned from.",
        charts.timetable(fold_spans(project), colours),
    )
    return card("The folds", finding, wide=True)


def caveats(blend: Blend) -> Findings:
    lines = blend.remarks()
    return Finding("What to know before relying on this blend.", lines) if lines else None


def tuning_history(candidates: list[Candidate], metric: str, colours: dict[str, str]) -> Findings:
    trials = [each for each in candidates if each.number is not None]
    table = pd.DataFrame(
        [(t.number, t.name, t.member.family, t.score) for t in trials if t.state == "complete"],
        columns=["number", "name", "family", "score"],
    )
    if len(table) < 2:
        return None
    traces = [charts.guide(table["number"], table["score"].cummin(), color=INK, shape="hv")]
    for family, own in table.groupby("family", sort=False):
        traces.append(
            charts.dots(family, own["number"], own["score"], colours[family], own["name"])
        )
    states = Counter(trial.state for trial in trials if trial.state != "complete")
    unscored = " and ".join(f"{count} {state}" for state, count in states.items())
    best = table.loc[table["score"].idxmin()]
    gain = f"whose {metric} is {compared(best['score'], table['score'].iloc[0])} the first trial's"
    return Finding(
        f"Of {counted(len(trials), 'trial')}, the best is {best['name']}, "
        f"{'the first' if best['number'] == table['number'][0] else gain}.",
        charts.scatter(traces, "trial", metric, dtick=ceil(len(trials) / MOST_TICKS)),
        note="The line is the best score so far." + f" Not drawn: {unscored}." * bool(states),
    )


def parameters(candidates: list[Candidate]) -> Findings:
    trials = [each for each in candidates if each.number is not None and each.state != "failed"]
    groups = {"All families": trials}
    for family in dict.fromkeys(each.member.family for each in trials):
        if len(own := [each for each in trials if each.member.family == family]) < len(trials):
            groups[family] = own
    findings = {}
    for name, own in groups.items():
        if len(own) < importance.LEAST_TRIALS or len({each.contribution for each in own}) < 2:
            continue
        shares, fit = importance.parameter_importance(own)
        if len(shares):
            doubt = " The evidence is weak so far: more trials may change the order."
            findings[name] = Finding(
                f"Over {len(own)} trials, {shares.index[0]} says most about how much a trial "
                f"helps the blend, with {percent(shares.iloc[0])} of the importance."
                + (doubt if fit < LEAST_FIT else ""),
                charts.ranking(shares[:10], "share of importance", ".0%"),
                note=f"From a random forest on the trials, with an out-of-bag R² of {fit:.2f}.",
            )
    return findings or Finding(f"This needs {importance.LEAST_TRIALS} or more trials that differ.")


def leaderboard(blend: Blend, metric: str) -> Findings:
    complete = [each for each in blend.candidates if each.state == "complete"]
    # An earlier version's scores are on other folds, so the two are never ranked together.
    current = [each for each in complete if is_current(each, blend.project)]
    ranked = sorted(current or complete, key=lambda each: each.score or 0)
    if not ranked:
        return None
    best, scores = ranked[0], {each.name: each.score or 0 for each in ranked}
    sentence = f"{best.name} leads with {metric} {score(scores[best.name])}."
    if other := next((c for c in ranked if c.member.family != best.member.family), None):
        gap = compared(scores[other.name], scores[best.name])
        sentence += f" The best of another family, {other.name}, is {gap} it."
    shares = blend.weights.map(percent)
    rows = [
        (each.name, score(scores[each.name]), f"{each.seconds:.1f}", shares.get(each.name, ""))
        for each in ranked[:10]
    ]
    return Finding(
        sentence, Listing(("trial", metric, "seconds", "weight"), rows), note="On all folds."
    )


def weights(blend: Blend, colours: dict[str, str]) -> Findings:
    family = {member.name: member.family for member in blend.stack.members}
    facts, shown = blend.stack.facts, blend.weights[:MOST_BARS]
    by_family = blend.weights.groupby(family).sum()
    bars = [colours[family[name]] for name in shown.index]
    scores = {
        "blend": facts["cv"],
        "best single": facts["best_single"]["cv"],
        "plain mean": facts["plain_mean_cv"],
        "naive forecast": facts["naive_cv"],
    }
    return Finding(
        f"The blend has {counted(len(blend.weights), 'member')}, and {percent(by_family.max())} "
        f"of its weight is on the {by_family.idxmax()} family. Its error is "
        f"{compared(facts['cv'], scores['best single'])} the best single model's.",
        charts.ranking(shown, "weight", ".1%", bars),
        note=f"On {facts['folds']}, with weights from other folds: "
        + "; ".join(f"{name} {score(value)}" for name, value in scores.items())
        + ".",
    )


def agreement(blend: Blend) -> Findings:
    if not blend.oof or len(blend.weights) < 2:
        return None
    matrix = blend.error_correlations(MOST_BARS)
    pairs = matrix.where(np.tri(len(matrix), k=-1, dtype=bool)).stack().dropna()
    if pairs.empty:
        return None
    return Finding(
        f"Members' errors correlate at {pairs.mean():.2f} on average. The lower, the more "
        f"a blend gains. {' and '.join(pairs.idxmin())} differ most, at {pairs.min():.2f}.",
        charts.heat_map(matrix, form=".2f"),
    )


def permutations(blend: Blend, covariates: list[str]) -> Findings:
    if not blend.leaders:
        return Finding("This needs a member that was tuned here, on today's data.")
    try:
        result = importance.permutation_importance(blend, covariates[:MOST_BARS])
    except StackbikeError as obstacle:
        return Finding(str(obstacle))
    metric = blend.project.task.metric.label
    method = (
        f"{result.member}, fitted again on one fold and scored on {result.rows:,} held-out rows."
    )
    if covariates and result.covariates.empty:
        method += " No covariate changes its forecast."
    kinds = {
        "Covariates": (
            result.covariates,
            f"{len(result.covariates)} of {len(covariates)} covariates were shuffled, one by one.",
        ),
        "Time and series": (result.calendar, "Rows that differ in one key swap all their inputs."),
    }

    def show(rises: pd.Series, how: str) -> Finding:
        before, note = score(result.score), f"{method} {how}"
        if rises.iloc[0] < LEAST_RISE:
            return Finding(f"No shuffle raises {metric} above its {before}.", note=note)
        after = score(result.score + rises.iloc[0])
        return Finding(
            f"Shuffling {rises.index[0]} hurts most: {metric} goes from {before} to {after}.",
            charts.ranking(rises.round(4), f"rise in {metric}", score_format(result.score)),
            note=note,
        )

    return {label: show(rises, how) for label, (rises, how) in kinds.items() if len(rises)}
