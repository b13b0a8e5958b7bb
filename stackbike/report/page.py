"""What a page is made of, and how it becomes one HTML file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stackbike.report.plots.figure import STYLE, Figure
from stackbike.report.summaries.drivers import Node
from stackbike.report.words import number, percent

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # a label, then numbers


class View:
    """A sentence with its evidence. Without any, the sentence says why there is no chart."""

    def __init__(self, sentence: str, *exhibits: Figure | Table | Node, note: str = "") -> None:
        self.sentence, self.exhibits, self.note = sentence, exhibits, note


Views = View | dict[str, View] | None  # several get a selector; None does not apply to this data
Fact = tuple[str, str, str]  # a label, a figure, and a line under it


@dataclass(frozen=True)
class Card:
    title: str
    views: dict[str, View]
    wide: bool = False

    @property
    def sentence(self) -> str:
        return next(iter(self.views.values())).sentence


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    cards: list[Card] = field(default_factory=list)
    warning: str = ""


def card(title: str, views: Views, wide: bool = False) -> Card:
    return Card(title, {"": views} if isinstance(views, View) else views or {}, wide)


def card_for_each(
    subjects: Mapping[str, Subject],
    title: str,
    show: Callable[[Subject], Views],
    wide: bool = False,
) -> Card:
    """One card whose selector also chooses among the targets, if there are several."""
    views = {
        ": ".join(filter(None, [name * (len(subjects) > 1), label])): view
        for name, subject in subjects.items()
        for label, view in card(title, show(subject)).views.items()
    }
    return Card(title, views, wide)


def render(title: str, facts: list[Fact], findings: list[str], sections: list[Section]) -> str:
    templates = Environment(
        loader=PackageLoader("stackbike.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "percent": percent}
    templates.globals |= {"style": STYLE, "plotly": get_plotlyjs()}
    templates.tests["figure"] = lambda exhibit: isinstance(exhibit, Figure)
    templates.tests["table"] = lambda exhibit: isinstance(exhibit, Table)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html").render(
        title=title, facts=facts, findings=findings, sections=sections
    )
