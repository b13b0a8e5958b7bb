import shutil

import pandas as pd
import pytest

from stackbike import Workspace

pytestmark = pytest.mark.real_workers


def home_case(shared, folder, train=None):
    shutil.copytree(shared / "tasks/dc-bikes", folder / "data", copy_function=shutil.copyfile)
    if train:
        (folder / "data/train.csv").write_text(train)
    return Workspace(folder)


def test_the_portfolio_beats_the_home_leaderboards_winner(shared, tmp_path):
    workspace = home_case(shared, tmp_path)
    workspace.tune(4)
    assert (
        workspace.score(workspace.blend().path, shared / "solutions/dc-bikes.csv").value < 0.33756
    )


def test_a_file_saved_with_day_first_dates_gives_the_same_predictions(shared, tmp_path):
    resaved = (
        (shared / "raw/resaved/day_first_dates.csv").read_text().replace("temperature", "temp")
    )
    submissions = []
    for name, train in {"clean": None, "resaved": resaved}.items():
        workspace = home_case(shared, tmp_path / name, train)
        workspace.tune(1)
        submissions.append(workspace.blend().submission)
    pd.testing.assert_frame_equal(*submissions, check_exact=True)
