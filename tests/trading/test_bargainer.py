"""How the search seats deal: set positions, and the same things in ordinary games."""

import json

import numpy as np
import pytest

import hagglegym
from hagglegym.baselines.trading.search.explanation import explain
from hagglegym.envs.games.trading.actions import MOVE_OF, Move, Reason, Refusal
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.state import Phase
from tests.trading.consult import advised_steps, consult, explanation, play_turn, taught_by
from tests.trading.stage import Stage

pytestmark = pytest.mark.rules

COUNTERS = {"more_of_the_same", "extra_card", "other_resource", "pay_less"}
SIGNS = {"finishes_build", "many_cards", "requested"}


def apart():
    """A settlement and a road each. Seats 0 and 1 are at opposite ends of the island."""
    stage = Stage.in_play()
    for seat, road in enumerate([(12, 11), (44, 50), (28, 29), (25, 24)]):
        stage.settle(seat, road[0]).pave(seat, *road)
    return stage


def offered(stage, terms):
    """Seat 0 puts these terms to seat 1."""
    return stage.then(f"terms_{terms}", "ask_rival1", "reason_none")


def threat(why, seat):
    return next(rating for rating in why["threats"] if rating["seat"] == seat)


def last_card_for_a_city(proposer_leads):
    stage = apart().settle(0 if proposer_leads else 1, 0, 4, 8, city=True)
    return offered(
        stage.give(0, wheat=2, ore=2, brick=1).pave(1, 50, 53).give(1, wood=1, sheep=1, wheat=1, ore=1), "brick_for_ore"
    )


def test_one_deal_is_denied_to_the_leader_and_granted_to_a_seat_far_behind():
    denied, why = consult(last_card_for_a_city(proposer_leads=True), "bargainer", 1)
    assert denied == "decline_you_are_ahead" and why["values"]["accepting"] < why["values"]["waiting"]
    assert why["margin"] == pytest.approx(2 + 30 * 0.9) and why["eagerness"] == ["finishes_build"]
    granted, why = consult(last_card_for_a_city(proposer_leads=False), "bargainer", 1)
    assert granted == "accept" and threat(why, 0)["race"] == 0 and why["eagerness"] == ["finishes_build"]


@pytest.mark.parametrize("policy", ["searcher", "stubborn", "bargainer:threat=false"])
def test_without_threat_pricing_the_leader_gets_that_deal(policy):
    assert consult(last_card_for_a_city(proposer_leads=True), policy, 1)[0] == "accept"


def test_part_of_the_partners_gain_counts_against_a_swap():
    stage = last_card_for_a_city(proposer_leads=True)
    priced, plain = (consult(stage, policy, 1)[1] for policy in ("bargainer", "searcher"))
    assert priced["values"]["accepting"] + priced["margin"] < plain["values"]["accepting"] + plain["margin"] - 10


def test_no_trade_neither_offers_nor_accepts():
    assert consult(last_card_for_a_city(proposer_leads=False), "no_trade", 1) == ("decline_none", None)
    assert play_turn(one_ore_short().give(1, ore=1), "no_trade")[-1] == "end_turn"


@pytest.mark.parametrize(
    ("arrange", "parts"),
    [
        (lambda stage: stage, (0, 0, 0)),
        (lambda stage: stage.settle(0, 0, city=True), (2 / 4, 0, 0)),
        (lambda stage: stage.settle(0, 0, 4, 8, city=True).settle(1, 40, 49, 46, city=True), (2 / 4, 0, 0)),
        (lambda stage: stage.pave(0, 12, 20, 21, 30, 33), (2 / 4, 2 / 3, 0)),
        (lambda stage: stage.pave(0, 11, 5, 4, 6).pave(1, 50, 53, 52, 46), (0, 0, 1 / 2)),
        (lambda stage: stage.pave(0, 11, 5, 4, 6).pave(1, 50, 53), (0, 0, 0)),
    ],
    ids=["nothing", "lead", "nearness", "space", "a fight for the road", "no fight"],
)
def test_the_parts_of_a_threat(arrange, parts):
    why = consult(offered(arrange(apart()).give(0, wood=1), "wood_for_ore"), "bargainer", 1)[1]
    rating = threat(why, 0)
    assert (rating["race"], rating["space"], rating["awards"]) == pytest.approx(parts)
    assert (rating["total"] > 0) == any(parts)


def one_ore_short():
    return apart().give(0, wheat=2, ore=2, wood=1)


def test_no_proposal_goes_to_a_grave_threat():
    stage = one_ore_short().settle(1, 0, 16, 37, 40, city=True).give(1, ore=1)
    assert consult(stage, "bargainer")[0] == "end_turn"
    assert consult(stage, "bargainer:threat=false")[1]["recipients"] == [1]
    why = consult(stage.give(2, ore=1).give(3, ore=1), "bargainer")[1]
    assert threat(why, 1)["total"] > 0.75 and why["recipients"] == [2, 3]


def test_an_offer_goes_to_all_safe_seats_if_several_are_worth_asking():
    def offer(policy, *holders):
        stage = one_ore_short()
        for seat in holders:
            stage.give(seat, ore=1)
        return play_turn(stage, policy)

    assert offer("bargainer", 1, 3) == ["terms_wood_for_ore", "ask_rival1+rival2+rival3", "reason_city"]
    assert offer("bargainer", 3) == ["terms_wood_for_ore", "ask_rival3", "reason_city"]
    for policy in "searcher", "bargainer:proposals=false":
        assert offer(policy, 1, 3) == ["terms_wood_for_ore", "ask_rival3", "reason_none"]  # seat 3 has no wood hex


def wanting(**hand):
    return apart().give(0, **hand).give(1, brick=1, ore=1, wheat=1)


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        (lambda: wanting(wood=1, sheep=1), "road"),
        (lambda: wanting(wood=1, brick=1, sheep=2).pave(0, 11, 14), "settlement"),
        (lambda: wanting(wheat=2, ore=2, wood=1), "city"),
        (lambda: wanting(sheep=2, wheat=1).settle(0, 0, 4, 8, 17), "card"),
        (lambda: wanting(wood=3).pave(0, 11, 14).give(0, brick=1), "spare"),
        (
            lambda: wanting(wood=1, brick=1, sheep=2).pave(0, 12, 20, 21).settle(2, 40, city=True).pave(2, 28, 19, 18),
            "block",
        ),
    ],
)
def test_each_reason_for_a_proposal(stage, reason):
    assert play_turn(stage(), "bargainer:asks=false")[-1] == f"reason_{reason}"


def test_only_a_seat_that_asks_proposes_one_card_for_two():
    stage = apart().give(0, wheat=2, ore=1, sheep=1).give(1, ore=2)
    assert consult(stage, "bargainer")[0] == "terms_sheep_for_ore+ore"
    assert not consult(stage, "bargainer:asks=false")[0].endswith("ore+ore")


def test_a_refused_offer_leads_to_a_request_and_is_not_repeated():
    stage = one_ore_short().give(1, ore=1)
    tables, moves = taught_by(stage.game, "searcher"), []
    tables.records[:] = stage.tables.records
    while tables.states["turn"][0] == 0:
        advice = tables.advice()
        moves.append(stage.game.actions[advice[0]])
        tables.step(advice)
    assert moves.count("terms_wood_for_ore") == 1 and moves[-2:] == ["request_ore", "end_turn"]


@pytest.mark.parametrize(
    ("theirs", "ours", "terms", "counter", "kind"),
    [
        ({"ore": 2}, {"wheat": 2, "ore": 1, "wood": 1}, "ore_for_wood", "wood_for_ore+ore", "more_of_the_same"),
        ({"ore": 1, "wheat": 1}, {"ore": 1, "sheep": 2}, "ore_for_sheep", "sheep_for_wheat+ore", "extra_card"),
        (
            {"brick": 1, "ore": 1},
            {"wheat": 2, "ore": 2, "wood": 3},
            "brick_for_wood+wood+wood",
            "wood+wood+wood_for_ore",
            "other_resource",
        ),
        ({"ore": 1}, {"wheat": 2, "ore": 2, "wood": 1}, "ore_for_wood+wheat", "wood_for_ore", "pay_less"),
    ],
)
def test_each_kind_of_counter(theirs, ours, terms, counter, kind):
    stage = offered(apart().give(0, **theirs).give(1, **ours), terms)
    action, why = consult(stage, "bargainer", 1)
    assert action == f"terms_{counter}" and why["counter"] == {"kind": kind, "terms": counter}
    assert why["values"]["countering"] > max(why["values"]["waiting"], why["values"]["accepting"])
    assert not consult(stage, "bargainer:asks=false", 1)[0].startswith("terms")


@pytest.mark.parametrize(
    ("show", "sign"),
    [
        (lambda stage: stage.give(0, brick=1), "finishes_build"),
        (lambda stage: stage.give(0, ore=6), "many_cards"),
        (lambda stage: stage.then("request_wood"), "requested"),
    ],
)
def test_each_sign_of_eagerness_makes_a_counter_worth_more(show, sign):
    def answer(arrange):
        stage = arrange(apart().give(0, ore=2).give(1, wheat=2, ore=1, wood=1))
        why = consult(offered(stage, "ore_for_wood"), "bargainer", 1)[1]
        return why["eagerness"], why["values"]["countering"]

    (no_signs, cool), (signs, keen) = answer(lambda stage: stage), answer(show)
    assert (no_signs, signs) == ([], [sign]) and keen > cool


def test_a_hidden_card_is_no_sign_of_eagerness():
    stage = apart().give(0, ore=1).give(0, secretly=True, brick=1).give(1, wood=1)
    assert consult(offered(stage, "ore_for_wood"), "bargainer", 1)[1]["eagerness"] == []


@pytest.mark.parametrize("first", range(5))
def test_a_refusal_names_the_first_reason_that_is_true(first):
    ahead, finishes, same_sites, gains_a_little = (first <= place for place in range(4))
    stage = apart().give(0, ore=1, wheat=int(gains_a_little), brick=int(finishes)).give(1, wood=1)
    if ahead:
        stage.settle(0, 0)
    if same_sites:
        stage.pave(0, 20, 21, 30, 33)
    if gains_a_little:  # the wood is for its road, but the ore buys a card
        stage.give(1, sheep=1, wheat=1)
    else:
        stage.give(1, brick=1).pave(1, 50, 51).give(1, sheep=1, wheat=1)
    action, why = consult(offered(stage, "ore_for_wood"), "bargainer:asks=false,margin=100", 1)
    reasons = ["you_are_ahead", "finishes_your_build", "same_sites", "too_little", "need_the_cards"]
    assert (action, why["reason"]) == (f"decline_{reasons[first]}", reasons[first])
    assert consult(stage, "bargainer:asks=false,margin=100,refusals=false", 1)[0] == "decline_none"


SOFTNESS = [("searcher", True), ("bargainer:asks=false,refusals=false", True), ("bargainer:asks=false", False)]


@pytest.mark.parametrize(("policy", "soft"), SOFTNESS)
def test_a_soft_seat_takes_any_steep_ask_or_counter_that_shrinks_its_shortfall(policy, soft):
    policy += ",margin=500" if ":" in policy else ":margin=500"
    asked = offered(apart().give(0, ore=1).give(1, wheat=2, ore=2, sheep=2), "ore_for_sheep+sheep")
    assert (consult(asked, policy, 1)[0] == "accept") == soft
    countered = offered(apart().give(0, wheat=2, ore=2, sheep=2).give(1, ore=1), "sheep_for_ore")
    assert (consult(countered.then("terms_ore_for_sheep+sheep"), policy)[0] == "close_rival1") == soft


def test_stubborn_turns_down_even_the_best_steep_ask_and_counter():
    asked = offered(apart().give(0, ore=1).give(1, wheat=2, ore=2, sheep=2), "ore_for_sheep+sheep")
    action, why = consult(asked, "stubborn", 1)
    assert action == "decline_none" and why["values"]["accepting"] > why["values"]["waiting"]
    for answer, move in ("terms_ore_for_sheep+sheep", "withdraw"), ("accept", "close_rival1"):
        stage = offered(apart().give(0, wheat=2, ore=2, sheep=2).give(1, ore=1), "sheep_for_ore")
        assert consult(stage.then(answer), "stubborn")[0] == move


def test_it_closes_with_the_lesser_threat():
    stage = one_ore_short().settle(1, 40, city=True).give(1, ore=1).give(3, ore=1)
    stage.then("terms_wood_for_ore", "ask_rival1+rival3", "reason_none").play("accept", "accept")
    assert [consult(stage, policy)[0] for policy in ("bargainer", "searcher")] == ["close_rival3", "close_rival1"]


def test_a_teacher_sees_through_an_offer_that_it_did_not_plan():
    assert play_turn(one_ore_short().then("terms_wood_for_brick"), "bargainer")[0] == "ask_rival1+rival2+rival3"


def test_other_seats_explain_nothing():
    assert explain({"nothing": 0}) is None


@pytest.fixture(scope="module")
def ordinary():
    """The explanation of every offer and answer in some games between four bargainers, each with its move."""
    tables, found = taught_by(Trading(), "bargainer", count=16), []
    for advice in advised_steps(tables):
        talks = (MOVE_OF[advice] == Move.TERMS) | (tables.states["phase"] == Phase.ANSWER)[:, None]
        for row, seat in np.argwhere(talks & (tables.seats["choices"] > 1)):
            found.append(explanation(tables, row, seat))
            assert found[-1]["action"] == tables.game.actions[advice[row, seat]]
    assert not tables.seats["illegal_moves"].any()
    return found


def test_every_mechanism_occurs_in_ordinary_games(ordinary):
    offers, answers = ([why for why in ordinary if why["decision"] == kind] for kind in ("offer", "answer"))
    assert {why["reason"] or "none" for why in offers} == {reason.name.lower() for reason in Reason}
    assert {why["reason"] or "none" for why in answers} == {refusal.name.lower() for refusal in Refusal}
    assert {why["counter"]["kind"] for why in answers if why["action"].startswith("terms")} == COUNTERS
    assert {sign for why in answers for sign in why["eagerness"]} == SIGNS
    assert {len(why["recipients"]) for why in offers} == {1, 2, 3}
    finishing = [why for why in answers if "finishes_build" in why["eagerness"]]
    assert {"accept", "decline_you_are_ahead"} <= {why["action"] for why in finishing}
    grave = [(rating["seat"], why) for why in offers for rating in why["threats"] if rating["total"] > 0.75]
    assert grave and not any(seat in why["recipients"] for seat, why in grave)


def test_every_answer_is_the_best_of_its_explained_values(ordinary):
    for why in ordinary:
        json.dumps(why, allow_nan=False)
        assert len(why["threats"]) == 3 and all(0 <= rating["total"] <= 1 for rating in why["threats"])
        assert why["margin"] == pytest.approx(2 + 30 * threat(why, why["partner"])["total"])
        if why["decision"] == "answer":
            chosen = {"accept": "accepting", "terms": "countering", "decline": "waiting"}[why["action"].split("_")[0]]
            assert why["values"][chosen] == max(value for value in why["values"].values() if value is not None)


def test_a_watched_game_hands_over_its_explanations():
    explanations = hagglegym.watch("trading", against="bargainer", settings={"turns": 40}).explanations
    assert {why["decision"] for why in explanations} == {"offer", "answer", "close"}
    assert json.loads(json.dumps(explanations, allow_nan=False)) == explanations
    for why in explanations:
        assert {threat["seat"] for threat in why["threats"]} == set(range(4)) - {why["seat"]}
