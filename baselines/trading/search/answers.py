"""Answering an offer, and choosing among the answers to one's own."""

import math

from hagglegym.baselines.trading.search.counters import COUNTERS, KINDS, Counter
from hagglegym.baselines.trading.search.explanation import Decision, begin_explanation
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.needs import FINISHES_BUILD, eagerness, next_build, pays_with_needed_cards
from hagglegym.baselines.trading.search.pricing import gain_from, gives_in, margin_for, surplus_of, value_of_waiting
from hagglegym.envs.games.trading.actions import Move, Refusal, action_for
from hagglegym.envs.games.trading.bargaining import can_close, terms_asked, terms_with
from hagglegym.envs.games.trading.pieces import COST, NOTHING, RESOURCES
from hagglegym.envs.games.trading.state import Answer, public_points, seat_at
from hagglegym.envs.games.trading.terms import GET_COUNT, GIVE_COUNT, MIRROR, can_give
from hagglegym.envs.kit import Record, count_bits, rule

# The chance that a counter is taken, if the proposer seems to hold the cards.
COUNTER_CHANCE = 0.35
CHANCE_PER_SIGN = 0.2


@rule
def answer_offer(mind: Mind, notes: Record) -> int:
    world = mind.desk["world"]
    options = mind.options
    proposer = world["turn"]
    terms = terms_asked(world)
    waiting = value_of_waiting(mind, mind.seat)
    begin_explanation(notes, Decision.ANSWER, world["turns"], waiting)
    notes["partner"] = proposer
    notes["terms"] = terms
    notes["margin"] = margin_for(mind, proposer)
    notes["eagerness"] = eagerness(world, proposer, MIRROR[terms])

    gain = math.nan
    agrees = False
    best = waiting
    if can_give(world["seats"][mind.seat]["hand"], terms):
        gain = gain_from(mind, mind.seat, terms)
        notes["accepting"] = waiting + surplus_of(mind, proposer, terms, gain)
        best = max(notes["accepting"], waiting)
        agrees = notes["accepting"] >= waiting
        if GIVE_COUNT[terms] > GET_COUNT[terms]:
            two_for_one = GIVE_COUNT[terms] == 2 * GET_COUNT[terms]
            agrees = not options["stubborn"] and (agrees or (two_for_one and gives_in(mind, terms)))
    if options["asks"]:
        _find_counter(mind, notes)
        if notes["countering"] > best:
            return action_for(Move.TERMS, notes["counter_terms"])
    if agrees:
        return action_for(Move.ACCEPT, 0)
    if options["refusals"]:
        notes["reason"] = _refusal(mind, notes, gain).value
    return action_for(Move.DECLINE, notes["reason"])


@rule
def _find_counter(mind: Mind, notes: Record) -> None:
    """Note the best counter. Its surplus counts only as far as it may be taken, so a keen proposer is pushed harder."""
    world = mind.desk["world"]
    proposer = notes["partner"]
    hand = world["seats"][mind.seat]["hand"]
    goal = next_build(world, mind.seat)
    chance = COUNTER_CHANCE + CHANCE_PER_SIGN * count_bits(notes["eagerness"])
    best = -math.inf
    for kind in range(KINDS):
        for resource in range(RESOURCES):
            terms = COUNTERS[notes["terms"], kind, resource]
            if terms == NOTHING or not can_give(hand, terms):
                continue
            lacks = hand[resource] < max(COST[goal, resource], 1)
            if can_give(world["seats"][proposer]["hand"], MIRROR[terms]) and (lacks or kind != Counter.EXTRA_CARD):
                gain = gain_from(mind, mind.seat, terms)
                surplus = surplus_of(mind, proposer, terms, gain) if gain - notes["margin"] > best else best
                if surplus > best:
                    best = surplus
                    notes["counter_terms"] = terms
                    notes["counter_kind"] = kind
                    notes["countering"] = notes["waiting"] + chance * surplus


@rule
def _refusal(mind: Mind, notes: Record, gain: float) -> Refusal:
    """The first that is true. `gain` is NaN if the seat can't pay."""
    world = mind.desk["world"]
    proposer = notes["partner"]
    if public_points(world, proposer) > public_points(world, mind.seat):
        return Refusal.YOU_ARE_AHEAD
    if notes["eagerness"] & FINISHES_BUILD:
        return Refusal.FINISHES_YOUR_BUILD
    if notes["threats"][proposer]["space"] > 0:
        return Refusal.SAME_SITES
    needed = pays_with_needed_cards(world["seats"][mind.seat]["hand"], notes["terms"], next_build(world, mind.seat))
    if gain > 0 or (gain <= 0 and not needed):
        return Refusal.TOO_LITTLE
    return Refusal.NEED_THE_CARDS if needed else Refusal.NONE


@rule
def close_offer(mind: Mind, notes: Record) -> int:
    """Take the best answer that is good enough, or withdraw. The notes describe it, or else the best that was not."""
    world = mind.desk["world"]
    waiting = value_of_waiting(mind, mind.seat)
    begin_explanation(notes, Decision.CLOSE, world["turns"], waiting)
    action = action_for(Move.WITHDRAW, 0)
    best = (False, -math.inf)
    for place in range(1, mind.config["players"]):
        rival = seat_at(mind.config, mind.seat, place)
        if not can_close(world, rival):
            continue
        terms = terms_with(world, rival)
        surplus = surplus_of(mind, rival, terms, gain_from(mind, mind.seat, terms))
        agrees = surplus >= 0
        if world["seats"][rival]["answer"] == Answer.COUNTER:
            agrees = not mind.options["stubborn"] and (agrees or gives_in(mind, terms))
        if (agrees, surplus) > best:
            best = (agrees, surplus)
            action = action_for(Move.CLOSE, place) if agrees else action
            notes["partner"] = rival
            notes["terms"] = terms
            notes["accepting"] = waiting + surplus
            notes["margin"] = margin_for(mind, rival)
    return action
