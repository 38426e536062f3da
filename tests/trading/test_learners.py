"""The two learned traders: their parts against independent truth, and their recipes end to end."""

import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.baselines.networks.sb3 import QuickCategorical
from hagglegym.baselines.trading.learned_leaf import trainer
from hagglegym.baselines.trading.learned_leaf.games import inputs_of
from hagglegym.baselines.trading.learned_leaf.score import POINTS_PER_LOG_ODDS, learned_score
from hagglegym.baselines.trading.learned_leaf.seat import Options
from hagglegym.baselines.trading.learned_leaf.trainer import LeafTrainer, lambda_returns
from hagglegym.baselines.trading.network.body import Body
from hagglegym.baselines.trading.quick_network.body import QuickBody
from hagglegym.baselines.trading.search.leaf import leaf_score
from hagglegym.baselines.trading.search.reach import sites_within
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.actions import ACTIONS, MOVE_OF, Move
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.state import Phase
from tests.trading.consult import decisions_of

pytestmark = pytest.mark.slow

BRIEF = {"envs": 8, "checks": 1, "check_deals": 1, "final_deals": 2, "compare_with": ["builder"]}


@pytest.fixture(scope="module")
def decisions():
    return decisions_of(Trading(), "bargainer", count=2)


@pytest.fixture(scope="module")
def body():
    torch.manual_seed(0)
    return Body(32, 2, torch.nn.ReLU)


def test_the_network_sees_the_sites_that_the_search_does(decisions, body):
    states, seats, observations, _ = (each[::20] for each in decisions)
    reach = body.sight(torch.from_numpy(observations)).reach.numpy().astype(int)
    for state, seat, within in zip(states, seats, (1 << np.arange(54)) @ reach, strict=True):
        if state["seats"][seat]["roads"] < 14:  # it does not count its roads
            assert list(within & state["open_sites"]) == list(sites_within(state, seat))


def test_the_board_is_skipped_only_where_nothing_can_be_placed(decisions, body):
    observations, masks = torch.from_numpy(decisions[2]), decisions[3]
    can_place = masks[:, np.isin(MOVE_OF, [Move.SETTLEMENT, Move.CITY, Move.ROAD, Move.ROBBER])].any(axis=1)
    placing = body.sight(observations).placing.numpy()
    assert placing[can_place].all() and placing.mean() < 0.4
    with torch.inference_mode():
        whole = body.forward_actor(observations)
    assert torch.allclose(body.forward_actor(observations), whole, atol=1e-5)


@pytest.mark.parametrize("design", [Body, QuickBody])
def test_swapping_two_rivals_swaps_their_logits_and_changes_no_others(decisions, design):
    torch.manual_seed(0)
    body = design(32, 2, torch.nn.ReLU)
    observations, features = decisions[2][decisions[0]["phase"] != Phase.SETUP_ROAD][::5], Trading.features
    swapped, order = features.named(observations.copy()), [0, 2, 1, 3]
    swapped["seats"], swapped["roads"] = swapped["seats"][:, order], swapped["roads"][..., order]
    swapped["vertices"]["building"] = swapped["vertices"]["building"][..., order]

    def renamed(action):
        if "rival" not in action:
            return action
        move, rivals = action.split("_")
        return f"{move}_{'+'.join(sorted(rivals.translate(str.maketrans('12', '21')).split('+')))}"

    before, after = (body.forward_actor(torch.from_numpy(each)) for each in (observations, features.flat(swapped)))
    assert torch.allclose(after[:, [ACTIONS.index(renamed(action)) for action in ACTIONS]], before, atol=1e-4)
    assert not torch.allclose(after, before, atol=1e-4)


def test_the_quick_distribution_is_sb3_contribs():
    torch.manual_seed(0)
    logits, masks = torch.randn(1, 6).expand(20_000, 6), np.tile([False, True, True, False, True, False], (20_000, 1))
    ours, theirs = (kind(6).proba_distribution(logits) for kind in (QuickCategorical, MaskableCategoricalDistribution))
    ours.apply_masking(masks), theirs.apply_masking(masks)
    drawn = ours.sample()
    shares = torch.bincount(drawn, minlength=6) / len(drawn)
    assert masks[0, drawn].all() and torch.allclose(shares, theirs.distribution.probs[0], atol=0.01)
    assert torch.allclose(ours.log_prob(drawn), theirs.log_prob(drawn), atol=1e-5)
    assert torch.allclose(ours.entropy(), theirs.entropy(), atol=1e-5) and torch.equal(ours.mode(), theirs.mode())


@pytest.mark.parametrize("players", [2, 4])
def test_the_search_scores_leaves_as_the_trained_model_does(players):
    torch.manual_seed(0)
    game, model = Trading(players=players), LeafTrainer().make_model(Options())
    for tensor in model.rival, model.bias:
        torch.nn.init.normal_(tensor, std=0.3)
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    seat = LeafTrainer().seat(game, "leaf", weights, Options(blend=0.75))
    tables = Tables(game, 8, catalogue.Resolver(game).policy("builder"), max_cycles=120)
    tables.reset(0)
    log_odds = model(torch.from_numpy(inputs_of(game, seat, tables.states.copy())))[:, 1].tolist()
    for state, expected in zip(tables.states, log_odds, strict=True):
        learned, tuned = (score(state, game.config[0], 1, seat.options[0]) for score in (learned_score, leaf_score))
        assert learned == pytest.approx(0.25 * tuned + 0.75 * POINTS_PER_LOG_ODDS * expected, abs=1e-3)


def test_lambda_returns_of_two_short_games():
    chances = np.array([[0.5, 0.5], [0.1, 0.3], [0.9, 0.1], [0.5, 0.5]])
    targets = lambda_returns(chances, np.array([3, 1]), np.array([[1, 0], [0, 1]]), decay=0.5)
    assert targets[:, 0] == pytest.approx([(0.25 + 0.95) / 2, (0.9 + 1) / 2, 1, 0])


def train(out, preset, steps, **recipe):
    recipe = {"preset": preset, **BRIEF, **recipe}
    return hagglegym.train_policy("trading", out, settings={"points": 4, "turns": 24}, recipe=recipe, steps=steps)


def test_an_interrupted_leaf_run_resumes_from_its_last_round(tmp_path, monkeypatch):
    play_games, rounds = trainer.play_games, []

    def two_rounds(*arguments):
        if len(rounds) == 2:
            raise KeyboardInterrupt
        rounds.append(play_games(*arguments))
        return rounds[-1]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "play_games", two_rounds)
        train(tmp_path, "search", 3000, minibatches=4)
    stopped = json.loads((tmp_path / "run.json").read_text())
    assert stopped["steps"] == sum(games.decisions for games in rounds)
    result = hagglegym.train_policy("trading", tmp_path, resume=True, workers=1).results[0]
    done = json.loads((tmp_path / "run.json").read_text())
    assert done["steps"] >= 3000 and done["curve"][0] == stopped["curve"][0] and not result.illegal_moves
    assert load_file(tmp_path / "checkpoint.safetensors")["policy/rival"].any()  # these start at zero


@pytest.mark.parametrize("design", ["trading", "trading.quick"])
def test_the_network_recipe_runs_and_resumes(tmp_path, design):
    train(tmp_path, "network", 32, rollout=4, minibatches=2, imitation_steps=64, **{"network.design": design})
    result = hagglegym.train_policy("trading", tmp_path, resume=True, steps=64, workers=1).results[0]
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["steps"] == 64 and "bargainer" in run["against"] and not result.illegal_moves


def test_the_students_weights_do_not_depend_on_the_threads(tmp_path):
    for threads in 1, 2:
        train(tmp_path / str(threads), "student", 1500, envs=128, rollout=6, imitation_steps=1, threads=threads)
    one, two = (load_file(tmp_path / name / "checkpoint.safetensors") for name in "12")
    assert all(np.array_equal(one[name], two[name]) for name in one)


@pytest.mark.parametrize(
    ("game", "recipe", "complaint"),
    [
        ("trading", {"preset": "serach"}, "Did you mean 'search'"),
        ("trading", {"preset": "search", "imitate": "builder"}, "takes no teacher"),
        ("trading", {"preset": "search", "imitate": "trained_v1"}, "takes no teacher but another leaf run"),
        ("trading", {"preset": "veteran", "imitate": "trained_v1"}, "another shape"),
        ("trading", {"network.design": "trading.quik"}, "Did you mean 'quick'"),
        ("trading", {"preset": "search", "network.depth": 2}, "Unknown leaf setting 'depth'"),
        ("trading", {"network.design": "os.path"}, "network of its own"),
        ("dilemma", {"algo": "leaf"}, "Unknown dilemma algo 'leaf'"),
        ("dilemma", {"network.design": "trading"}, "plays only that game"),
    ],
)
def test_a_bad_recipe_is_named(tmp_path, game, recipe, complaint):
    with pytest.raises(UsageError, match=complaint):
        hagglegym.train_policy(game, tmp_path / "run", recipe=recipe)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("damage", [lambda layer: layer[1:], lambda layer: layer * np.nan])
def test_damaged_leaf_weights_are_refused(tmp_path, damage):
    train(tmp_path, "search", 1, minibatches=1)
    weights = load_file(tmp_path / "policy.safetensors")
    save_file({**weights, "layer": damage(weights["layer"])}, tmp_path / "policy.safetensors")
    with pytest.raises(UsageError, match=r"damaged|not finite"):
        hagglegym.evaluate_policies("trading", tmp_path)
