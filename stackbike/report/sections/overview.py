"""The top of the page: a few figures, and the findings that matter most."""

from stackbike.report import words
from stackbike.report.page import Fact, Section
from stackbike.report.summaries.history import History
from stackbike.report.summaries.models import Blend
from stackbike.task.task import Task
from stackbike.text import counted, duration

HEADLINES = (
    "Through the week",
    "Weather and other covariates",
    "Where trips start",
    "Blend weights",
    "Predictions",
)


def facts(task: Task, history: History, blend: Blend | None) -> list[Fact]:
    time, series = task.train.time, counted(len(task.series_names), "series")
    found = [
        Fact("Train rows", f"{len(time):,}", f"{series}, in steps of {duration(task.step)}"),
        Fact("Mean demand", words.number(history.total.mean()), history.unit),
    ]
    if blend is None:
        days = counted(len(set(task.train.day)), "day")
        return [*found, Fact("History", days, f"{words.date(time[0])} to {words.date(time[-1])}")]
    scores = blend.stack.facts
    low, high = map(words.score, scores["cv_range"])
    kind = "One-step" if task.settings.one_step else "Held-out"
    gain = 1 - scores["cv"] / scores["naive_cv"] if scores["naive_cv"] else 0
    change = f"{words.percent(abs(gain))} {'less' if gain >= 0 else 'more'}"
    return [
        *found,
        Fact(
            f"{kind} {task.metric.label}", words.score(scores["cv"]), f"90% range {low} to {high}"
        ),
        Fact("Against naive", change, "error than a mean by time of week"),
    ]


def findings(task: Task, sections: list[Section]) -> list[str]:
    time = task.train.time
    cards = {card.title: card for section in sections for card in section.cards if card.views}
    told = [cards[title].sentence for title in HEADLINES if title in cards]
    return [f"The history runs from {words.date(time[0])} to {words.date(time[-1])}.", *told]
