import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from stackbike.regress import regress


@pytest.fixture
def rides(tmp_path):
    """Twenty days of hourly rides, saved as the only table in data/."""
    random = np.random.default_rng(0)
    time = pd.date_range("2024-03-01", periods=480, freq="h")
    frame = pd.DataFrame(
        {
            "time": time,
            "temp": random.uniform(0, 30, 480).round(1),
            "wind speed": random.uniform(0, 9, 480).round(1),
            "sky": random.choice(["clear", "rain"], 480),
            "casual": random.poisson(2, 480),
        }
    )
    mean = 60 + 3 * frame.temp - 20 * (frame.sky == "rain") + 40 * (time.hour == 8)
    frame["registered"] = (mean + random.normal(0, 3, 480)).round()
    frame["cnt"] = frame.casual + frame.registered
    (tmp_path / "data").mkdir()
    frame.to_csv(tmp_path / "data/rides.csv", index=False)
    return frame


def test_the_published_fit_is_reproduced(cli, shared):
    formula = "cnt ~ atemp + hum + windspeed + C(season) + C(workingday) + C(weathersit)"
    words = cli("regress", formula, "--data", shared / "raw/uci-bikes/day.csv").stdout.split()
    assert {"0.5537", "6595.5", "50.393", "0.98357"} <= set(words)


def test_known_effects_are_recovered_with_calendar_fields(rides, tmp_path):
    estimate = regress(tmp_path, "cnt ~ Temp + sky + C(hour)").coefficients.estimate
    found = estimate[["Temp", "sky[T.rain]", "C(hour)[T.8]"]]
    assert found.tolist() == pytest.approx([3, -20, 40], rel=0.05)


def test_robust_p_values_are_not_fooled_by_errors_that_last(tmp_path):
    def fit(seed):
        noise, cause = np.split(np.random.default_rng(seed).normal(size=(1000, 5)), [4], axis=1)
        unrelated = pd.DataFrame(lfilter([1], [1, -0.9], noise, axis=0), columns=[*"yabc"])
        frame = unrelated.assign(cause=cause, time=pd.date_range("2020", periods=1000))
        data = frame.eval("y = y + cause")
        return regress(tmp_path, "y ~ a + b + c + cause", data=data).coefficients

    significant = pd.concat(map(fit, range(15)))[["p", "robust_p"]] < 0.05
    assert significant.robust_p["cause"].all()
    false_alarms = significant.loc[[*"abc"]].mean()
    assert false_alarms.robust_p < 0.15 < 0.3 < false_alarms.p


def test_leave_one_out_matches_refitting(rides, tmp_path):
    few = rides[:40]
    errors = [
        row.cnt - np.polyval(np.polyfit(few.temp.drop(at), few.cnt.drop(at), 2), row.temp)
        for at, row in few.iterrows()
    ]
    result = regress(tmp_path, "cnt ~ temp + I(temp^2)", data=few)
    assert result.loo_rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_row_order_and_file_style_change_nothing(cli, rides):
    rides.sample(frac=1, random_state=0).to_csv("resaved.csv", sep=";", decimal=",")
    command = ("regress", "log(cnt) ~ center(temp) * sky")
    assert cli(*command, "--data", "resaved.csv").stdout == cli(*command).stdout


def test_the_settings_name_the_train_file(cli, rides, tmp_path):
    rides[:300].to_csv("other.csv", index=False)
    cli("init", "--data", "other.csv")
    assert regress(tmp_path, "cnt ~ temp").rows == 300


def test_selection_keeps_what_matters_and_its_formula_refits(rides, tmp_path):
    result = regress(tmp_path, "cnt ~ (temp + sky + `wind speed`)^2", select="bic")
    assert result.formula == "cnt ~ sky + temp"
    assert "Q('wind speed')" in result.dropped
    assert regress(tmp_path, result.formula).r2 == pytest.approx(result.r2)
    assert "Intercept" in str(regress(tmp_path, "cnt ~ `wind speed`", select="bic"))


@pytest.mark.filterwarnings("error")
def test_a_category_may_take_the_intercepts_place(rides, tmp_path):
    result = regress(tmp_path, "cnt ~ 0 + sky")
    assert result.coefficients.estimate.tolist() == pytest.approx(rides.groupby("sky").cnt.mean())
    assert result.breusch_pagan == pytest.approx(regress(tmp_path, "cnt ~ sky").breusch_pagan)


def test_missing_rows_and_redundant_columns_are_reported(rides, tmp_path):
    rides.loc[:2, "temp"] = np.nan
    result = regress(tmp_path, "cnt ~ temp + I(temp * 1.8 + 32)", data=rides)
    assert result.coefficients.index.tolist() == ["Intercept", "temp"]
    assert "Left out 3 row(s)" in str(result)
    assert "determine them: I(temp * 1.8 + 32)" in str(result)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("cnt ~ temp + casual", "cnt is casual + registered, so explaining cnt by casual"),
        ("log(CNT) ~ temp:np.sqrt(Q('registered'))", "cnt is casual + registered"),
        ("casual ~ cnt", "explaining casual by cnt"),
        ("log(cnt) ~ I(cnt > 90)", "explains cnt by itself"),
        ("cnt ~ tmp", "rides.csv has no column 'tmp'"),
        ("cnt ~ sky + temp^2", "a power goes inside I(), as in I(temp^2)"),
        ("cnt temp", "Cannot use the formula"),
        ("cnt ~ (temp", "Cannot use the formula"),
        ("cnt ~ wind speed", "`backticks`"),
        ("cnt ~ log(sky)", "Cannot use the formula"),
        ("cnt ~ print(temp)", "print(temp) is not a column, arithmetic"),
        ("sky ~ temp", "sky, is not a number"),
        ("log(casual) ~ temp", "log(casual) is -inf"),
        ("cnt ~ time", "too few for 480 coefficients"),
        ("cnt ~ time:C(temp)", "The limits are 1,000 coefficients"),
    ],
)
def test_a_meaningless_formula_gets_one_message(cli, rides, formula, message):
    assert message in cli("regress", formula, fails=True).stderr
