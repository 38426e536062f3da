"""What a registered game, policy or scenario gets, and how a bad one is refused."""

import json
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo

import hagglegym
from hagglegym import UsageError
from hagglegym.baselines.kit import Baseline, Roster
from tests import toy
from tests.helpers import EXAMPLE

pytestmark = pytest.mark.usefixtures("own_registry")


class Bare(toy.Toy):
    """With no roster, recipe, picture or description."""

    name = "bare_toy"
    version = 3
    compiled = False


def mean(game, policy, **options):
    return hagglegym.evaluate_policies(game, policy, deals=20, **options).results[0].mean


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_a_bare_game_gets_every_adapter_and_both_ids():
    hagglegym.register_game("bare_toy", Bare)
    env_id = "hagglegym/BareToy-v3"
    zoo.api_test(pettingzoo.make("aec", env_id))
    zoo.parallel_api_test(pettingzoo.make("parallel", env_id))
    check_env(gymnasium.make(env_id).unwrapped)
    assert gymnasium.make_vec(env_id, 3).reset(seed=0)[0].shape == hagglegym.vec_env("bare_toy", 3).reset().shape
    assert hagglegym.batch("bare_toy", 3).reset(0)[1].shape == (3, 2, 3)
    assert hagglegym.position("bare_toy").describe(1) == "You are player_1 in bare_toy.\nturn: 0 (moves made)"


def test_a_bare_game_trains_evaluates_plays_tournaments_and_replays(cli, tmp_path):
    hagglegym.register_game("bare_toy", Bare)
    run, small = tmp_path / "run", {"envs": 64, "rollout": 8, "checks": 1, "final_deals": 300}
    learned, at_random = hagglegym.train_policy("bare_toy", run, steps=3000, recipe=small).results
    assert learned.mean - at_random.mean == pytest.approx(0.5 * 2 / 3, abs=0.12)  # always the bonus, against a third
    hagglegym.register_policy("bare_toy", "champion", run)
    assert hagglegym.tournament("bare_toy", repetitions=200).ranking[0].policy == "champion"
    assert hagglegym.evaluate_policies("bare_toy", "champion:sample=true", deals=2).results[0].actions == "sampled"
    assert cli("watch", "bare_toy", "champion", "--out", tmp_path / "game.json")[0] == 0
    assert cli("watch", tmp_path / "game.json", "--out", tmp_path / "game.html", "--out", tmp_path / "game.png")[0] == 0
    assert all(word in cli("list", "bare_toy")[1] for word in ("among_random", "champion", "head_start"))


def test_a_built_in_game_takes_new_policies_and_scenarios():
    hagglegym.register_policy("dilemma", "nice", lambda view: np.zeros(len(view.luck), int), summary="shares")
    hagglegym.register_policy("dilemma", "mirror", "tit_for_tat")
    hagglegym.register_scenario("dilemma", "easy", ["nice"], settings={"rounds": 4}, yardstick="always_snatch")
    (result,) = hagglegym.evaluate_policies("dilemma", "mirror", scenario="easy").results
    assert (result.policy, result.mean, result.opponents) == ("mirror", 12, {"nice": 12}) and result.score < 1
    assert "nice" not in hagglegym.tournament("dilemma", repetitions=2).entrants


@pytest.mark.parametrize(
    "register, message",
    [
        (lambda: hagglegym.register_game("market", "my:Market"), "'market' is already there"),
        (lambda: hagglegym.register_game("market_", "my:Market"), "'market' is already there, as hagglegym/Market-v0"),
        (lambda: hagglegym.register_game("My Game", Bare), "'My Game' can't name a game"),
        (lambda: hagglegym.register_game("other", Bare), "registered as other-v3, but .* say bare_toy-v3"),
        (lambda: hagglegym.register_game("other", Bare()), "game 'other' should be a subclass of Game"),
        (lambda: hagglegym.register_policy("dilemma", "grudger", print), "policy 'grudger': there is one"),
        (lambda: hagglegym.register_policy("dilemma", "trained", print), "policy 'trained': there is one"),
        (lambda: [hagglegym.register_policy("dilemma", "a", print) for _ in "ab"], "policy 'a': there is one"),
        (lambda: hagglegym.register_policy("dilemma", "a", 5), "policy 'a': 5 is not a policy"),
        (lambda: hagglegym.register_policy("dilema", "a", print), "Did you mean 'dilemma'"),
        (lambda: hagglegym.register_scenario("dilemma", "noisy", "random"), "scenario 'noisy': there is one"),
        (lambda: hagglegym.register_scenario("dilemma", "empty", []), "scenario 'empty': name its opponents"),
        (lambda: Roster([Baseline("twin", "", print)] * 2), "Two baselines are named 'twin'"),
    ],
)
def test_a_bad_registration_is_named_and_harms_nothing(register, message):
    with pytest.raises(UsageError, match=message):
        register()
    assert mean("dilemma", "grudger", against="grudger") == 30
    assert hagglegym.env("market").game.name == "market"


def not_compilable(state, config, seat, options, memory):
    return len(json.dumps(0))


@pytest.mark.parametrize(
    "policy, message",
    [
        (lambda view: 1 / 0, "Policy 'mine' failed: ZeroDivisionError"),
        (lambda view: None, "Policy 'mine' failed: Actions must be whole numbers"),
        (lambda view: view.luck, "Policy 'mine' failed: Actions must be whole numbers"),
        (lambda view: [0], "Policy 'mine' failed: Expected actions of shape"),
        (lambda view: [9] * len(view.luck), "Policy 'mine' failed: Action 9 .* outside the space"),
        (hagglegym.text_policy(lambda text, moves: "hug"), "'mine' failed: it answered 'hug', .*: share, snatch"),
        (hagglegym.text_policy(lambda text, moves: 0), "'mine' failed: it answered 0"),
        (Baseline("mine", "", not_compilable), "Policy 'mine' does not compile"),
        ("nowhere:bot", "registered policy 'mine'.* No module named 'nowhere'"),
        ("mine", "registered policy 'mine'. Unknown dilemma policy"),
    ],
)
def test_a_bad_policy_is_named_and_harms_nothing(policy, message):
    hagglegym.register_policy("dilemma", "mine", policy)
    with pytest.raises(UsageError, match=message):
        mean("dilemma", "mine", against="grudger")
    assert mean("dilemma", "grudger", against="grudger") == 30


def test_a_game_that_cannot_be_imported_is_named():
    hagglegym.register_game("ghost", "nowhere:Ghost")
    with pytest.raises(UsageError, match="Can't load game 'ghost' from nowhere:Ghost: ModuleNotFoundError"):
        hagglegym.env("ghost")


PLUGINS = {
    "crashes": "raise OSError('no data file')",
    "exits": "raise SystemExit(3)",
    "duplicate": "import hagglegym\nhagglegym.register_game('dilemma', 'mine:Dilemma')",
    "shadows": "import hagglegym\nhagglegym.register_policy('dilemma', 'grudger', 'always_snatch')",
}


@pytest.fixture
def with_plugins(tmp_path):
    """Run Python where the example and the plugins above look installed."""
    for name, source in PLUGINS.items():
        (tmp_path / f"{name}_plugin.py").write_text(source)
    points = [f"{name} = {name}_plugin" for name in PLUGINS] + ["kuhn = hagglegym_kuhn", "called = math:sqrt"]
    (info := tmp_path / "plugins-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    (info / "entry_points.txt").write_text("\n".join(["[hagglegym.plugins]", *points]))
    path = os.pathsep.join([str(tmp_path), str(EXAMPLE), os.environ.get("PYTHONPATH", "")])
    options = {"env": {**os.environ, "PYTHONPATH": path}, "capture_output": True, "text": True}
    return lambda *arguments: subprocess.run([sys.executable, *arguments], **options)


def test_broken_plugins_are_named_and_the_rest_keeps_working(with_plugins):
    listing = with_plugins("-m", "hagglegym", "list")
    assert listing.returncode == 0 and "hagglegym/Kuhn-v0" in listing.stdout
    assert listing.stderr.splitlines() == [
        "Warning: Plugin 'called' (math:sqrt) failed to load: "
        "its entry point should name a module that registers when it is imported.",
        "Warning: Plugin 'crashes' (crashes_plugin) failed to load: OSError: no data file.",
        "Warning: Plugin 'duplicate' (duplicate_plugin) failed to load: "
        "Can't register game 'dilemma': 'dilemma' is already there, as hagglegym/Dilemma-v0.",
        "Warning: Plugin 'exits' (exits_plugin) failed to load: SystemExit: 3.",
    ]
    missing = with_plugins("-m", "hagglegym", "list", "chess")
    assert missing.returncode == 2 and "Plugin 'crashes'" in missing.stderr
    played = with_plugins("-m", "hagglegym", "evaluate", "dilemma", "grudger", "--against", "grudger", "--json")
    assert json.loads(played.stdout)["results"][0]["mean"] == 30 and "'grudger' is ignored" in played.stderr


@pytest.mark.parametrize("first", ["hagglegym", "hagglegym_kuhn"])
def test_plugins_register_whichever_is_imported_first_and_load_no_numba(with_plugins, first):
    code = f"import {first}, gymnasium, sys; print(gymnasium.spec('hagglegym/Kuhn-v0').name, 'numba' in sys.modules)"
    assert with_plugins("-W", "error", "-c", code).stdout == "Kuhn False\n"


def test_a_text_policy_pickles(kuhn):
    env = gymnasium.make("hagglegym/Kuhn-v0", against="reader", seat=0)
    env.reset(seed=0)
    assert pickle.loads(pickle.dumps(env)).step(1)[1] == env.step(1)[1]


def test_a_team_takes_every_seat(cli):
    out = cli("evaluate", "dilemma", "always_share", "always_snatch", "--team", "--deals", 5, "--json")[1]
    assert [(r["by_seat"], r["games"]) for r in json.loads(out)["results"]] == [([30, 30], 5), ([10, 10], 5)]
    assert "as a whole team" in cli("evaluate", "dilemma", "random", "--team")[1]
    assert "no opponents" in cli("evaluate", "dilemma", "random", "--team", "--against", "random")[2]


def test_opening_a_replay_calls_no_registered_bot(tmp_path):
    calls = []
    hagglegym.register_policy("dilemma", "costly", lambda view: calls.append(1) or [0] * len(view.luck))
    hagglegym.watch("dilemma", "costly", against="grudger").save(tmp_path / "game.json")
    assert hagglegym.load_replay(tmp_path / "game.json").to_dict()["returns"] == [30, 30] and len(calls) == 10
