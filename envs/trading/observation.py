"""What a seat sees. Wherever seats are listed, the observer comes first and the others follow in order of play."""

from hagglegym.envs.compiled import count_bits, rule
from hagglegym.envs.features import Feature, Features
from hagglegym.envs.records import Record
from hagglegym.envs.trading.actions import Reason, Refusal
from hagglegym.envs.trading.bargaining import terms_with
from hagglegym.envs.trading.geometry import EDGES, HEXES, PORTS, VERTICES, has, take_lowest
from hagglegym.envs.trading.pieces import (
    BANK_RATE,
    CARDS,
    DECK,
    DESERT,
    MAX_CITIES,
    MAX_PLAYERS,
    MAX_ROADS,
    MAX_SETTLEMENTS,
    NOBODY,
    NOTHING,
    PILE,
    PIPS,
    RESOURCES,
)
from hagglegym.envs.trading.state import Answer, Phase, place_of, points, public_points, seat_at
from hagglegym.envs.trading.terms import GET, GIVE, MOST_CARDS

CARD_UNIT, COUNT_UNIT = 4, 10
HEX_PIPS, VERTEX_PIPS = 5, 15
DECK_SIZE = int(DECK.sum())
SETTLED, CITY_BUILT = 0.5, 1.0
MOST_HELD, HIGH = PILE / CARD_UNIT, 20.0


def _one_of(kinds: type[Phase | Reason | Refusal | Answer], first: int = 0) -> str:
    return "one of: " + ", ".join(kind.name.lower() for kind in kinds if kind >= first)


_EACH_RESOURCE, _EACH_CARD, _EACH_SEAT = (RESOURCES,), (CARDS,), (MAX_PLAYERS,)

FEATURES = Features(
    Feature("phase", _one_of(Phase), shape=(len(Phase),)),
    Feature("turns", "share of the turn limit that has passed"),
    Feature("rolled", "1 once this turn's dice are thrown"),
    Feature("card_played", "1 once this turn's development card is played"),
    Feature("pending", "free roads or cards still to take / 2"),
    Feature("offers_left", "share of this turn's offers"),
    Feature("points", "the observer's, hidden ones included, as a share of those that win", high=HIGH),
    Feature("hand", "the observer's wood, brick, sheep, wheat and ore / 4", high=MOST_HELD, shape=_EACH_RESOURCE),
    Feature(
        "cards",
        "its knights, victory points, road building, years of plenty and monopolies / 4",
        high=MOST_HELD,
        shape=_EACH_CARD,
    ),
    Feature("fresh", "those of them bought this turn / 4", high=MOST_HELD, shape=_EACH_CARD),
    Feature("bank", "share of each pile", shape=_EACH_RESOURCE),
    Feature("deck", "share of the development cards that is unsold"),
    Feature("played", "share of each kind that has been played", shape=_EACH_CARD),
    Feature("offer_gives", "this turn's latest offer: the proposer's cards / 3", shape=_EACH_RESOURCE),
    Feature("offer_gets", "the cards that it wants / 3", shape=_EACH_RESOURCE),
    Feature("reason", f"if it gave one, {_one_of(Reason, 1)}", shape=(len(Reason) - 1,)),
    Feature(
        "seats",
        "the observer, then its rivals in order of play; zeros for an empty chair",
        shape=_EACH_SEAT,
        parts=(
            Feature("present", "1 where somebody sits"),
            Feature("on_turn", "1 if the turn is this seat's"),
            Feature("points", "public ones, as a share of those that win", high=HIGH),
            Feature("hand_size", "cards / 10", high=HIGH),
            Feature("known", "its minimum known hand / 4", high=MOST_HELD, shape=_EACH_RESOURCE),
            Feature("owes", "cards still to discard / 10", high=HIGH),
            Feature("cards", "development cards in hand / 4", high=HIGH),
            Feature("knights", "played / 4", high=MOST_HELD),
            Feature("road_length", "/ 15"),
            Feature("longest_road", "1 if it holds the award"),
            Feature("largest_army", "1 if it holds the award"),
            Feature("roads", "share of its pieces on the board"),
            Feature("settlements", "the same"),
            Feature("cities", "the same"),
            Feature("production", "cards in 36 rolls, robber aside / 10", high=HIGH, shape=_EACH_RESOURCE),
            Feature("discount", "at the bank: 0.5 for 3 to 1, and 1 for 2 to 1", shape=_EACH_RESOURCE),
            Feature("request", "1 for the resource that it requests", shape=_EACH_RESOURCE),
            Feature("asked", "1 if the offer was put to it"),
            Feature("answer", f"if it gave one, {_one_of(Answer, 1)}", shape=(len(Answer) - 1,)),
            Feature("refusal", f"if it gave one, {_one_of(Refusal, 1)}", shape=(len(Refusal) - 1,)),
            Feature("deal", "cards that it would gain by its answer / 3", low=-1, shape=_EACH_RESOURCE),
            Feature("partner", "1 if the offer was closed with it"),
        ),
    ),
    Feature(
        "hexes",
        "the land",
        shape=(HEXES,),
        parts=(
            Feature("pips", "throws in 36 that yield each resource / 5", shape=_EACH_RESOURCE),
            Feature("robber", "1 where it stands"),
        ),
    ),
    Feature(
        "vertices",
        "the corners",
        shape=(VERTICES,),
        parts=(
            Feature("building", "of each seat: 0.5 for a settlement, and 1 for a city", shape=_EACH_SEAT),
            Feature("open", "its hexes' pips / 15, while the distance rule allows a settlement"),
        ),
    ),
    Feature("roads", "1 for the seat with a road on each edge", shape=(EDGES, MAX_PLAYERS)),
    Feature("ports", "1 for each port's kind: a resource, or any", shape=(PORTS, RESOURCES + 1)),
)


@rule
def observe(state: Record, config: Record, seat: int, view: Record) -> None:
    player, offer = state["seats"][seat], state["offer"]
    view["phase"][state["phase"]] = 1.0
    view["turns"] = state["turns"] / config["turns"]
    view["rolled"] = state["roll"] > 0
    view["card_played"] = state["card_played"]
    view["pending"] = state["pending"] / 2
    view["offers_left"] = (config["offers"] - state["offers_made"]) / max(config["offers"], 1)
    view["points"] = points(state, seat) / config["points"]
    view["deck"] = state["deck_size"] / DECK_SIZE
    for card in range(CARDS):
        view["cards"][card] = player["cards"][card] / CARD_UNIT
        view["fresh"][card] = state["fresh"][card] / CARD_UNIT if state["turn"] == seat else 0.0
        view["played"][card] = state["played"][card] / DECK[card]
    for resource in range(RESOURCES):
        view["hand"][resource] = player["hand"][resource] / CARD_UNIT
        view["bank"][resource] = state["bank"][resource] / PILE
        if offer["terms"] != NOTHING:
            view["offer_gives"][resource] = GIVE[offer["terms"], resource] / MOST_CARDS
            view["offer_gets"][resource] = GET[offer["terms"], resource] / MOST_CARDS
    if offer["reason"] != Reason.NONE:
        view["reason"][offer["reason"] - 1] = 1.0
    for place in range(config["players"]):
        other = seat_at(config, seat, place)
        _observe_seat(state, config, other, view["seats"][place])
        _observe_talk(state, other, view["seats"][place])
        _observe_buildings(state["seats"][other], place, view)
    _observe_board(state, config, seat, view)


@rule
def _observe_seat(state: Record, config: Record, seat: int, view: Record) -> None:
    player = state["seats"][seat]
    view["present"] = 1.0
    view["on_turn"] = state["turn"] == seat
    view["points"] = public_points(state, seat) / config["points"]
    view["hand_size"] = player["hand_size"] / COUNT_UNIT
    view["owes"] = player["owes"] / COUNT_UNIT
    view["cards"] = player["card_count"] / CARD_UNIT
    view["knights"] = player["knights"] / CARD_UNIT
    view["road_length"] = player["road_length"] / MAX_ROADS
    view["longest_road"] = state["road_holder"] == seat
    view["largest_army"] = state["army_holder"] == seat
    view["roads"] = player["roads"] / MAX_ROADS
    view["settlements"] = count_bits(player["settlements"]) / MAX_SETTLEMENTS
    view["cities"] = count_bits(player["cities"]) / MAX_CITIES
    for resource in range(RESOURCES):
        view["known"][resource] = player["known"][resource] / CARD_UNIT
        view["production"][resource] = player["pips"][resource] / COUNT_UNIT
        view["discount"][resource] = (BANK_RATE - player["rates"][resource]) / 2


@rule
def _observe_talk(state: Record, seat: int, view: Record) -> None:
    player, terms = state["seats"][seat], terms_with(state, seat)
    view["asked"] = has(state["offer"]["recipients"], seat)
    view["partner"] = state["offer"]["partner"] == seat
    if player["request"] != NOTHING:
        view["request"][player["request"]] = 1.0
    if player["answer"] != Answer.NONE:
        view["answer"][player["answer"] - 1] = 1.0
    if player["refusal"] != Refusal.NONE:
        view["refusal"][player["refusal"] - 1] = 1.0
    if terms != NOTHING:
        for resource in range(RESOURCES):
            view["deal"][resource] = (GIVE[terms, resource] - GET[terms, resource]) / MOST_CARDS


@rule
def _observe_buildings(player: Record, place: int, view: Record) -> None:
    built = player["settlements"] | player["cities"]
    while built:
        vertex, built = take_lowest(built)
        view["vertices"][vertex]["building"][place] = CITY_BUILT if has(player["cities"], vertex) else SETTLED


@rule
def _observe_board(state: Record, config: Record, seat: int, view: Record) -> None:
    board, sites = state["board"], state["open_sites"]
    for place in range(HEXES):
        if board["terrain"][place] != DESERT:
            view["hexes"][place]["pips"][board["terrain"][place]] = PIPS[board["number"][place]] / HEX_PIPS
    view["hexes"][state["robber"]]["robber"] = 1.0
    while sites:
        vertex, sites = take_lowest(sites)
        view["vertices"][vertex]["open"] = board["pips"][vertex] / VERTEX_PIPS
    for edge in range(EDGES):
        owner = int(state["road_owner"][edge])
        if owner != NOBODY:
            view["roads"][edge, place_of(config, seat, owner)] = 1.0
    for port in range(PORTS):
        view["ports"][port, board["ports"][port]] = 1.0
