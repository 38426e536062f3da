"""The public API for search."""

import collections
import copy

import numpy as np
import pytest

import hagglegym
from hagglegym import UsageError
from tests.trading.stage import BOARD

pytestmark = pytest.mark.rules


def play_until(position, wanted, seed=0):
    """Move at random until an action whose name starts with `wanted` is legal, and name it."""
    rng = np.random.default_rng(seed)
    while not position.over:
        for action in position.legal(position.acting[0]):
            if position.game.actions[action].startswith(wanted):
                return position.game.actions[action]
        position.play({seat: rng.choice(position.legal(seat)) for seat in position.acting})
    return None


def views(position):
    return np.stack([position.observe(seat) for seat in range(position.game.players)])


@pytest.mark.parametrize("game", [game["name"] for game in hagglegym.list_games()])
def test_a_position_plays_as_the_environment(game):
    position, env, rng = hagglegym.position(game, seed=3), hagglegym.parallel_env(game), np.random.default_rng(0)
    observations, _ = env.reset(seed=3)
    for _ in range(150):
        assert np.array_equal(views(position), [view["observation"] for view in observations.values()])
        if position.over:
            break
        moves = [rng.choice(np.flatnonzero(view["action_mask"])) for view in observations.values()]
        observations, rewards, *_ = env.step(dict(zip(env.agents, moves, strict=True)))
        assert position.play({seat: moves[seat] for seat in position.acting}).tolist() == list(rewards.values())


@pytest.mark.parametrize("clone", [lambda position: position.copy(), copy.copy, copy.deepcopy])
def test_a_copy_is_independent_and_has_the_same_luck(clone):
    position = hagglegym.position("trading", offers=0, points=4)
    play_until(position, "roll")
    before, twin = views(position), clone(position)
    assert play_until(twin, "the end") is None and np.array_equal(views(position), before)
    play_until(position, "the end")
    assert np.array_equal(views(position), views(twin)) and "wins with" in str(twin)
    with pytest.raises(UsageError, match="over"):
        twin.play("roll")


@pytest.mark.parametrize("kind", ["roll", "buy_card"])
def test_listed_outcomes_are_those_that_chance_gives(kind):
    position = hagglegym.position("trading", offers=0)
    action = play_until(position, kind)
    (seat,), listed = position.acting, position.outcomes(action)

    def after(seed, outcome=None):
        twin = position.copy()
        twin.resample(seat, seed)
        twin.play(action, outcome)
        return str(twin).splitlines()[0], twin.game.features.named(twin.observe(seat))["cards"].tobytes()

    named = {after(0, outcome): outcome for outcome in listed}
    seen = collections.Counter(named[after(seed)] for seed in range(600))
    assert len(named) == len(listed) and sum(listed.values()) == pytest.approx(1)
    assert {outcome: seen[outcome] / 600 for outcome in listed} == pytest.approx(listed, abs=0.05)
    assert listed[7] == 6 / 36 if kind == "roll" else listed["knight"] == 14 / 25


def test_a_theft_follows_the_victims_hand():
    position = hagglegym.position("trading", offers=0)
    action = play_until(position, "steal")
    (seat,), named = position.acting, position.game.features.named
    hand = named(position.observe((seat + int(action[-1])) % 4))["hand"]
    assert list(position.outcomes(action).values()) == pytest.approx(hand[hand > 0] / hand.sum())
    for resource, outcome in zip(np.flatnonzero(hand), position.outcomes(action), strict=True):
        twin = position.copy()
        twin.play(action, outcome)
        gained = named(twin.observe(seat))["hand"] - named(position.observe(seat))["hand"]
        assert np.flatnonzero(gained).tolist() == [resource]


def test_a_given_board_is_the_same_in_every_deal():
    boards = [{str(hagglegym.position("trading", seed, board=board)) for seed in range(3)} for board in (BOARD, "")]
    assert [len(each) for each in boards] == [1, 3]


def test_mistakes_are_named_and_change_nothing():
    position = hagglegym.position("trading")
    play_until(position, "roll")
    before = views(position)
    for call, cause in [
        (lambda: position.play("rol"), "Did you mean 'roll'"),
        (lambda: position.play("end_turn"), "masked for player_0"),
        (lambda: position.play(10**6), "action must be"),
        (lambda: position.play(1.0), "action must be"),
        (lambda: position.play({1: "roll"}), r"seats \[0\]"),
        (lambda: position.play("roll", outcome=13), "outcome 13"),
        (lambda: position.outcomes("buy_card"), "masked"),
        (lambda: position.observe(4), "seat must be"),
        (lambda: position.legal(-1), "seat must be"),
        (lambda: position.resample(0, seed=-1), "seed must be"),
    ]:
        with pytest.raises(UsageError, match=cause):
            call()
    assert np.array_equal(views(position), before) and position.legal(1) == []
