import numpy as np
import pandas as pd
import pytest
from cities import PARTS, city, fit_and_predict, last_days, rmsle, workspace_of
from task_files import append_settings

from stackbike.simulation import simulate_shops
from stackbike.task.loading import load_task


def predictions(folder, frame, held_out, settings="", **flags):
    workspace_of(folder, frame, held_out, **flags)
    append_settings(folder, settings)
    task = load_task(folder)
    return pd.Series(fit_and_predict(task, folder), task.test.time)


def with_and_without_priors(tmp_path, frame, days=21):
    return [
        predictions(tmp_path / str(on), frame, last_days(days), priors=on) for on in (True, False)
    ]


def autumn(step="1h"):
    return city(122, step=step, start="2022-09-01")


def test_commuters_get_a_christmas_dip_that_the_train_file_never_shows(tmp_path):
    frame = autumn()
    borrowed, plain = with_and_without_priors(tmp_path, frame)
    assert borrowed["2022-12-25"].sum() < 0.7 * plain["2022-12-25"].sum()
    pd.testing.assert_series_equal(borrowed[:"2022-12-19"], plain[:"2022-12-19"])
    truth = frame["rides"].tail(len(plain))
    assert rmsle(truth, borrowed) < rmsle(truth, plain)


def test_a_shop_that_is_busier_on_days_off_gets_no_dip(tmp_path):
    frame = simulate_shops(122, 1, 3, start="2022-09-01").rename(
        columns={"date": "time", "sales": "rides"}
    )
    pd.testing.assert_series_equal(*with_and_without_priors(tmp_path, frame))


def test_a_series_that_its_sensors_explain_gets_no_dip(tmp_path):
    frame = autumn().drop(columns=PARTS)
    frame["sensor"] = np.log1p(frame["rides"]) + np.random.default_rng(0).normal(0, 0.1, len(frame))
    pd.testing.assert_series_equal(*with_and_without_priors(tmp_path, frame))


def test_a_feast_that_the_train_file_shows_needs_no_prior(tmp_path):
    borrowed, plain = with_and_without_priors(tmp_path, city(426, start="2021-11-01"))
    for day in ("2022-12-25", "2022-12-28"):  # a day off in both years, and a working day in both
        pd.testing.assert_series_equal(borrowed[day], plain[day])


def test_a_marked_event_carries_its_effect_to_the_test(tmp_path):
    frame = city(90).drop(columns=PARTS)
    storms = ["2022-03-15", "2022-04-12", "2022-05-24"]
    frame.loc[frame["time"].dt.normalize().isin(pd.to_datetime(storms)), "rides"] //= 5
    plain = predictions(tmp_path / "plain", frame, last_days(10))
    table = f"[events]\nstorm = [{', '.join(storms)}]"
    marked = predictions(tmp_path / "marked", frame, last_days(10), table)
    assert marked[storms[-1]].sum() == pytest.approx(plain[storms[-1]].sum() / 5, rel=0.35)
    assert marked["2022-05-26"].sum() == pytest.approx(plain["2022-05-26"].sum(), rel=0.05)


def test_flagged_days_that_people_work_through_stay_working_days(tmp_path):
    frame = city(90, step="1h")
    flagged = pd.to_datetime(["2022-03-16", "2022-04-13", "2022-05-25"])
    plain = predictions(tmp_path / "plain", frame, last_days(10))
    frame.loc[frame["time"].dt.normalize().isin(flagged), "holiday"] = 1
    marked = predictions(tmp_path / "marked", frame, last_days(10))
    working_day, saturday = plain["2022-05-25"], plain["2022-05-28"]
    assert rmsle(working_day, marked["2022-05-25"]) < rmsle(saturday, marked["2022-05-25"]) / 2


def test_an_outage_in_the_last_week_barely_moves_the_forecast(tmp_path):
    frame = city(90).drop(columns=PARTS)
    clean = predictions(tmp_path / "clean", frame, last_days(7))
    frame.loc[frame["time"].between("2022-05-18", "2022-05-19 23:00"), "rides"] = 0
    assert rmsle(clean, predictions(tmp_path / "broken", frame, last_days(7))) < 0.08


def test_a_holiday_flag_is_known_by_its_days_whatever_its_name(tmp_path):
    frame = city(200, step="1D").rename(columns={"holiday": "jf"})
    frame["sale"] = (frame.index % 23 == 0) * 1
    workspace_of(tmp_path, frame, country=None)
    settings = load_task(tmp_path).settings
    assert (settings.holiday_flag, settings.country) == ("jf", "US")
    assert "sale" in settings.covariates


def test_priors_for_the_hours_of_a_day_are_not_laid_on_the_minutes_of_an_hour(tmp_path):
    time = pd.date_range("2022-12-17", "2022-12-23 23:55", freq="5min")
    frame = pd.DataFrame({"time": time, "rides": np.where(time.day_of_week < 5, 90, 20)})
    forecasts = with_and_without_priors(tmp_path, frame, days=1)
    pd.testing.assert_series_equal(*forecasts)
