"""What a swap is worth, in leaf points: the best line with it, less the best line without, less its price."""

import math

from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.needs import next_build, shortfall_after
from hagglegym.baselines.trading.search.tree import ROOT, best_line
from hagglegym.envs.games.trading.hands import shortfall
from hagglegym.envs.games.trading.pieces import NOTHING, RESOURCES
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.games.trading.terms import GET, GIVE, MIRROR
from hagglegym.envs.kit import rule

PARTNER_SHARE = 0.5  # of the partner's gain, that counts against a swap at a threat of 1
SWAP_BUDGET_SHARE = 0.2  # of the node budget, for each line that prices a swap


@rule
def lay_out_swap(mind: Mind, seat: int, terms: int) -> None:
    """Put the world at the tree's root, with only this seat's hand changed by these terms, or by `NOTHING`."""
    states = mind.desk["tree"]["states"]
    states[ROOT] = mind.desk["world"]
    player = states[ROOT]["seats"][seat]
    for resource in range(RESOURCES if terms != NOTHING else 0):
        change = GET[terms, resource] - min(GIVE[terms, resource], player["hand"][resource])
        player["hand"][resource] += change
        player["hand_size"] += change


@rule
def line_after(mind: Mind, seat: int, terms: int, budget_share: float) -> int:
    """The last node of this seat's best line after a swap, or after `NOTHING`, were it on turn with no card to play."""
    lay_out_swap(mind, seat, terms)
    state = mind.desk["tree"]["states"][ROOT]
    state["turn"] = seat
    state["phase"] = Phase.MAIN
    state["card_played"] = True
    return best_line(mind, seat, int(budget_share * mind.options["nodes"]))


@rule
def _value_after(mind: Mind, seat: int, terms: int) -> float:
    node = line_after(mind, seat, terms, SWAP_BUDGET_SHARE)
    return mind.desk["tree"]["values"][node]


@rule
def value_of_waiting(mind: Mind, seat: int) -> float:
    known = mind.desk["waiting"]
    if math.isnan(known[seat]):
        known[seat] = _value_after(mind, seat, NOTHING)
    return known[seat]


@rule
def gain_from(mind: Mind, seat: int, terms: int) -> float:
    return _value_after(mind, seat, terms) - value_of_waiting(mind, seat)


@rule
def margin_for(mind: Mind, partner: int) -> float:
    return mind.options["margin"] + mind.options["premium"] * mind.desk["prices"][partner]


@rule
def surplus_of(mind: Mind, partner: int, terms: int, gain: float) -> float:
    """What is left of our `gain` from these terms, after the margin and a share of the partner's gain."""
    share = PARTNER_SHARE * mind.desk["prices"][partner]
    theirs = max(gain_from(mind, partner, MIRROR[terms]), 0.0) if share else 0.0
    return gain - margin_for(mind, partner) - share * theirs


@rule
def gives_in(mind: Mind, terms: int) -> bool:
    """The soft partner's test for a counter or a steep ask: does its shortfall shrink?"""
    world = mind.desk["world"]
    hand = world["seats"][mind.seat]["hand"]
    goal = next_build(world, mind.seat)
    return not mind.options["refusals"] and shortfall_after(hand, terms, goal) < shortfall(hand, goal)
