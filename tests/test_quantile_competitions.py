"""Competitions that ask for quantiles, in each of the shapes that their samples take."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

from stackbike import StackbikeError, Workspace

LEVELS = [0.05, 0.5, 0.75]
DAYS = pd.date_range("2023-02-06", periods=77).strftime("%Y-%m-%d")
ROWS = pd.DataFrame({"day": DAYS.repeat(2), "depot": ["east", "west"] * len(DAYS)})
ROWS["loads"] = np.random.default_rng(0).poisson([40, 400] * len(DAYS))
TRAIN, LATER = ROWS[:-14], ROWS[-14:].assign(id=range(101, 115)).sample(frac=1, random_state=0)
LONG = LATER.merge(pd.DataFrame({"quantile": LEVELS}), "cross")
TEST = LATER[["id", "day", "depot"]]


def in_columns(names, ids=("id",), test=TEST):
    sample = LATER[list(ids)].assign(**dict.fromkeys(names, 0))
    return TRAIN, test, sample, LATER[[*ids, "loads"]]


def on_lines(ids, test=None):
    return TRAIN, test, ids.assign(loads=0), ids.assign(loads=LONG["loads"])


NUMBERED = LONG.assign(id=range(len(LONG)))
SHAPES = {
    "shares": in_columns(["0.05", "0.5", "0.75"]),
    "named": in_columns(["loads_q5", "loads_q50", "loads_q75"]),
    "no test file": in_columns(["P05", "P50", "P75"], ("day", "depot"), None),
    "column": on_lines(LONG[["day", "depot", "quantile"]]),
    "column and test file": on_lines(LONG[["id", "quantile"]], TEST),
    "column of the test file": on_lines(NUMBERED[["id"]], NUMBERED.drop(columns="loads")),
    "ids": on_lines(
        pd.DataFrame({"Id_Quantile": LONG["id"].astype(str) + "_" + LONG["quantile"].astype(str)}),
        TEST,
    ),
    "ids of keys": on_lines(
        pd.DataFrame({"id": LONG["depot"] + "_" + LONG["day"] + "_" + LONG["quantile"].astype(str)})
    ),
}


def entered(folder, train, test, sample):
    (folder / "data").mkdir()
    for name, frame in {"train": train, "test": test, "sample_submission": sample}.items():
        if frame is not None:
            frame.to_csv(folder / f"data/{name}.csv", index=False)
    workspace = Workspace(folder)
    inference = workspace.init()
    assert inference.settings.metric == "pinball"
    assert "Quantiles 0.05, 0.5" in str(inference)
    workspace.tune(1, models="ets", jobs=1)
    entry = workspace.blend(jobs=1)
    assert "Pinball loss over the 3 quantiles" in str(entry)
    assert workspace.check(entry.path).rows == len(sample)
    return workspace, entry


def assert_scored(workspace, entry, written, solutions, time="day"):
    """`written` has a line for each row of LATER, and a column for each level."""
    rows = LATER[["day", "depot"]].rename(columns={"day": time})
    expected = workspace.predict(rows, quantiles=LEVELS, jobs=1).iloc[:, -3:]
    np.testing.assert_allclose(written, expected, rtol=1e-5)
    assert (np.diff(written) > 0).all()
    losses = [mean_pinball_loss(LATER["loads"], written[:, i], alpha=LEVELS[i]) for i in range(3)]
    for solution in solutions:
        assert workspace.score(entry.path, solution).value == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_sample_of_quantiles_is_filled_checked_and_scored(shape, tmp_path):
    *files, solution = SHAPES[shape]
    workspace, entry = entered(tmp_path, *files)
    written = pd.read_csv(entry.path)
    assert list(written) == list(files[-1])
    values = written.iloc[:, -3 if len(written) == len(LATER) else -1 :].to_numpy().reshape(-1, 3)
    assert_scored(workspace, entry, values, [solution[::-1], LATER[["depot", "day", "loads"]]])


def test_a_wide_sample_names_its_quantiles_in_its_ids(tmp_path):
    wide = ROWS.pivot(index="depot", columns="day", values="loads")
    ids = [f"{depot}_{level:.3f}" for level in LEVELS for depot in wide.index]
    steps = [f"F{step}" for step in range(1, 8)]
    solution = pd.DataFrame(np.tile(wide.iloc[:, -7:], (3, 1)), pd.Index(ids, name="depot"), steps)
    train, sample = wide.iloc[:, :-7].reset_index(), (0 * solution).reset_index()
    workspace, entry = entered(tmp_path, train, None, sample)
    written = pd.read_csv(entry.path, index_col=0).to_numpy().reshape(3, 2, 7)
    values = written.T.reshape(-1, 3)[LATER["id"] - 101]
    assert_scored(workspace, entry, values, [solution.reset_index()], "date")

    with_totals = pd.concat([sample, sample[::2].assign(depot=[f"all_{x}" for x in LEVELS])])
    with pytest.raises(StackbikeError, match="has rows whose ids"):
        Workspace(tmp_path / "totals").init(train, sample=with_totals)


def test_several_targets_have_their_own_quantiles(tmp_path):
    names = [f"{target}_q{level}" for target in ("vans", "loads") for level in (75, 5, 50)]
    _, test, sample, _ = in_columns(names)
    _, entry = entered(tmp_path, TRAIN.assign(vans=TRAIN["loads"] // 10), test, sample)
    got = entry.submission
    assert (got["vans_q5"] <= got["vans_q50"]).all()
    assert (got["vans_q75"] < got["loads_q5"]).all()
    assert (got["loads_q50"] < got["loads_q75"]).all()

    with pytest.raises(StackbikeError, match="the same quantiles of every target"):
        Workspace(tmp_path / "uneven").init(TRAIN, test, sample.drop(columns="vans_q5"))


def test_a_weighted_score_needs_a_weight_for_every_row(tmp_path):
    _, test, sample, solution = in_columns(["0.05", "0.5", "0.75"])
    workspace = Workspace(tmp_path)
    workspace.init(TRAIN.assign(worth=TRAIN.index % 5 + 1), test, sample, weight="worth")
    worth = solution["id"] % 3
    score = workspace.score(sample, solution.assign(worth=worth)).value
    assert score == pytest.approx(np.mean(LEVELS) * np.average(solution["loads"], weights=worth))
    with pytest.raises(StackbikeError, match="a weight for every row"):
        workspace.score(sample, solution)
