"""Workspaces as released versions stored them. Never rebuild one: add a migration instead."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from stackbike import Workspace

STORED = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_workspace_opens_blends_and_resumes(stored, tmp_path):
    workspace = Workspace(shutil.copytree(stored, tmp_path / "workspace"))
    assert workspace.status().trials == {"complete": 3, "pruned": 0, "failed": 0}

    submitted = pd.read_csv(stored / "submissions/blend-001.csv")
    predicted = workspace.predict(stored / "data/test.csv", quantiles=[0.1, 0.9])
    assert predicted["rides"].tolist() == pytest.approx(submitted["rides"].tolist(), rel=1e-5)

    entry = workspace.blend()
    assert (entry.path.name, entry.record["trials"]) == ("blend-002.csv", 3)
    assert entry.submission["rides"].tolist() == pytest.approx(submitted["rides"].tolist(), rel=0.1)

    status = workspace.tune(4, models="profile")
    assert (sum(status.trials.values()), status.other_runs) == (4, 0)
