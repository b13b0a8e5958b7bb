"""What a page is made of, and how it becomes one HTML file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stackbike.report.plots.figure import STYLE, Figure
from stackbike.report.plots.finder import Finder
from stackbike.report.summaries.drivers import Node
from stackbike.report.words import number, percent

Subject = TypeVar("Subject")

# What a click on a row's label opens: its series, or its own among the card's next findings.
Links = Literal["", "series", "findings"]

# What a card on a panel is about.
TOTAL, ROWS, EACH = "All series added together", "The rows of all series", "Series by series"


@dataclass(frozen=True)
class Listing:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # a label, then numbers
    links: Links = ""


Exhibit = Figure | Finder | Listing | Node | list[str]


class Finding:
    """A sentence with its evidence. Without any, the sentence says why there is no chart."""

    def __init__(self, sentence: str, *exhibits: Exhibit, note: str = "") -> None:
        self.sentence, self.exhibits, self.note = sentence, exhibits, note


# Several get a selector. None means that the card does not apply to this data.
Findings = Finding | dict[str, Finding] | None
Fact = tuple[str, str, str]  # a label, a figure, and a line under it


@dataclass(frozen=True)
class Card:
    title: str
    findings: dict[str, Finding]
    wide: bool = False
    scope: str | None = None  # the section's, unless given

    @property
    def sentence(self) -> str:
        return next(iter(self.findings.values())).sentence


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    cards: list[Card] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    scope: str = ""


def card(title: str, findings: Findings, wide: bool = False, scope: str | None = None) -> Card:
    return Card(
        title, {"": findings} if isinstance(findings, Finding) else findings or {}, wide, scope
    )


def card_for_each(
    subjects: Mapping[str, Subject],
    title: str,
    show: Callable[[Subject], Findings],
    wide: bool = False,
    scope: str | None = None,
) -> Card:
    """One card whose selector also chooses among the targets, if there are several."""
    findings = {
        ": ".join(filter(None, [name * (len(subjects) > 1), label])): finding
        for name, subject in subjects.items()
        for label, finding in card(title, show(subject)).findings.items()
    }
    return Card(title, findings, wide, scope)


def render(
    title: str, facts: list[Fact], headlines: list[str], sections: list[Section], is_panel: bool
) -> str:
    templates = Environment(
        loader=PackageLoader("stackbike.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "percent": percent, "kind": lambda x: type(x).__name__}
    templates.globals |= {"style": STYLE, "plotly": get_plotlyjs()}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html").render(
        title=title, facts=facts, headlines=headlines, sections=sections, is_panel=is_panel
    )
