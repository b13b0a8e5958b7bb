import re

import pytest
from task_files import city, save, split

from stackbike import StackbikeError, Workspace
from stackbike.models.registry import choose_spaces, family_names
from stackbike.models.spaces import files as space_files
from stackbike.search.portfolio import portfolio


def own_space(folder, text, name="rf"):
    (folder / "search_spaces").mkdir(exist_ok=True)
    (folder / "search_spaces" / f"{name}.toml").write_text(text)


def test_the_listing_shows_defaults_and_edited_copies(cli):
    cli("models", "--copy", "ridge")
    listing = cli("models").stdout
    assert re.search(r"lightgbm +yes +built in", listing)
    assert re.search(r"ridge +no +search_spaces/ridge.toml", listing)
    assert "_modelling" not in listing


def test_a_copy_never_replaces_an_edited_file(cli, tmp_path):
    own_space(tmp_path, "# mine")
    assert "exists already" in cli("models", "--copy", "rf", fails=True).stderr
    assert (tmp_path / "search_spaces/rf.toml").read_text() == "# mine"
    assert "Choose from" in cli("models", "--copy", "../rf", fails=True).stderr


def test_untouched_copies_equal_the_originals(tmp_path):
    names = family_names(tmp_path)
    originals = choose_spaces(tmp_path, names)
    for name in [*names, "_modelling"]:
        Workspace(tmp_path).copy_space(name)
    assert choose_spaces(tmp_path, names) == originals


def test_built_in_defaults_and_starts_move_into_narrowed_ranges(tmp_path, monkeypatch):
    original = """[parameters]
        depth = { low = 2, high = 12, default = 8 }
        share = { low = 0.1, high = 1.0, default = 0.5 }
        loss = { choices = ["l2", "huber"] }
        [[starts]]
        depth = 10
        loss = "huber"
    """
    (tmp_path / "rf.toml").write_text(original)
    monkeypatch.setattr(space_files, "_builtin_folder", lambda: tmp_path)
    edited = original.replace("high = 12", "high = 4").replace("0.1, high = 1.0", "1, high = 1")
    own_space(tmp_path, re.sub(r"loss = \{.*", "", edited))
    ((start, _),) = choose_spaces(tmp_path, ["rf"])[0].portfolio(set())
    assert start == {"depth": 4, "share": 1.0, "loss": "l2"}
    assert type(start["share"]) is float


def test_an_edited_shared_file_changes_every_family_that_extends_it(tmp_path):
    own_space(tmp_path, '[parameters]\nbaseline = { choices = ["none"] }', "_modelling")
    for space in choose_spaces(tmp_path, ["rf", "lightgbm", "ridge"]):
        assert {start["baseline"] for start, _ in space.portfolio({"weekdays"})} == {"none"}


def test_extends_and_needs_take_lists(tmp_path):
    own_space(tmp_path, "parameters.alpha = { choices = [1, 2] }", "_first")
    both = 'needs = ["forward", "years"]'
    own_space(tmp_path, f"parameters.alpha = {{ choices = [3, 4], {both} }}", "_second")
    table = 'extends = ["_first", "_second"]\nestimator.class = "sklearn.linear_model.Ridge"'
    own_space(tmp_path, f"{table}\n[[starts]]\n[[starts]]\nalpha = 4\n{both}", "mine")
    (space,) = choose_spaces(tmp_path, ["mine"])
    assert [start["alpha"] for start, _ in space.portfolio({"forward", "years"})] == [3, 4]
    assert "alpha" not in space.searched({"forward"})


def test_a_pared_down_copy_tunes_from_its_own_start(cli, tmp_path):
    save(tmp_path, *split(city()))
    own_space(
        tmp_path,
        "[parameters]\nmax_depth = { low = 2, high = 4 }\n[[starts]]\nmax_depth = 2",
        "tree",
    )
    cli("tune", "--models", "tree", "--trials", 3, "--jobs", 1)
    trials = Workspace(tmp_path).status().leaderboard.set_index("name")
    assert "failed" not in set(trials["state"])
    assert trials["params"]["tree-000"]["max_depth"] == 2
    assert all(2 <= p["max_depth"] <= 4 and p["baseline"] == "full" for p in trials["params"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parameters", "not valid TOML"),
        ("defualt = true", "`defualt` is not a setting. Did you mean `default`"),
        ('default = "yes"', "must be true or false"),
        ("[starts]", r"each headed \[\[starts\]\]"),
        ('extends = "rf"', "can only extend a shared file"),
        ("parameters.trees = { low = 1, high = 5 }", "no parameter `trees`"),
        ("parameters.n_estimators = 50", "To hold it at one value"),
        ("parameters.n_estimators = { low = 9, high = 5 }", "low = 9 above high = 5"),
        ("parameters.n_estimators = { low = 0, high = 5, log = true }", "must be above 0"),
        ("parameters.n_estimators = { low = 1.5, high = 5 }", "takes whole numbers"),
        ("parameters.max_features = { low = 0.1, high = inf }", "must be a finite number"),
        ('parameters.max_features = { choices = ["all"] }', "takes numbers"),
        ("parameters.n_estimators = { low = 1, high = 5, default = 7 }", "outside its range"),
        ('parameters.baseline = { choices = ["best"] }', '`choices` among .*"none"'),
        ('parameters.season = { choices = ["false"] }', "`choices` among .*true"),
        ('parameters.season = { choices = [true], needs = "luck" }', "needs` has 'luck'"),
        ('[[starts]]\nneeds = ["forward", "luck"]', "start 1: `needs` has 'luck'"),
        ("parameters.n_estimators = { low = 1 }", "needs `low` and `high`"),
        ("parameters.n_estimators = { low = 1, hihg = 5 }", "Did you mean `high`"),
        ("[[starts]]\nn_estimators = 99999", "start 1 has n_estimators = 99999"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    own_space(tmp_path, text)
    with pytest.raises(StackbikeError, match=rf"rf\.toml.*{message}"):
        choose_spaces(tmp_path, ["rf"])


def test_starts_run_by_turn_unless_their_families_were_named(tmp_path):
    (tmp_path / "search_spaces").mkdir()
    starts = "[parameters]\nalpha = { low = 1.0, high = 9.0 }\n"
    for name, turns in {"gam": (1, 2), "ridge": (3, 4)}.items():
        own = "".join(f"[[starts]]\nturn = {turn}\nalpha = {turn}\n" for turn in turns)
        (tmp_path / f"search_spaces/{name}.toml").write_text(starts + own)
    spaces = choose_spaces(tmp_path, ["gam", "ridge"])
    for named, order in {False: [1, 2, 3, 4], True: [1, 3, 2, 4]}.items():
        assert [params["alpha"] for _, params in portfolio(spaces, set(), named)] == order
