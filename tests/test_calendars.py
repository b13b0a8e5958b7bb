import holidays
import numpy as np
import pandas as pd
import pytest
from task_files import save

from stackbike.errors import StackbikeError
from stackbike.features.timeline import Timeline
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise


def places(column, names, start="2021-01-01", end="2022-12-31"):
    keys = pd.MultiIndex.from_product([pd.date_range(start, end), names], names=["date", column])
    frame = keys.to_frame(index=False)
    return frame.assign(sales=np.random.default_rng(0).poisson(9, len(frame)))


def marked(folder, kind, day):
    """The series for which a day is of that kind."""
    task = load_task(folder)
    timeline = Timeline(task)
    rows = getattr(timeline, kind) & (timeline.time == np.datetime64(day))
    return {task.series_names[series] for series in timeline.series[rows]}


def test_a_column_of_countries_gives_each_its_holidays_and_weekends(tmp_path):
    initialise(save(tmp_path, places("market", ["France", "United Arab Emirates", "China"])))
    assert marked(tmp_path, "holiday", "2021-07-14") == {"France"}
    assert marked(tmp_path, "weekend", "2021-03-05") == {"United Arab Emirates"}
    assert marked(tmp_path, "weekend", "2022-03-04") == set()
    assert marked(tmp_path, "off", "2021-10-09") == {"France", "United Arab Emirates"}


def test_a_side_table_of_regions(tmp_path):
    save(tmp_path, places("shop", ["a", "b", "c", "d"]))
    states = pd.DataFrame({"shop": list("abcd"), "state": ["Texas", "CA", "WI", "Texas"]})
    states.to_csv(tmp_path / "data/shops.csv", index=False)
    assert initialise(tmp_path).task.countries == ("US-TX", "US-CA", "US-WI", "US-TX")


def test_flags_that_differ_between_series_show_their_calendars(tmp_path):
    frame, codes = places("depot", ["east", "west"]), {"east": "PL", "west": "PT"}
    calendars = {depot: holidays.country_holidays(code) for depot, code in codes.items()}
    frame["holiday"] = [
        int(d in calendars[n]) for d, n in zip(frame.date, frame.depot, strict=True)
    ]
    frame.loc[(frame.date == "2022-02-09") & (frame.depot == "west"), "holiday"] = 1
    assert initialise(save(tmp_path, frame), country=["PT", "PL"]).task.countries == ("PL", "PT")
    assert marked(tmp_path, "holiday", "2022-02-09") == {"west"}
    assert marked(tmp_path, "off_tomorrow", "2022-02-08") == {"west"}


def test_several_countries_are_paired_with_series_or_refused(cli, tmp_path):
    save(tmp_path, places("depot", ["east", "west", "south"]))
    with pytest.raises(StackbikeError, match="which series follows which"):
        initialise(tmp_path, country=["PL", "PT"])
    cli("init", "--country", "east=PL", "--country", "west=pt", "--country", "IT")
    cli("init", "--metric", "mae")
    assert load_task(tmp_path).countries == ("PL", "IT", "PT")
    assert "no series key" in cli("init", "--country", "north=PL", fails=True).stderr


def test_products_that_are_named_after_countries_have_no_calendar(tmp_path):
    frame = places("coffee", ["Kenya", "Brazil", "Colombia"])
    assert set(initialise(save(tmp_path, frame)).task.countries) == {None}


@pytest.mark.parametrize(("code", "first_day"), [("US", 0), ("JP", -6), (None, 0)])
def test_a_weekly_flag_shows_the_calendar_whose_holidays_its_weeks_hold(tmp_path, code, first_day):
    frame = places("shop", ["a"], end="2023-12-31")[1::7]
    days = list(holidays.country_holidays(code, years=[2021, 2022, 2023])) if code else []
    since = (pd.to_datetime(days).to_numpy()[:, None] - frame.date.to_numpy()).astype("m8[D]")
    festive = np.isin(since.astype(int) - first_day, range(7)).any(axis=0)
    frame["holiday"] = 1 * (festive & (frame.date.dt.month > 6) | (frame.index % 29 == 3))
    assert initialise(save(tmp_path, frame)).task.countries == (code,)


def test_sundays_are_no_holidays_in_sweden(tmp_path):
    initialise(save(tmp_path, places("shop", ["a"])), country="se")
    assert not marked(tmp_path, "holiday", "2021-10-10")
    assert marked(tmp_path, "holiday", "2021-06-06")
