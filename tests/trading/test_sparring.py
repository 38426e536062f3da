"""The trader's practice among scripted rivals."""

import math

import numpy as np
import pytest
import torch

import hagglegym
from hagglegym import catalogue
from hagglegym.baselines.kit import Round, SelfPlay
from hagglegym.baselines.runs.folder import read_arrays
from hagglegym.baselines.trading.trader import sparring
from hagglegym.baselines.trading.trader.games import Games, play_games
from hagglegym.baselines.trading.trader.seat import Options
from hagglegym.baselines.trading.trader.standing import SIZE
from hagglegym.baselines.trading.trader.trainer import TraderTrainer
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.state import Phase
from tests.trading.test_trader import VETERAN

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*far from the settings")]


def seats(game, *names):
    return map(catalogue.Resolver(game).policy, names)


@pytest.mark.parametrize("players", [3, 4])
def test_games_with_a_rival_end_as_they_do_at_a_table_with_that_opponent(players):
    game = Trading(players=players)
    script, rival = seats(game, "bargainer:nodes=5", "builder")
    games, tables = SelfPlay(game, script, 8, 3, rival), Tables(game, 8, script, [rival])
    assert sum(1 for _ in games) > 100
    tables.start(3 + np.arange(8), seats=np.arange(8) % players)
    assert games.own.nonzero()[1].tolist() == [table % players for table in range(8)]
    assert games.states["road_owner"].tolist() == tables.states["road_owner"].tolist()
    assert np.array_equal(games.returns, tables.seats["total"])


def test_only_its_own_turns_are_kept_and_its_head_start_is_its_odds_over_par(monkeypatch):
    monkeypatch.setitem(play_games.__globals__, "standings_in", lambda game, trader, states, seen: (states, seen))
    game = Trading(offers=0)
    script, rival = seats(game, "no_trade", "builder")
    games = play_games(game, None, script, 40, np.random.default_rng(0), rival)
    states, own = games.inputs
    stopping = states["phase"] == Phase.MAIN
    assert stopping.any() and own[stopping].argmax(axis=1).tolist() == states["turn"][stopping].tolist()
    wins = games.wins[np.arange(40), np.arange(40) % 4].sum()
    assert wins > 10 and games.head_starts[own] == pytest.approx(math.log(3 * (wins + 0.25) / (40.75 - wins)))
    assert not games.head_starts[~own].any()
    assert not play_games(game, None, script, 4, np.random.default_rng(0)).head_starts.any()


@pytest.mark.parametrize(("head_start", "credit"), [(0.0, math.log(9)), (math.log(9), 0.0)])
def test_a_position_gets_no_credit_for_wins_that_a_head_start_explains(head_start, credit):
    """Every game has one position, the same one, and the first seat wins three in four."""
    torch.manual_seed(0)
    model, first = TraderTrainer().make_model(Options()), np.eye(4, dtype=np.float32)[0]
    inputs, wins = np.zeros((12, 4, SIZE), np.float32), np.eye(4)[[0] * 9 + [1, 2, 3]]
    inputs[..., 0] = first
    games = Games(inputs, np.tile(head_start * first, (12, 1)), np.ones(12, int), wins, 0)
    optimizer = torch.optim.SGD(model.parameters(), 0.5)
    for _ in range(100):
        model.fit_strength(optimizer, games, Round(Trading(), 0.0, np.random.default_rng(0), 12, 1, 1, 0.5))
    own, other = model.strength(torch.from_numpy(inputs))[0, :2].tolist()
    assert own - other == pytest.approx(credit, abs=0.02)


def test_some_rivals_shun_development_cards_and_others_buy_many():
    game, rng, bought = Trading(offers=0), np.random.default_rng(0), []
    for _ in range(12):
        tables = Tables(game, 8, sparring.draw_rival(game, rng))
        tables.start(np.arange(8))
        bought.append(25 - tables.states["deck_size"].mean())
    assert min(bought) < 5 and max(bought) > 15


def test_its_games_do_not_depend_on_the_threads(monkeypatch):
    def inputs(threads):
        return [games.inputs for games in sparring.spar(game, trader, trader, 12, np.random.default_rng(0), threads)]

    monkeypatch.setattr(sparring, "GAMES_OF_A_STYLE", 4)
    game = Trading(offers=0)
    (trader,) = seats(game, "trained:nodes=4,rollouts=0")
    one, two = inputs(1), inputs(2)
    assert len(one) == 3 and all(map(np.array_equal, one, two))


def test_the_recipe_starts_from_the_veteran_and_resumes(tmp_path):
    recipe = {"preset": "sparring", "envs": 8, "check_deals": 1, "final_deals": 2, "minibatches": 2}
    hagglegym.train_policy("trading", tmp_path, settings={"offers": 0, "points": 4}, recipe=recipe, steps=1)
    first = (tmp_path / "checkpoint.safetensors").read_bytes()
    result = hagglegym.train_policy("trading", tmp_path, resume=True, steps=300, workers=1).results[0]
    assert (tmp_path / "checkpoint.safetensors").read_bytes() != first and not result.illegal_moves
    learned, began = (read_arrays(folder)["strength.first"] for folder in (tmp_path, VETERAN))
    assert 0 < abs(learned - began).max() < 0.01


@pytest.mark.parametrize(("offers", "run"), [(0, "sparring"), (1, "trader"), (3, "trader")])
def test_the_run_that_sparred_is_seated_only_where_nobody_trades(offers, run):
    (trained,) = seats(Trading(offers=offers), "trained_v2")
    assert (trained.source.name, trained.source.folder.name) == ("trained_v2", run)
