"""What holds after every step of random games. `HAGGLEGYM_TRADING_GAMES` says how many to play.

The checks are compiled, which needs plain asserts: PYTEST_DONT_REWRITE
"""

import os

import numpy as np
import pytest

import hagglegym
from hagglegym import catalogue
from hagglegym.baselines.trading.scripted.random_moves import act_evenly
from hagglegym.envs.compiled import borrow, clear, compile_for, count_bits, rule
from hagglegym.envs.core.chance import STREAM, derive
from hagglegym.envs.core.game import Status
from hagglegym.envs.core.records import layout
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.geometry import NEIGHBOURS, take_lowest
from hagglegym.envs.games.trading.hidden import resample
from hagglegym.envs.games.trading.masks import default_action, legal, must_act
from hagglegym.envs.games.trading.observation import observe
from hagglegym.envs.games.trading.pieces import DECK, VICTORY_POINT
from hagglegym.envs.games.trading.rules import reset, step
from hagglegym.envs.games.trading.state import points
from tests.helpers import random_legal
from tests.trading.stage import Stage

pytestmark = pytest.mark.rules

GAMES = int(os.environ.get("HAGGLEGYM_TRADING_GAMES", "400"))
TABLES = [{"players": 4}, {"players": 4, "offers": 0}, {"players": 3, "offers": 1}, {"players": 2}]
STEPS_BETWEEN_RESAMPLES = 11


@rule
def check_cards(state):
    seats = state["seats"]
    for kind in range(5):
        resources, cards = state["bank"][kind], state["deck"][kind] + state["played"][kind]
        assert state["bank"][kind] >= 0 and state["deck"][kind] >= 0
        assert 0 <= state["fresh"][kind] <= seats[state["turn"]]["cards"][kind]
        for seat in range(4):
            assert 0 <= seats[seat]["known"][kind] <= seats[seat]["hand"][kind] and seats[seat]["cards"][kind] >= 0
            resources, cards = resources + seats[seat]["hand"][kind], cards + seats[seat]["cards"][kind]
        assert resources == 19 and cards == DECK[kind]
    assert state["deck"].sum() == state["deck_size"]
    for seat in range(4):
        assert seats[seat]["hand"].sum() == seats[seat]["hand_size"]
        assert seats[seat]["cards"].sum() == seats[seat]["card_count"]


@rule
def check_pieces(state):
    taken = 0
    for seat in range(4):
        player, roads = state["seats"][seat], 0
        for owner in state["road_owner"]:
            roads += owner == seat
        assert player["road_length"] <= roads == player["roads"] <= 15
        assert count_bits(player["settlements"]) <= 5 and count_bits(player["cities"]) <= 4
        for built in (player["settlements"], player["cities"]):
            assert not built & taken
            taken |= built
    assert taken == state["occupied"]
    while taken:
        vertex, taken = take_lowest(taken)
        assert not NEIGHBOURS[vertex] & state["occupied"]


@rule
def look(state, config, seat, chair):
    clear(chair["seen"])
    observe(state, config, seat, chair["seen"]["view"])
    if must_act(state, config, seat):
        legal(state, config, seat, chair["seen"]["mask"])


def play_checked(states, config, chairs, numbers, actions, rewards, low, high, games):
    """Games between `random` seats. Says how many had a winner."""
    state, twin, mover, rules, won = states[0], states[1], chairs[0], config[0], 0
    actions, rewards, masks = borrow(actions), borrow(rewards), (chairs[0]["seen"]["mask"], chairs[1]["seen"]["mask"])
    for game in range(games):
        reset(state, rules, derive(np.uint64(rules["players"] + 10 * rules["offers"]), game))
        status, steps = Status.PLAYING, 0
        while status == Status.PLAYING:
            acting = 0
            for seat in range(rules["players"]):
                if must_act(state, rules, seat):
                    for action in range(len(mover["mask"])):
                        mover["mask"][action] = 0
                    legal(state, rules, seat, mover["mask"])
                    assert mover["mask"][default_action(state, rules, seat)]
                    actions[seat], acting = act_evenly(state, rules, mover, rules, rules), acting + 1
            status, steps = step(state, rules, actions, rewards), steps + 1
            assert acting and steps < 100 * rules["turns"]
            check_cards(state)
            check_pieces(state)
            if steps % STEPS_BETWEEN_RESAMPLES == 0:
                seat, states[1], alike = steps % rules["players"], states[0], True
                resample(twin, rules, seat, derive(np.uint64(game), steps))
                check_cards(twin)
                assert status != Status.PLAYING or points(twin, twin["turn"]) < rules["points"]
                for each in range(2):
                    look(states[each], rules, seat, chairs[each])
                for place in range(len(low)):
                    number = numbers[0][place]
                    alike &= (number == numbers[1][place]) & (low[place] <= number) & (number <= high[place])
                for action in range(len(masks[0])):
                    alike &= masks[0][action] == masks[1][action]
                assert alike
        won += status == Status.FINISHED
    return won


@pytest.mark.parametrize("settings", TABLES, ids=str)
def test_random_games_keep_every_invariant(settings):
    game, games = Trading(**settings), GAMES // len(TABLES)
    features, mask = game.features, (np.uint8, len(game.actions))
    chairs = np.zeros(2, layout(seen=layout(view=features.dtype, mask=mask), luck=STREAM, mask=mask))
    numbers = tuple(np.ndarray(features.size, np.float32, chairs, each * chairs.itemsize) for each in range(2))
    scratch = np.zeros(4, np.int64), np.zeros(4)
    arguments = np.zeros(2, game.state), game.config, chairs, numbers, *scratch, features.low, features.high, games
    assert compile_for(play_checked, *arguments)(*arguments) > 0.9 * games
    assert numbers[0].any()


def test_masked_moves_corrupt_nothing():
    env, rng = hagglegym.batch("trading", 8), np.random.default_rng(0)
    masks, illegal = env.reset(seed=0)[1], 0
    for _ in range(600):
        wild = rng.integers(len(env.game.actions), size=(8, 4))
        result = env.step(np.where(rng.random((8, 4)) < 0.3, wild, random_legal(rng, masks)))
        masks, illegal = result.action_mask, illegal + result.illegal_action.sum()
        check_cards(env.tables.states[0])
    for state in env.tables.states:
        check_cards(state)
        check_pieces(state)
    assert illegal > 1000 and env.tables.states["turns"].min() > 40


def test_resampling_forgets_the_truth_and_deals_fairly():
    def table(*hands):
        stage = Stage.in_play().give(1, wood=1)
        return stage.give(1, secretly=True, **hands[0]).give(2, secretly=True, **hands[1]).tables

    one = table({"ore": 1, "victory_point": 1}, {"sheep": 2})
    other = table({"sheep": 1, "knight": 1}, {"sheep": 1, "ore": 1})
    ores = victory_points = 0
    for seed in range(1000):
        one.resample(0, seed), other.resample(0, seed)
        assert one.states.tobytes() == other.states.tobytes()
        ores += int(one.states["seats"]["hand"][0, 1, -1])
        victory_points += int(one.states["seats"]["cards"][0, 1, VICTORY_POINT])
    assert ores == pytest.approx(1000 / 3, abs=50) and victory_points == pytest.approx(1000 * 5 / 25, abs=40)


def test_a_state_is_small():
    assert Trading.state.itemsize <= 2048


def test_simple_seats_rank_as_expected():
    def share(policy, against):
        return hagglegym.evaluate_policies("trading", policy, against=against, deals=100, workers=1).results[0].ci[0]

    assert share("builder", "weighted") > 0.6 and share("weighted", "random") > 0.3


def test_random_draws_a_kind_of_move_first():
    matchup, resolver = catalogue.make_matchup("trading", ["random"], None, {})
    stage, script = Stage.in_play().give(0, wood=4), resolver.policy("random")
    seat = stage.tables.seats[0, 0]
    drawn = [matchup.game.actions[script.act(stage.state, None, seat, None, None)] for _ in range(1200)]
    kinds, counts = np.unique([name.split("_")[0] for name in drawn], return_counts=True)
    assert kinds.tolist() == ["bank", "end", "request", "terms"] and counts == pytest.approx([300] * 4, abs=50)
    assert set(drawn) <= stage.legal() and len(set(drawn)) > 0.9 * len(stage.legal())
