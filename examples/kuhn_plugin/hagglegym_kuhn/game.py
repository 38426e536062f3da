"""Kuhn poker. Each player antes 1 and is dealt one of three cards, and there is one round of betting."""

import numpy as np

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
    rule,
    setting,
    shuffle,
)

CARDS = ("jack", "queen", "king")
PASS, BET = range(2)  # facing a bet, these fold and call


@rule
def reset(state, config, key):
    clear(state)
    open_stream(state["luck"], key, 0)
    state["cards"][:] = np.arange(len(CARDS))
    shuffle(state["luck"], state["cards"])


@rule
def must_act(state, config, seat):
    return seat == state["moves"] % 2


@rule
def legal(state, config, seat, mask):
    mask[PASS] = mask[BET] = True


@rule
def default_action(state, config, seat):
    return PASS


@rule
def step(state, config, actions, rewards):
    seat, bets = state["moves"] % 2, state["bets"]
    bets[seat] = actions[seat] == BET
    state["moves"] += 1
    if state["moves"] == 1 or bets[seat] > bets[1 - seat]:
        return Status.PLAYING
    folded = bets[seat] < bets[1 - seat]
    loser = seat if folded or state["cards"][seat] < state["cards"][1 - seat] else 1 - seat
    stake = 1 + config["bet"] * bets[loser]
    rewards[loser], rewards[1 - loser] = -stake, stake
    return Status.FINISHED


@rule
def observe(state, config, seat, observation):
    observation["card"][state["cards"][seat]] = 1
    observation["first"] = seat == 0
    observation["facing_bet"] = state["bets"][1 - seat]


@rule
def resample(state, config, seat, key):
    """Hidden from a player: which of the other two cards its rival holds."""
    open_stream(state["luck"], key, 0)
    if below(state["luck"], 2):
        state["cards"][1 - seat], state["cards"][2] = state["cards"][2], state["cards"][1 - seat]


class KuhnSettings(Settings):
    bet: int = setting(1, "chips in a bet", 1, 100)


class Kuhn(Game):
    name = "kuhn"
    metric = "chips"
    defaults = KuhnSettings()
    rules = Rules(reset, must_act, legal, default_action, step, observe, resample)
    players = 2
    actions = ("pass", "bet")
    state = layout(cards=(np.int64, len(CARDS)), bets=(np.int64, 2), moves=np.int64, luck=STREAM)
    features = Features(
        Feature("card", "one of: jack, queen, king", shape=(len(CARDS),)),
        Feature("first", "1 for the player who opens"),
        Feature("facing_bet", "1 once the other has bet"),
    )

    def describe(self, state, seat):
        news = "has bet: bet calls, and pass folds" if state["bets"][1 - seat] else "has put in only the ante"
        card = CARDS[state["cards"][seat]]
        return f"Poker with a jack, a queen and a king. You hold the {card}. The other player {news}."
