"""The folds, the search, and the blend that came of it."""

from collections import Counter

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.report.page import Card, Table, View, Views, card
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, FAMILY_COLOURS, GREY, INK, ORANGE
from stackbike.report.summaries import importance
from stackbike.report.summaries.models import Blend, fold_spans
from stackbike.report.words import compared, percent, score
from stackbike.stacking.saved import is_current
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.text import counted

MOST_BARS = 12


def folds_card(project: Project) -> Card:
    folds, periods = project.folds, project.task.train_periods
    name = project.task.frequency.period_name
    held, count = len(np.unique(periods[folds.rows])), len(np.unique(periods))
    colours = {"learned from": "#ccd5de", "held out": BLUE, "to predict": ORANGE}
    view = View(
        f"{folds} hold out {held:,} of the {count:,} train {name}s. "
        f"No trial is scored on any {name} that it learned from.",
        charts.timetable(fold_spans(project), colours),
    )
    return card("The folds", view, wide=True)


def cards(blend: Blend, covariates: list[str]) -> list[Card]:
    metric = blend.project.task.metric.label
    complete = [each for each in blend.candidates if each.state == "complete"]
    # An earlier version's scores are on other folds, so the two are never ranked together.
    complete = [each for each in complete if is_current(each, blend.project)] or complete
    families = dict.fromkeys(each.member.family for each in blend.candidates)
    colours = dict(zip(families, np.resize(FAMILY_COLOURS, len(families)), strict=True))
    return [
        card("Caveats", caveats(blend), wide=True),
        card("Tuning history", tuning_history(blend.candidates, metric, colours)),
        card("Parameter importance", parameters(blend.candidates)),
        card("Leaderboard", leaderboard(complete, blend.weights, metric)),
        card("Blend weights", weights(blend, colours)),
        card("Correlation of members' errors", agreement(blend)),
        card("Permutation importance", permutations(blend, covariates)),
    ]


def caveats(blend: Blend) -> Views:
    return (
        View("What to know before relying on this blend.", lines)
        if (lines := blend.remarks())
        else None
    )


def tuning_history(candidates: list[Candidate], metric: str, colours: dict[str, str]) -> Views:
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
    states = ", ".join(f"{n} {state}" for state, n in Counter(t.state for t in trials).items())
    best = table.loc[table["score"].idxmin()]
    gain = f"whose {metric} is {compared(best['score'], table['score'].iloc[0])} the first trial's"
    return View(
        f"Of {counted(len(trials), 'trial')} ({states}), the best is {best['name']}, "
        f"{gain if best.name else 'the first'}.",
        charts.scatter(traces, "trial", metric),
        note="The line is the best score so far. Pruned trials have no full score to show.",
    )


def parameters(candidates: list[Candidate]) -> Views:
    trials = [each for each in candidates if each.number is not None and each.state != "failed"]
    groups = {"All families": trials}
    for family in dict.fromkeys(each.member.family for each in trials):
        if len(own := [each for each in trials if each.member.family == family]) < len(trials):
            groups[family] = own
    views = {}
    for name, own in groups.items():
        if len(own) < importance.LEAST_TRIALS or len({each.contribution for each in own}) < 2:
            continue
        shares, fit = importance.parameter_importance(own)
        if len(shares):
            views[name] = View(
                f"Over {len(own)} trials, {shares.index[0]} says most about how much a trial "
                f"helps the blend, with {percent(shares.iloc[0])} of the importance."
                + " The evidence is weak so far: more trials may change the order."
                * int(fit < 0.2),
                charts.ranking(shares[:10], "share of importance", ".0%"),
                note=f"From a random forest on the trials, with an out-of-bag R² of {fit:.2f}.",
            )
    return views or View(f"This needs {importance.LEAST_TRIALS} or more trials that differ.")


def leaderboard(complete: list[Candidate], weight: pd.Series, metric: str) -> Views:
    ranked = sorted(complete, key=lambda each: each.score or 0)
    if not ranked:
        return None
    best, scores = ranked[0], {each.name: each.score or 0 for each in ranked}
    sentence = f"{best.name} leads with {metric} {score(scores[best.name])}."
    if other := next((c for c in ranked if c.member.family != best.member.family), None):
        gap = compared(scores[other.name], scores[best.name])
        sentence += f" The best of another family, {other.name}, is {gap} it."
    shares = weight.map(percent)
    rows = [
        (each.name, score(scores[each.name]), f"{each.seconds:.1f}", shares.get(each.name, ""))
        for each in ranked[:10]
    ]
    return View(sentence, Table(("trial", metric, "seconds", "weight"), rows), note="On all folds.")


def weights(blend: Blend, colours: dict[str, str]) -> Views:
    family = {member.name: member.family for member in blend.stack.members}
    facts, shown = blend.stack.facts, blend.weights[:MOST_BARS]
    by_family = blend.weights.groupby(family).sum()
    bars = [colours.get(family[name], GREY) for name in shown.index]
    scores = {
        "blend": facts["cv"],
        "best single": facts["best_single"]["cv"],
        "plain mean": facts["plain_mean_cv"],
        "naive forecast": facts["naive_cv"],
    }
    return View(
        f"The blend has {counted(len(blend.weights), 'member')}, and {percent(by_family.max())} "
        f"of its weight is on the {by_family.idxmax()} family. Its error is "
        f"{compared(facts['cv'], scores['best single'])} the best single model's.",
        charts.ranking(shown, "weight", ".1%", bars),
        note=f"{blend.project.task.metric.label} on {facts['folds']}, with weights from other folds: "
        + "; ".join(f"{name} {score(value)}" for name, value in scores.items())
        + ".",
    )


def agreement(blend: Blend) -> Views:
    if not blend.oof or len(blend.weights) < 2:
        return None
    matrix = blend.error_correlations(MOST_BARS)
    pairs = matrix.where(np.tri(len(matrix), k=-1, dtype=bool)).stack().dropna()
    if pairs.empty:
        return None
    return View(
        f"Members' errors correlate at {pairs.mean():.2f} on average. The lower, the more "
        f"a blend gains. {' and '.join(pairs.idxmin())} differ most, at {pairs.min():.2f}.",
        charts.heat_map(matrix, form=".3~f"),
    )


def permutations(blend: Blend, covariates: list[str]) -> Views:
    if not blend.leaders:
        return View("No member of this blend can be fitted again here.")
    try:
        result = importance.permutation_importance(blend, covariates[:MOST_BARS])
    except StackbikeError as obstacle:
        return View(str(obstacle))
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
    return {
        label: View(
            f"Shuffling {rises.index[0]} hurts most: {metric} goes from {score(result.score)} to "
            f"{score(result.score + rises.iloc[0])}."
            if rises.iloc[0] >= 1e-4
            else f"No shuffle raises {metric} above its {score(result.score)}.",
            charts.ranking(
                rises.round(4), f"rise in {metric}", ",.1f" if result.score >= 100 else ".4f"
            ),
            note=f"{method} {how}",
        )
        for label, (rises, how) in kinds.items()
        if len(rises)
    }
