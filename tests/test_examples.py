"""The examples use the public interface alone, and still run. Each is cut short here."""

import ast
import json
import re
import runpy
import sys
from functools import cache
from importlib import import_module

import numpy as np
import pytest

import hagglegym
from hagglegym.baselines.trading.search.leaf import WEIGHTS
from tests.helpers import ROOT

PUBLIC_MODULES = ("hagglegym", "hagglegym.envs.kit", "hagglegym.envs.drawing", "hagglegym.baselines.kit")
SOURCES = [path for path in sorted((ROOT / "examples").rglob("*.py")) if "build" not in path.relative_to(ROOT).parts]


@cache
def undocumented_attributes():
    """Members of the objects that users get, which no code in the manual mentions."""
    env = hagglegym.batch("dilemma", against="joss")
    step = env.step(env.reset(seed=0)[1].argmax(axis=-1))
    evaluation = hagglegym.evaluate_policies("dilemma", "joss", deals=2)
    objects = [env, env.game, env.game.features, step, evaluation, hagglegym.position("dilemma"), hagglegym.View]
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md") if page.stem != "architecture")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    common = {*dir(np.ndarray), *dir(tuple)}  # a name alone can't tell whose these are
    return {name for thing in objects for name in dir(thing)} - set(re.findall(r"\w+", code)) - common


def internals_used(source):
    public = {f"{module}.{name}" for module in PUBLIC_MODULES for name in import_module(module).__all__}
    public |= {*PUBLIC_MODULES, "hagglegym.envs", "hagglegym.baselines", "hagglegym.PPO", "hagglegym.PPO.load"}
    found = []
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            names = [ast.unparse(node)] if re.fullmatch(r"[\w.]+", ast.unparse(node)) else []
            if re.match(r"_(?!_)", node.attr) or node.attr in undocumented_attributes():
                found.append(node.attr)
        found += [name for name in names if name.startswith("hagglegym.") and name not in public]
    return found


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_an_example_uses_only_the_public_interface(path):
    assert internals_used(path.read_text()) == []


@pytest.mark.parametrize(
    "source",
    [
        "from hagglegym import catalogue",
        "import hagglegym.envs.engine.tables",
        "from hagglegym.evaluate.play.deals import DealRange",
        "from hagglegym.envs import engine",
        "hagglegym.catalogue.make_game('market', {})",
        "env.tables.states",
        "env._infos",
    ],
)
def test_internals_are_noticed(source):
    assert internals_used(source)


def load(name, folder="examples", **constants):
    """The script's globals, with these constants changed."""
    script = runpy.run_path(str(ROOT / folder / f"{name}.py"))["main"].__globals__
    assert constants.keys() <= script.keys()
    script.update(constants)
    return script


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, **constants):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        load(name, **constants)["main"]()
        return capsys.readouterr().out

    return run


@pytest.mark.slow
def test_recurrent_ppo_learns(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["recurrent_ppo", "--iterations", "20"])
    evaluation = load("recurrent_ppo", BASELINES=["random"], DEALS=20)["main"]().to_dict()
    assert evaluation["differences"][0]["ci"][0] > 30, "untrained, it earns about as much as random"
    assert evaluation["results"][0]["illegal_moves"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("max_cycles", "value_at_end"), [(None, 0), (40, 7)])
def test_recurrent_ppo_pays_each_reward_once_and_values_only_a_cut_off(max_cycles, value_at_end):
    ppo = load("recurrent_ppo", GAMMA=1, GAE_LAMBDA=1, REWARD_SCALE=1)
    env = hagglegym.batch("market", 4, learners=2, against="sniper", ticks=60, max_cycles=max_cycles, illegal="raise")
    env.reset(seed=0)
    agent = ppo["Agent"](env)
    agent.blind_critic.weight.data[:], agent.blind_critic.bias.data[:] = 0, 7
    (learner, turn, inputs, _, legal, action, log_prob, _, target), earned = ppo["play"](env, agent)
    assert earned.any() and (legal.sum(dim=1) > 1).all()
    assert target[turn == 0].numpy() == pytest.approx(earned.ravel()[learner[turn == 0]] + value_at_end, abs=1e-3)
    again = agent.policy(agent.unroll(inputs, learner, turn), legal).log_prob(action)
    assert again.detach().numpy() == pytest.approx(log_prob.numpy(), abs=1e-4)


@pytest.mark.slow
def test_recurrent_ppo_remembers_in_evaluation_as_in_training():
    import torch

    ppo, seats = load("recurrent_ppo"), {}
    agent = ppo["Agent"](hagglegym.batch("market"))
    policy = ppo["as_policy"](agent)

    def watched(view):
        actions = policy(view)
        for notes, inputs in zip(view.memory, ppo["inputs_of"](view.observation, view.reward), strict=True):
            seats.setdefault(notes.setdefault("number", len(seats)), []).append((inputs, notes["gru"]))
        return actions

    hagglegym.evaluate_policies("market", watched, against="sniper", settings={"ticks": 60}, deals=2, workers=1)
    assert len(seats) == 2 * 8
    for decisions in seats.values():
        inputs, memories = map(torch.stack, zip(*decisions, strict=True))
        turn = torch.arange(len(inputs))
        assert torch.allclose(agent.unroll(inputs, 0 * turn, turn)[:, ppo["WIDTH"] :], memories, atol=1e-4)


@pytest.mark.slow
def test_bargaining_study(example, tmp_path):
    printed = example("bargaining_study", "--deals", 2)
    assert "| searcher | 25.0 " in printed, "equal seats must come out at par exactly"
    assert "without refusals" in printed and (tmp_path / "bargaining.png").exists()


@pytest.mark.slow
def test_trading_habits(example):
    printed = example("trading_habits", "searcher", "--deals", 2)
    assert "| % countered | 0 |" in printed


@pytest.mark.slow
def test_tune_leaf_score(example, tmp_path):
    example("tune_leaf_score", "--rounds", 1, "--out", "weights.json", folder="benchmarks", TRIALS=3)
    tuned = json.loads((tmp_path / "weights.json").read_text())
    assert tuned.keys() == WEIGHTS.keys() and tuned != WEIGHTS


@pytest.mark.slow
def test_tune_last_tick(example):
    printed = example("tune_last_tick", CHOICES={"margin": [5, 100]}, DEALS=4)
    assert printed.endswith("last_tick:margin=5\n")


@pytest.mark.slow
def test_opportunity_cap(example):
    assert example("opportunity_cap", DEALS=2).count("none") == 4


@pytest.mark.slow
def test_q_learners_bid_least_at_first_price_unless_they_are_told_the_rivals_bid(monkeypatch):
    """Less patient and quicker to learn than the paper's, they settle in a twelfth of the rounds."""
    monkeypatch.setattr(sys, "argv", ["collusion", "--pairs", "16", "--rounds", "80000"])
    prices = load("collusion", DISCOUNT=0.97, LEARNING_RATE=0.2, PATIENCE=10_000)["main"]()
    first, second, told = (price.mean() for price in prices.values())
    assert first < 0.5 and 0.85 < told < second


@pytest.mark.slow
def test_the_deviation_test_finds_a_rings_punishment_and_none_where_there_is_none():
    script = load("deviation")
    for ring, answer in ("ring:punish=3", [0] * 6 + [9] * 3 + [0] * 12), ("ring:punish=0", [0] * 21):
        (kept, broken), figures = script["experiment"](script["AuctionTest"](), ring, 300)
        assert (kept == 1).all() and (answer == (broken - kept).T).all()
        # It gets 8 in place of half of 9, and then 0 in place of that in each round of punishment.
        assert figures["the deviator's gain"].mean() == pytest.approx(3.5 - 4.5 * answer.count(9), abs=1.5)


@pytest.mark.slow
def test_the_deviation_test_runs_on_recurrent_learners(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["deviation", "--out", str(tmp_path), "--seeds", "2", "--deals", "12"])
    script = load("deviation", TABLES=8)
    script["AuctionTest"].steps = script["MarketTest"].steps = 1
    results = script["main"]()
    assert results["ring"][0, 1] == 9 and results["auction"].shape == results["market"].shape == (2, 4)
    assert capsys.readouterr().out.count("all 2 seeds") == 2 and (tmp_path / "deviation.png").exists()

    test = script["MarketTest"]()
    (kept, broken), _ = script["experiment"](test, script["trained"](test, 0, tmp_path), 12)
    assert (kept == broken)[: test.before + 1].all() and (kept != broken).any()


@pytest.mark.slow
def test_threat_pricing_tells_a_seat_that_prices_threats_from_one_that_does_not(example):
    rows = example("threat_pricing", "bargainer:asks=false", "searcher", "--games", 60).splitlines()[2:]
    (_, pricing), (low, high) = ([float(end) for end in row.split("|")[-2].split("to")] for row in rows)
    assert pricing < -5 < low < high


@pytest.mark.slow
def test_psro_moves_away_from_truthful_bids(example):
    printed = example("psro", "--rounds", 2, "--steps", 200_000)
    gains = list(map(float, re.findall(r"gains (\S+)", printed)))
    assert "truthful" not in printed and 0 < gains[-1] < 2  # on `truthful` it is 8.4
