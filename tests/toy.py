"""A deliberately unfair game with a known mean, for testing the harness and the contract.

Two seats take turns, once each. Betting on a fair coin pays +1 or -1, and `bonus` pays 0.5 more than a bet.
Seat 0 also collects a head start, and both share the deal's luck, which has a mean of 0.
"""

import numpy as np

from hagglegym.baselines.kit import Script
from hagglegym.envs.kit import (
    STREAM,
    Feature,
    Features,
    Game,
    Rules,
    Settings,
    Status,
    below,
    clear,
    layout,
    open_stream,
    pack,
    rule,
    setting,
    uniform,
)

HEADS, TAILS, BONUS = range(3)


class ToySettings(Settings):
    head_start: float = setting(2.0, "paid to seat 0")
    forced: bool = setting(False, "leave nobody a choice")


@rule
def reset(state, config, key):
    clear(state)
    open_stream(state["luck"], key, 0)
    state["shared"] = -3.0 * np.log(1.0 - uniform(state["luck"])) - 3.0  # skewed, to test the intervals


@rule
def must_act(state, config, seat):
    return seat == state["turn"]


@rule
def legal(state, config, seat, mask):
    mask[HEADS] = True
    mask[TAILS] = mask[BONUS] = not config["forced"]


@rule
def default_action(state, config, seat):
    return HEADS


@rule
def step(state, config, actions, rewards):
    seat = state["turn"]
    won = below(state["luck"], 2) == actions[seat] % 2
    rewards[seat] += (1.0 if won else -1.0) + 0.5 * (actions[seat] == BONUS)
    if seat == 0:
        rewards[0] += config["head_start"] + state["shared"]
        rewards[1] += state["shared"]  # earned before seat 1 has had any choice
    state["turn"] += 1
    return Status.FINISHED if state["turn"] == 2 else Status.PLAYING


@rule
def observe(state, config, seat, observation):
    observation["turn"] = state["turn"]


@rule
def resample(state, config, seat, key):
    open_stream(state["luck"], key, 0)


class Toy(Game):
    name = "toy"
    defaults = ToySettings()
    rules = Rules(reset, must_act, legal, default_action, step, observe, resample)
    players = 2
    state = layout(turn=np.int64, shared=np.float64, luck=STREAM)
    features = Features(Feature("turn", "moves made", high=2))
    actions = ("heads", "tails", "bonus")

    def __init__(self, **settings):
        super().__init__(**settings)
        self.config = self.settings.record()

    def text(self, state):
        return f"turn {state['turn']}"


@rule
def _gamble(state, config, seat, options, memory):
    for _ in range(options["stream"]):
        uniform(seat["luck"])
    return BONUS if uniform(seat["luck"]) < options["bonus_chance"] else below(seat["luck"], 2)


def gambler(stream, bonus_chance=0.0):
    """Equal policies that differ in `stream` draw independently."""
    return Script(f"gambler{stream}", _gamble, pack(stream=2 * stream, bonus_chance=bonus_chance))
