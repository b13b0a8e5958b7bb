import os

import pytest

from stackbike.errors import StackbikeError
from stackbike.store.entries import entries, entry_facts, latest_entry, record_entry, weights_path


def write_pair(csv, facts='{"format": 1}'):
    csv.parent.mkdir(parents=True, exist_ok=True)
    csv.write_text("id,rides\n")
    weights_path(csv).write_text(facts)
    os.utime(csv, (1, 1))
    return csv


def test_entries_are_listed_oldest_first_wherever_they_lie(tmp_path):
    folder = tmp_path / "workspace"
    assert latest_entry(folder) is None
    unrecorded = write_pair(folder / "submissions" / "blend-001.csv")
    (folder / "submissions" / "stray.csv").touch()
    outside, inside = write_pair(tmp_path / "z.csv"), write_pair(folder / "v1.2.csv")
    for csv in (inside, outside, inside):
        record_entry(folder, csv)
    assert entries(folder) == [unrecorded, outside, inside]

    moved = folder.rename(tmp_path / "moved")
    assert latest_entry(moved) == moved / "v1.2.csv"
    (moved / "v1.2.csv").unlink()
    assert latest_entry(moved) == outside


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), ('{"format": 2}', "Upgrade")])
def test_an_unreadable_weights_file_is_named(tmp_path, text, message):
    with pytest.raises(StackbikeError, match=rf"a\.weights\.json.*{message}"):
        entry_facts(write_pair(tmp_path / "a.csv", text))
