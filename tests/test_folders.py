import io
import zipfile

import pytest

from stackbike.errors import StackbikeError
from stackbike.files import folders


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def unpack(tmp_path):
    def save_and_unpack(content):
        (tmp_path / "bikes.zip").write_bytes(content)
        folder = folders.unpack(tmp_path / "bikes.zip", tmp_path / "data")
        return {path.name: path.read_text() for path in folder.iterdir()}

    return save_and_unpack


def test_nested_zips_and_wrapping_folders_unpack_flat_and_repeatably(unpack):
    content = zipped(
        {
            "bikes/train.csv.zip": zipped({"train.csv": "a"}),
            "bikes/test.csv": "b",
            "__MACOSX/._test.csv": "",
        }
    )
    assert unpack(content) == unpack(content) == {"train.csv": "a", "test.csv": "b"}


def test_a_different_file_is_never_overwritten(unpack):
    unpack(zipped({"train.csv": "mine"}))
    with pytest.raises(StackbikeError, match=r"train\.csv exists and differs"):
        unpack(zipped({"test.csv": "b", "train.csv": "theirs"}))
    assert unpack(zipped({})) == {"train.csv": "mine"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"../train.csv": "a"}), "outside its folder"),
        (zipped({"train.csv": "a"})[:-30], "cut off"),
        (zipped({"a.csv": "a", "a.csv.zip": zipped({"a.csv": "b"})}), "second, different a.csv"),
        (zipped({"train.csv.zip": zipped({"train.csv": "a" * 2000})}), "the limit"),
    ],
    ids=["escaping", "truncated", "conflicting", "too large"],
)
def test_a_bad_zip_leaves_nothing_behind(unpack, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(StackbikeError, match=message):
        unpack(content)
    assert {path.name for path in tmp_path.rglob("*")} == {"bikes.zip", "data"}
