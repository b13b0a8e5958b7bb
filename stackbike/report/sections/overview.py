"""The top of the page: a few figures, and the findings that matter most."""

from stackbike.report.page import Fact, Section
from stackbike.report.summaries.history import TargetHistory
from stackbike.report.summaries.models import Blend
from stackbike.report.words import number, percent, score
from stackbike.stacking.saved import score_caveat
from stackbike.text import counted

HEADLINES = ("Predictions", "Backtest", "Blend weights", "Through the week", "Where trips start")


def facts(history: TargetHistory, blend: Blend | None) -> list[Fact]:
    task, series = history.task, counted(len(history.series_labels), "series")
    together = ", all series together" * history.is_panel
    found = [
        ("Train rows", f"{len(task.train):,}", f"{series}, every {task.frequency}"),
        ("Mean demand", number(history.total.mean()), history.unit + together),
    ]
    if blend is None:
        periods = counted(history.steps["period"].nunique(), task.frequency.period_name)
        return [*found, ("History", periods, _extent(history))]
    scores, kind = blend.stack.facts, "One-step" if task.settings.one_step else "Held-out"
    low, high = map(score, scores["cv_range"])
    gain = 1 - scores["cv"] / scores["naive_cv"] if scores["naive_cv"] else 0
    change = f"{percent(abs(gain))} {'less' if gain >= 0 else 'more'}"
    old = " (old)" if score_caveat(scores) else ""
    return [
        *found,
        (f"{kind} {task.metric.label}{old}", score(scores["cv"]), f"90% range {low} to {high}"),
        (f"Against naive{old}", change, "error than the best simple forecast, on the same rows"),
    ]


def headlines(histories: dict[str, TargetHistory], sections: list[Section]) -> list[str]:
    first = next(iter(histories.values()))
    scope = " Demand below is that of all series together." * first.is_panel
    lines = [f"The history runs from {_extent(first)}.{scope}"]
    if (targets := len(first.task.settings.targets)) > 1:
        lines.append(
            f"Selectors cover {len(histories)} of the {targets} targets. Scores are means over "
            f"all; the rest of this summary is about {first.target}."
        )
    cards = {card.title: card for section in sections for card in section.cards if card.findings}
    return lines + [cards[title].sentence for title in HEADLINES if title in cards]


def _extent(history: TargetHistory) -> str:
    return " to ".join(map(history.calendar.period, history.task.train.time[[0, -1]]))
