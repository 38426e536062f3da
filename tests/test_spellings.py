"""A policy, or a game, is the same however it is spelt."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.baselines.policies.names import parse, split_policies
from hagglegym.envs.core import registry
from tests.helpers import EXAMPLE, ROOT, run_python

SMALL = {"steps": 64, "envs": 32, "rollout": 2, "checks": 1, "check_deals": 1, "final_deals": 2}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "baselines/dilemma/trained/v1/field", "runs/a")
    return tmp_path


def source(wanted, game="dilemma"):
    return catalogue.Resolver(catalogue.make_game(game, {})).policy(wanted).source


def respelt(game, name):
    """With a default written out, or else under a label."""
    options = dict(catalogue.roster(game).baselines[name].options)
    return (
        f"{name}:" + ",".join(f"{key.upper()} = {value}" for key, value in options.items()) if options else {"x": name}
    )


@pytest.mark.parametrize(
    "game, opponent",
    [
        ("ultimatum", "proud"),
        ("auction", "shader"),
        ("dilemma", "joss"),
        ("market", "sniper"),
        ("farm", "planner"),
        ("trading", "builder"),
    ],
)
def test_respelling_an_opponent_changes_nothing(game, opponent):
    one, other = (
        hagglegym.evaluate_policies(game, "trained", against=against, deals=2)
        for against in (opponent, respelt(game, opponent))
    )
    assert one.results[0].by_seat == other.results[0].by_seat and one.shipped == other.shipped


def test_a_shipped_run_is_chosen_without_a_look_at_the_opponents():
    tables = {"against": "proud"}, {"against": "proud:threshold=30"}, {"scenario": "proud"}, {"against": "fair"}
    runs = {hagglegym.evaluate_policies("ultimatum", "trained", deals=2, **table).shipped[0].run for table in tables}
    assert runs == {"mixed"}


@pytest.mark.filterwarnings("ignore:.*seated far")
def test_spellings_of_one_policy_are_equal_and_others_are_not(folder, own_registry):
    hagglegym.register_policy("dilemma", "mine", "runs/a")
    groups = [
        ["trained", "trained_v1", "trained:sample=false", "trained_v1: Run = field"],
        ["trained:sample=true", "trained_v1:SAMPLE=True,run=field", "trained:run=field:sample=1"],
        ["trained:run=noisy"],
        ["runs/a", "./runs/a/", folder / "runs/a", "runs/../runs/a:sample=no", "mine"],
        ["runs/a:sample=true", "mine:sample=true"],
    ]
    sources = [{source(wanted) for wanted in group} for group in groups]
    assert [len(group) for group in sources] == [1] * len(groups) and len(set.union(*sources)) == len(groups)
    assert source("proud: threshold=30.0", "ultimatum") == source("proud", "ultimatum")
    assert source("proud:threshold=31", "ultimatum") != source("proud", "ultimatum")


@given(st.from_regex(r"([A-Z]:)?[\w./\\ -]{0,20}\w", fullmatch=True).map(str.strip))
def test_an_option_may_hold_a_path(path):
    text = f"joss:normalize={path},sample=true"
    assert split_policies(f"grudger,{text},random") == ["grudger", text, "random"]
    assert parse("dilemma", catalogue.roster("dilemma"), text).options == {"normalize": path, "sample": "true"}


@pytest.mark.parametrize("name", ["lr=0.1/seed", "sweep:lr=0.1", "a,b"])
def test_a_folder_may_look_like_options(folder, name):
    shutil.copytree("runs/a", name)
    assert source(f"{name}:sample=true").folder == folder / name
    assert split_policies(f"{name}:sample=true") == [f"{name}:sample=true"]
    if "," not in name:
        assert split_policies(f"trained:sample=true,{name}") == ["trained:sample=true", name]


@pytest.mark.parametrize(
    "name, message",
    [
        ("my_bots.py", r"Name a function in it, as in my_bots\.py:my_bot"),
        ("runs/a/policy.safetensors", "Name its folder, runs/a"),
        ("runs/a/run.json", "Name its folder, runs/a"),
        ("trained:sample=true,sample=false", "more than once"),
    ],
)
def test_a_slip_in_a_name_is_told_what_to_write(folder, name, message):
    (folder / "my_bots.py").write_text("def ok(view): ...\n")
    with pytest.raises(UsageError, match=message):
        source(name)


def test_a_run_resumes_against_the_same_opponents_in_other_words(folder):
    hagglegym.train_policy("dilemma", "run", against=["runs/a:sample=true", "trained"], recipe=SMALL)
    shutil.move("runs/a", "moved")
    with pytest.raises(UsageError, match="was trained with against"):
        hagglegym.train_policy("dilemma", "run", against=["moved", "trained"], resume=True, steps=128)
    hagglegym.train_policy("dilemma", "run", against=["./moved:Sample=1", "trained_v1"], resume=True, steps=128)
    assert json.loads((folder / "run/run.json").read_text())["steps"] == 128


def test_a_game_may_be_a_file_and_a_class(folder, cli, own_registry):
    shutil.copy(EXAMPLE / "hagglegym_kuhn/game.py", "poker.py")
    game = "poker.py:Kuhn"
    small = [word for key, value in SMALL.items() for word in ("--recipe", f"{key}={value}")]
    code, out, _ = cli("train", game, "--out", "run", *small)
    assert code == 0 and f"watch {game} run" in out
    assert json.loads(cli("evaluate", game, "run", "--deals", 2, "--json")[1])["game"] == "kuhn"
    assert cli("watch", game, "run", "--out", "game.html")[0] == 0


def test_a_replay_imports_no_game_that_it_names(folder):
    (folder / "trap.py").write_text("open('ran', 'w')\n")
    replay = hagglegym.watch("dilemma")._replay.model_copy(update={"game": "trap.py:Game"})
    (folder / "game.json").write_bytes(replay.encode())
    with pytest.raises(UsageError, match="Unknown game"):
        hagglegym.load_replay("game.json")
    assert not (folder / "ran").exists() and "trap.py:Game" not in registry.GAMES


def test_checking_a_file_leaves_the_cache_fit_for_importing_it(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\nfrom hagglegym.envs.kit import rule\n"
        "@rule\ndef helper(n):\n    return np.arange(n).sum()\n"
        "def total(n):\n    return helper(n)\n"
    )
    ways = (
        "from hagglegym.envs.core.importing import import_attribute; total = import_attribute('game', 'mine.py:total')",
        "from mine import total",
    )
    for way in ways:
        code = f"{way}; from hagglegym.envs.kit import run_compiled; print(run_compiled(total, 5))"
        assert run_python(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "10"
