import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from stackbike.errors import StackbikeError
from stackbike.files import cells
from stackbike.files.tables import read_table

CLEAN = (
    "time,zone,temp,count\n"
    "2024-01-13 00:00,Zürich,9.84,16\n"
    "2024-01-13 01:00,NA,-0.125,1234\n"
    "2024-01-13 02:00,None,NA,0\n"
)
LINES = CLEAN.splitlines(keepends=True)
EXPECTED = pd.DataFrame(
    {
        "time": ["2024-01-13 00:00", "2024-01-13 01:00", "2024-01-13 02:00"],
        "zone": ["Zürich", "NA", "None"],
        "temp": [9.84, -0.125, np.nan],
        "count": [16.0, 1234.0, 0.0],
    }
).astype({"time": cells.TEXT, "zone": cells.TEXT})
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
RESAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234", '"1,234"'),
    "title": "Rides, by hour\n\n" + CLEAN,
    "padded title": "Rides,,,\nExported,2024-02-01,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "blank rows": "\n" + CLEAN.replace(",16\n", ",16\n\n  \n,,,\n") + ",,,\n\n",
    "pandas index": "".join(f"{n - 1 if n else ''},{line}" for n, line in enumerate(LINES)),
    "index saved twice": "".join(
        f"{n},{n},{line}" if n else f",Unnamed: 0,{line}" for n, line in enumerate(LINES)
    ),
    "r row names": "".join(f'"{n}",{line}' if n else line for n, line in enumerate(LINES)),
    "a column twice": "".join(f"{line.split(',')[0]},{line}" for line in LINES),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "case and spaces": CLEAN.replace("temp", "TEMP ").replace(",", ", "),
    "whole lines quoted": "".join(f'"{line.strip()}"\r\n' for line in LINES),
    "spreadsheet error": CLEAN.replace("None,NA", "None,#DIV/0!"),
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="train.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return save_and_read


def assert_expected(table):
    assert [column.lower() for column in table.columns] == list(EXPECTED)
    frame = pd.DataFrame({name: table.values(table.find(name)) for name in EXPECTED})
    pd.testing.assert_frame_equal(frame, EXPECTED, check_exact=True)


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(read, form):
    assert_expected(read(RESAVED[form]))


def test_other_containers_read_like_the_csv(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "train.csv.zip", "w") as archive:
        archive.writestr("train.csv", CLEAN)
        archive.writestr("__MACOSX/._train.csv", "")
    typed = EXPECTED.astype({"zone": "category", "temp": "float32", "count": "Int64"})
    typed.to_parquet(tmp_path / "train.parquet")
    assert_expected(read(gzip.compress(CLEAN.encode()), "train.csv.gz"))
    assert_expected(read_table(tmp_path / "train.csv.zip"))
    assert_expected(read_table(tmp_path / "train.parquet"))
    assert_expected(read_table(typed.set_index("time")))


def test_a_number_has_the_same_bits_however_it_is_saved(read):
    random = np.random.default_rng(0)
    numbers = random.normal(size=300) * 10.0 ** random.integers(-3, 9, size=300)
    for form in ("{}", "{:,}", "{:.17e}"):
        text = "row;x\n" + "".join(f"1;{form.format(number)}\n" for number in numbers.tolist())
        for saved in (text, text.translate(str.maketrans(".,", ",."))):
            assert read(saved).numbers("x").to_numpy().tobytes() == numbers.tobytes()


def test_text_is_kept_to_the_letter(read):
    table = read("Id ,count\n007,1\n 1.50,2\n,3\n")
    assert table.header == ["Id ", "count"]
    assert table.text("Id").fillna("missing").tolist() == ["007", " 1.50", "missing"]


def test_codes_and_long_ids_stay_text(read):
    rows = (f"{n % 30 or 'online'},{617700169958293500 + n}\n" for n in range(300))
    table = read("shop,cell\n" + "".join(rows))
    assert table.values("shop")[:2].tolist() == ["online", "1"]
    assert table.values("cell").nunique() == 300


def test_a_single_column_is_a_table(read):
    assert read('day\n"Jan 1, 2024"\n\n"Jan 2, 2024"\n').text("day")[1] == "Jan 2, 2024"


def test_a_stray_word_is_reported_on_its_line_in_the_file(read):
    table = read('Title\n\nnote,count\n"two\nlines",1\n\n \n' + "a,2\n" * 30 + "b,lots\n")
    for parse in (table.numbers, table.values):
        with pytest.raises(StackbikeError, match="line 38: count is 'lots', which is not a number"):
            parse("count")


def test_an_ambiguous_mark_is_not_guessed(read):
    with pytest.raises(StackbikeError, match=r"line 3: count is '1\.234'.*decimals or thousands"):
        read("zone;count\na;7\nb;1.234\n").numbers("count")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "train.csv is empty"),
        ("\ufeff\r\n,,\n", "train.csv is empty"),
        (LINES[0], "train.csv has a header but no rows"),
        ("".join(LINES[1:]), "has no header: line 1 holds data"),
        (CLEAN[:-8], "line 4: expected 4 cells, as in the header, but found 2.*cut off"),
        (CLEAN.replace("9.84", "9,84"), "line 2: expected 4 cells.*Put quotes"),
        (CLEAN.replace(",NA,-", ',"NA,-'), "line 3: .*quote on that line never closes"),
        (CLEAN.replace("1234", '"1234'), "line 3: a quote never closes"),
        (bytes(range(256)) * 9, "train.csv is binary"),
        (gzip.compress(CLEAN.encode(), mtime=0), "train.csv is binary"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "is a web page"),
        (CLEAN.replace("temp", "count "), "two different columns named 'count'"),
        ("a," * 3000 + "b\n", "over 2,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gets_one_message(read, content, message):
    with pytest.raises(StackbikeError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["train.parquet", "train.csv.gz", "train.csv.zip"])
def test_a_cut_off_container_gets_one_message(read, name):
    with pytest.raises(StackbikeError, match=f"{name} is cut off, damaged"):
        read(gzip.compress(CLEAN.encode())[:-20], name)


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(cells, "MAX_BYTES", 1000)
    with pytest.raises(StackbikeError, match="of text, the limit"):
        read(gzip.compress(CLEAN.encode() * 50), "train.csv.gz")


def test_random_damage_never_ends_in_a_traceback(read):
    random = np.random.default_rng(0)
    outcomes = set()
    for _ in range(200):
        characters = list(CLEAN[: random.integers(1, 2 * len(CLEAN))])
        for at in random.integers(len(characters), size=3):
            characters[at] = random.choice(list('",;\n\r\t .e-'))
        try:
            table = read("".join(characters))
            assert all(len(table.values(column)) == len(table) for column in table.columns)
            outcomes.add("read")
        except StackbikeError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
