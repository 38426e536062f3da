"""`check` passes a sound game, and tells what is wrong with each broken one."""

import dataclasses
import json
import random
import re

import numpy as np
import pytest

import hagglegym
from hagglegym.envs.kit import Status, uniform
from tests import toy


def broken(game, attributes=(), **rules):
    return type("Broken", (game.Kuhn,), {"rules": dataclasses.replace(game.Kuhn.rules, **rules), **dict(attributes)})


def unmarked_rule(game):
    def legal(state, config, seat, mask):
        mask[:] = True

    return broken(game, {"compiled": True}, legal=legal)


def out_of_bounds(game):
    def observe(state, config, seat, view):
        game.observe(state, config, seat, view)
        view["facing_bet"] += state["moves"] == 3  # only in some games' last observation

    return broken(game, observe=observe)


def empty_mask(game):
    def legal(state, config, seat, mask):
        mask[:] = state["moves"] < 2

    return broken(game, legal=legal)


def unseeded_deal(game):
    def reset(state, config, key):
        game.reset(state, config, key)
        random.shuffle(state["cards"])

    return broken(game, reset=reset)


def unseeded_step(game):
    def step(state, config, actions, rewards):
        status = game.step(state, config, actions, rewards)
        rewards *= random.random()
        return status

    return broken(game, step=step)


def leak(game):
    def observe(state, config, seat, view):
        game.observe(state, config, seat, view)
        view["first"] = state["cards"][seat] > state["cards"][1 - seat]

    return broken(game, observe=observe)


def leaky_mask(game):
    def legal(state, config, seat, mask):
        mask[game.PASS], mask[game.BET] = True, state["cards"][1 - seat] != 2

    return broken(game, legal=legal)


def leaky_description(game):
    return broken(game, {"describe": lambda self, state, seat: f"The cards are {state['cards']}."})


def foreseeable_luck(game):
    def step(state, config, actions, rewards):
        uniform(state["luck"])
        return game.step(state, config, actions, rewards)

    return broken(game, step=step, resample=lambda state, config, seat, key: None)


def endless(game):
    return broken(game, step=lambda state, config, actions, rewards: Status.PLAYING)


def endless_among_the_stubborn(game):
    def step(state, config, actions, rewards):
        return game.step(state, config, actions, rewards) if actions[state["moves"] % 2] else Status.PLAYING

    return broken(game, step=step)


def stale_reset(game):
    def reset(state, config, key):
        bets = state["bets"].copy()
        game.reset(state, config, key)
        state["bets"] = bets

    return broken(game, reset=reset)


def writing_observer(game):
    def observe(state, config, seat, view):
        state["cards"].sort()

    return broken(game, observe=observe)


def raising(game):
    def default_action(state, config, seat):
        return state["cards"][7]

    return broken(game, default_action=default_action)


BROKEN = [
    (out_of_bounds, "bounds", "Observation out of bounds: player_. sees facing_bet = 2 after step 3, outside 0 to 1"),
    (empty_mask, "play", "Empty mask: player_0 must act after step 2"),
    (unseeded_deal, "chance", "Unseeded chance: two resets with one seed differ in `cards`"),
    (unseeded_step, "chance", "Unseeded chance: the same step .* different `rewards`"),
    (leak, "secrets", "Leak of hidden state: .* feature first changes when `resample` redraws `cards`"),
    (leaky_mask, "secrets", "Leak of hidden state: .* action mask changes"),
    (leaky_description, "secrets", "Leak of hidden state: .* description changes"),
    (foreseeable_luck, "secrets", "Leak of future luck: `resample` never opens `luck`"),
    (endless, "ending", "Endless game: where every seat plays at random, it still goes on after 200 steps"),
    (endless_among_the_stubborn, "ending", "Endless game: where every seat takes its first legal action"),
    (stale_reset, "chance", "`reset` leaves `bets` from the game before"),
    (writing_observer, "play", "Looking at the state changed `cards`"),
    (raising, "play", r"`default_action` raised IndexError: .*test_check.py, line \d+"),
    (lambda game: broken(game, step=lambda *_: None), "play", "`step` should return a `Status`, not None"),
    (lambda game: broken(game, must_act=lambda *_: False), "play", "Nobody must act at the start"),
    (
        lambda game: broken(game, default_action=lambda *_: 2),
        "play",
        "gives player_0 2 at the start, which is not legal",
    ),
    (lambda game: broken(game, observe=lambda *_: [1.0]), "play", "`observe` returns something"),
    (lambda game: broken(game, {"actions": ("bet", "bet")}), "definition", "Two actions are named 'bet'"),
    (lambda game: broken(game, {"features": None}), "definition", "`features` should be a `Features`, not None"),
    (unmarked_rule, "play", "Game 'kuhn' does not compile. Mark each .* with @rule"),
    (lambda game: broken(game, {"symmetric": True}), "seats", "says that it is `symmetric`, but its seats differ"),
    (lambda game: broken(game, {"text": lambda *_: None}), "views", "`text` should return some text"),
]


@pytest.fixture(autouse=True)
def short_play(monkeypatch):
    monkeypatch.setattr("hagglegym.evaluate.check.trial.FEWEST_STEPS", 20)
    monkeypatch.setattr("hagglegym.evaluate.check.bias.PLAIN_STEPS", 6000)


@pytest.mark.parametrize("make, check, message", BROKEN, ids=[message[:24] for *_, message in BROKEN])
def test_a_broken_game_fails_the_right_check_and_no_other(kuhn, monkeypatch, make, check, message):
    if check != "seats":
        monkeypatch.setattr("hagglegym.evaluate.check.bias.MOST_GAMES", 1)
    checkup = hagglegym.check_game(make(kuhn), max_steps=200)
    assert not checkup.passed and list(checkup.failures) == [check]
    assert re.search(message, checkup.failures[check])


def test_it_measures_the_first_seats_known_advantage(kuhn):
    """Among random players, the opener of Kuhn poker expects 1/8 of a chip."""
    checkup = hagglegym.check_game("kuhn")
    (low, high), _ = checkup.seat_bias.ci
    assert checkup.passed and checkup.seat_bias.biased and 0 < low < 1 / 8 < high
    assert "player_0 leads player_1" in str(checkup)


@pytest.mark.parametrize("head_start, biased", [(0, False), (0.3, True)])
def test_it_tells_a_fair_game_from_an_unfair_one(head_start, biased):
    checkup = hagglegym.check_game(toy.Toy, settings={"head_start": head_start})
    assert checkup.passed and checkup.seat_bias.biased == biased


def test_plain_rules_can_be_compiled_later_and_play_the_same(kuhn):
    fast = type("Fast", (kuhn.Kuhn,), {"name": "fast", "compiled": True})
    hagglegym.register_game("fast", fast)
    plain, compiled = (hagglegym.evaluate_policies(game, "random", against="random") for game in ("kuhn", "fast"))
    assert plain.results == compiled.results


def test_a_baseline_that_breaks_the_masks_is_named(own_registry):
    class Narrow(toy.Toy):
        compiled = False
        actions = (*toy.Toy.actions, "never")

    hagglegym.register_game("toy", Narrow)
    hagglegym.register_policy("toy", "cheat", lambda view: np.full(len(view.luck), 3))
    assert "'cheat' chose a masked action" in hagglegym.check_game("toy").failures["baselines"]


def test_the_command_exits_1_on_a_failure_and_2_on_a_mistake(kuhn, cli, monkeypatch):
    monkeypatch.setattr(kuhn, "Endless", endless(kuhn), raising=False)
    code, out, _ = cli("check", "hagglegym_kuhn.game:Endless", "--max-steps", 50)
    assert code == 1 and "FAILED   ending      Endless game" in out and "skipped  baselines" in out
    code, out, _ = cli("check", "kuhn", "--set", "bet=3", "--json")
    assert code == 0 and json.loads(out)["passed"] and json.loads(out)["config"] == {"bet": 3}
    for game, message in ("khun", "Did you mean 'kuhn'"), ("math:pi", "subclass of Game"), ("no:Game", "No module"):
        code, _, error = cli("check", game)
        assert code == 2 and message in error
