import pandas as pd
import pytest

from stackbike.simulation import simulate_city, simulate_shops, write_competition


@pytest.mark.parametrize("simulate", [simulate_city, simulate_shops])
def test_the_seed_decides_everything(simulate):
    assert simulate(9).equals(simulate(9))
    assert not simulate(9).equals(simulate(9, seed=1))


def test_the_city_commutes_grows_and_rests_at_christmas():
    rides = simulate_city(730).set_index("time")["rides"]
    weekdays = rides[rides.index.day_of_week < 5]
    by_hour = weekdays.groupby(weekdays.index.hour).mean()
    assert by_hour[11] < min(by_hour[7:10].max(), by_hour[17:19].max()) / 1.5
    assert rides["2023"].mean() > 1.1 * rides["2022"].mean()
    assert rides["2022-12-24":"2022-12-26"].mean() < 0.6 * rides["2022-12-01":"2022-12-19"].mean()


@pytest.mark.parametrize("step", ["15min", "1D"])
def test_the_step_leaves_the_total_alone(step):
    total = simulate_city(28, step=step)["rides"].sum()
    assert total == pytest.approx(simulate_city(28)["rides"].sum(), rel=0.25)


def test_shops_sell_more_on_days_off_and_before_christmas():
    sales = simulate_shops(365, start="2021-01-01").groupby("date")["sales"].sum()
    weekend = sales.index.day_of_week >= 5
    assert sales[weekend].mean() > 1.2 * sales[~weekend].mean()
    assert sales["2021-12-17":"2021-12-23"].mean() > 1.3 * sales["2021-11"].mean()


def test_a_competition_keeps_its_answers_out_of_the_test_file(tmp_path):
    city = simulate_city(2, 2)
    held_out, parts = city["time"].dt.day == 2, ["members", "visitors"]
    data = write_competition(city, tmp_path, held_out=held_out, targets=["rides"], hidden=parts)
    train, test = pd.read_csv(data / "train.csv"), pd.read_csv(data / "test.csv")
    answers = pd.read_csv(tmp_path / "answers.csv")
    assert set(train) - set(test) == {"rides", *parts}
    assert answers["id"].equals(test["id"])
    assert list(answers["rides"]) == list(city.loc[held_out, parts].sum(axis="columns"))
