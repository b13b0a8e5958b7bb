"""The top of the page: a few figures, and the findings that matter most."""

from stackbike.report.page import Fact, Section
from stackbike.report.summaries.history import History
from stackbike.report.summaries.models import Blend
from stackbike.report.words import number, percent, score
from stackbike.stacking.saved import score_caveat
from stackbike.text import counted

HEADLINES = (
    "Through the week",
    "Weather and other covariates",
    "Where trips start",
    "Blend weights",
    "Predictions",
)


def facts(history: History, blend: Blend | None) -> list[Fact]:
    task, series = history.task, counted(len(history.series_labels), "series")
    together = ", all series together" * history.is_panel
    found = [
        ("Train rows", f"{len(task.train):,}", f"{series}, in steps of {task.frequency.span(1)}"),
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
        (f"Against naive{old}", change, "error than the naive forecast"),
    ]


def findings(history: History, sections: list[Section]) -> list[str]:
    cards = {card.title: card for section in sections for card in section.cards if card.views}
    told = [cards[title].sentence for title in HEADLINES if title in cards]
    scope = " Demand below is that of all series together." * history.is_panel
    return [f"The history runs from {_extent(history)}.{scope}", *told]


def _extent(history: History) -> str:
    return " to ".join(map(history.calendar.period, history.task.train.time[[0, -1]]))
