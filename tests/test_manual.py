"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from loopback import fence, serving

from stackbike.cli import main
from stackbike.competition.example import MIRROR_VARIABLE
from stackbike.simulation import simulate_city

pytestmark = pytest.mark.real_workers

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def code(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def simulated_download(path):
    """A simulated city in the layout of UCI's zip."""
    city = simulate_city(90, step="2h")
    hours = {
        "dteday": city["time"].dt.date,
        "hr": city["time"].dt.hour,
        "season": city["time"].dt.quarter,
        "holiday": city["holiday"],
        "workingday": (city["time"].dt.day_of_week < 5) * 1,
        "weathersit": 1 + (city["rain"] > 0),
        "temp": city["temperature"] / 41,
        "atemp": city["temperature"] / 45,
        "hum": city["humidity"] / 100,
        "windspeed": city.index % 7 / 30,
        "casual": city["visitors"],
        "registered": city["members"],
        "cnt": city["rides"],
    }
    pd.DataFrame(hours).to_csv(
        path, index=False, compression={"method": "zip", "archive_name": "hour.csv"}
    )
    return path.read_bytes()


def test_the_tutorial_runs(cli, tmp_path, tmp_path_factory, monkeypatch):
    fence(monkeypatch)
    body = simulated_download(tmp_path_factory.mktemp("mirror") / "bikes.zip")
    with serving(lambda *_: (200, {}, body)) as url:
        monkeypatch.setenv(MIRROR_VARIABLE, url)
        for line in code("docs/tutorial.md", "sh").splitlines():
            cli(*shlex.split(line)[1:])
    assert len(list(tmp_path.glob("submissions/*.csv"))) == 2
    assert list(pd.read_csv("next-week.csv")) == ["datetime", "count", "count_q10", "count_q90"]
    assert (tmp_path / "report.html").exists()


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code("docs/python.md", "python"), names := {})
    assert (len(names["bands"]), len(names["future"])) == (168, 72)


def test_the_reference_lists_every_command():
    reference = (ROOT / "docs/commands.md").read_text()
    assert [name for name in main.commands if f"`{name}" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
