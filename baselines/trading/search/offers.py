"""Making an offer: its terms, whom to ask, and the reason."""

import math

import numpy as np

from hagglegym.baselines.trading.search.explanation import Decision, begin_explanation
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.needs import eagerness, pays_with_needed_cards, shortfall_after
from hagglegym.baselines.trading.search.pricing import (
    SWAP_BUDGET_SHARE,
    gain_from,
    line_after,
    margin_for,
    surplus_of,
    value_of_waiting,
)
from hagglegym.baselines.trading.search.reach import next_site
from hagglegym.envs.games.trading.actions import Move, Reason, action_for
from hagglegym.envs.games.trading.geometry import has, only, take_lowest
from hagglegym.envs.games.trading.hands import shortfall
from hagglegym.envs.games.trading.pieces import NOBODY, NOTHING, RESOURCES
from hagglegym.envs.games.trading.terms import GET_COUNT, GIVE, GIVE_COUNT, GIVE_TALLY, MIRROR, can_give, tally
from hagglegym.envs.kit import Array, Record, count_bits, rule

OFFERED_TERMS: Array = np.flatnonzero(GIVE_COUNT + GET_COUNT <= 3)  # one card for one, two for one, and one for two
MAX_SHORTFALL = 2  # a build that lacks more is not worth an offer yet
SAFE_THREAT = 0.75

# The fixed model of who agrees, among those that seem to hold the cards.
EVEN_CHANCE = 0.3
CHANCE_PER_EXTRA_CARD = 0.15
CHANCE_IF_UNPRODUCED = 0.15  # it is offered a resource that it has no hex of
CHANCE_PER_SIGN = 0.15  # of eagerness

BUILD_REASONS = np.array([Reason.ROAD, Reason.SETTLEMENT, Reason.CITY, Reason.CARD])


@rule
def plan_offer(mind: Mind, goal: int, memory: Record) -> bool:
    """Say whether some offer is worth making for a card that `goal` lacks. If so, the explanation holds it."""
    hand = mind.desk["world"]["seats"][mind.seat]["hand"]
    held = tally(hand)
    lacking = shortfall(hand, goal)
    best_terms = NOTHING
    best_seats = 0
    best_worth = 0.0
    best_gain = 0.0
    for index in range(len(OFFERED_TERMS) if 0 < lacking <= MAX_SHORTFALL else 0):
        terms = OFFERED_TERMS[index]
        if GIVE_TALLY[terms] & ~held or (GET_COUNT[terms] > 1 and not mind.options["asks"]):
            continue
        if pays_with_needed_cards(hand, terms, goal) or lacking - shortfall_after(hand, terms, goal) < GET_COUNT[terms]:
            continue
        holders = _holders(mind, terms, _safe_seats(mind) & ~memory["asked"][index])
        if holders:
            if math.isnan(memory["gains"][index]):
                memory["gains"][index] = gain_from(mind, mind.seat, terms)
            gain = memory["gains"][index]
            seats, worth = _worth_asking(mind, terms, gain, holders, best_worth)
            if worth > best_worth:
                best_terms = terms
                best_seats = seats
                best_worth = worth
                best_gain = gain
                best_index = index
    if best_terms == NOTHING:
        return False
    recipients = _safe_seats(mind) if count_bits(best_seats) > 1 else best_seats
    memory["asked"][best_index] |= recipients
    notes = memory["explanation"]
    _explain_offer(mind, best_terms, best_gain, best_seats, notes)
    notes["recipients"] = recipients
    if mind.options["proposals"]:
        notes["reason"] = _reason(mind, best_terms, goal, memory["threats"])
    return True


@rule
def _safe_seats(mind: Mind) -> int:
    seats = 0
    for rival in range(mind.config["players"]):
        if rival != mind.seat and mind.desk["prices"][rival] <= SAFE_THREAT:
            seats |= only(rival)
    return seats


@rule
def _holders(mind: Mind, terms: int, seats: int) -> int:
    """Those of these seats whose sampled hands could pay."""
    holders = 0
    while seats:
        rival, seats = take_lowest(seats)
        holders |= int(can_give(mind.desk["world"]["seats"][rival]["hand"], MIRROR[terms])) << rival
    return holders


@rule
def _chance_of_yes(mind: Mind, rival: int, terms: int) -> float:
    world = mind.desk["world"]
    chance = EVEN_CHANCE + CHANCE_PER_EXTRA_CARD * (GIVE_COUNT[terms] - GET_COUNT[terms])
    unproduced = False
    for resource in range(RESOURCES):
        unproduced |= GIVE[terms, resource] > 0 and world["seats"][rival]["pips"][resource] == 0
    signs = count_bits(eagerness(world, rival, MIRROR[terms]))
    return min(chance + CHANCE_IF_UNPRODUCED * unproduced + CHANCE_PER_SIGN * signs, 1.0)


@rule
def _worth_asking(mind: Mind, terms: int, gain: float, holders: int, to_beat: float) -> tuple[int, float]:
    """The seats worth asking, or with `proposals` off the best one, and the surplus to expect from asking."""
    seats = 0
    expected = 0.0
    all_refuse = 1.0
    while holders and gain - mind.options["margin"] > to_beat:
        rival, holders = take_lowest(holders)
        surplus = surplus_of(mind, rival, terms, gain) if gain > margin_for(mind, rival) else 0.0
        if surplus > 0:
            chance = _chance_of_yes(mind, rival, terms)
            if mind.options["proposals"]:
                seats |= only(rival)
                expected += all_refuse * chance * surplus
                all_refuse *= 1 - chance
            elif chance * surplus > expected:
                seats = only(rival)
                expected = chance * surplus
    return seats, expected


@rule
def _explain_offer(mind: Mind, terms: int, gain: float, seats: int, notes: Record) -> None:
    """The figures are those for the best partner among these seats."""
    world = mind.desk["world"]
    waiting = value_of_waiting(mind, mind.seat)
    begin_explanation(notes, Decision.OFFER, world["turns"], waiting)
    notes["terms"] = terms
    notes["action"] = action_for(Move.TERMS, terms)
    while seats:
        rival, seats = take_lowest(seats)
        value = waiting + surplus_of(mind, rival, terms, gain)
        if notes["partner"] == NOBODY or value > notes["accepting"]:
            notes["partner"] = rival
            notes["accepting"] = value
            notes["margin"] = margin_for(mind, rival)
            notes["eagerness"] = eagerness(world, rival, MIRROR[terms])


@rule
def _reason(mind: Mind, terms: int, goal: int, threats: Array) -> int:
    hand = mind.desk["world"]["seats"][mind.seat]["hand"]
    if _blocks_top_threat(mind, terms, threats):
        return Reason.BLOCK.value
    if shortfall_after(hand, terms, goal) == 0:
        return BUILD_REASONS[goal]
    for resource in range(RESOURCES):
        if GIVE[terms, resource] and hand[resource] == GIVE[terms, resource]:
            return Reason.NONE.value  # the last card of a kind is no spare
    return Reason.SPARE.value


@rule
def _blocks_top_threat(mind: Mind, terms: int, threats: Array) -> bool:
    """Whether the best line with the swap closes the top threat's next site, and the best line without does not."""
    top = NOBODY
    for rival in range(mind.config["players"]):
        if rival != mind.seat and (top == NOBODY or threats[rival]["total"] > threats[top]["total"]):
            top = rival
    site = next_site(mind.desk["world"], top)
    states = mind.desk["tree"]["states"]
    if site == NOTHING or has(states[line_after(mind, mind.seat, terms, SWAP_BUDGET_SHARE)]["open_sites"], site):
        return False
    return has(states[line_after(mind, mind.seat, NOTHING, SWAP_BUDGET_SHARE)]["open_sites"], site)
