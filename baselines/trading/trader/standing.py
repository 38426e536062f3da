"""A seat's standing, as the numbers from which its strength is learnt. Each is roughly from 0 to 1."""

import numpy as np

from hagglegym.baselines.trading.learned_leaf.inputs import CARD_UNIT, LEAF_UNIT, PIP_UNIT, in_setup, numbers, unplaced
from hagglegym.baselines.trading.search.leaf import (
    EXCHANGE,
    VARIETY,
    blocked_pips,
    prospects_of,
    road_race_of,
    worth_of_hand,
)
from hagglegym.baselines.trading.search.reach import richest, rival_road_ends, sites_within
from hagglegym.baselines.trading.trader.outlook import OUTLOOK, describe_outlook
from hagglegym.envs.games.trading import pieces
from hagglegym.envs.games.trading.geometry import HEX_CORNERS, VERTEX_HEXES, overlap, take_lowest
from hagglegym.envs.games.trading.pieces import BUILDS, COST, RESOURCES
from hagglegym.envs.games.trading.state import building_weight, buildings, place_of, points, public_points, seat_at
from hagglegym.envs.games.trading.towns import city_sites, producing_hexes
from hagglegym.envs.kit import Array, Record, clear, count_bits, layout, rule

REACH = 3  # a site is none, one or two roads away
STEPS = 4  # in a count such as "at least one, at least two, ..."
LAST_POINTS = 7

_EACH_RESOURCE = dict.fromkeys(("pips", "variety", "discount", "port_gain", "rivals_pips", "site_pips"), RESOURCES)
RACE = numbers(
    "points top_points rivals_points setup unplaced placing_order trades empty_chairs",
    within=LAST_POINTS,
    rival_within=STEPS,
    wait=pieces.MAX_PLAYERS,
)
LAND = numbers(
    """all_pips blocked robbed exposure settlements cities out_of_settlements no_upgrade best_upgrade
    prospects site_port richest_open""",
    income=BUILDS,  # the pips of the scarcest card of each build
    has_site=REACH,
    more_sites=REACH,
    best_site=REACH,
    contested=REACH,
    **_EACH_RESOURCE,
)
HAND = layout(
    holds=(np.float32, (RESOURCES, STEPS)),
    whole=numbers("size full crowded saving", lacks=BUILDS, lacks_after_bank=BUILDS, affords=BUILDS, wait=BUILDS),
)
AWARDS = numbers(
    """road_length road_holder road_lead road_race roads_left side_roads
    knights army_holder army_lead deck deck_empty seen unseen_cards""",
    roads_to_go=REACH,
    knights_to_go=REACH,
    cards=pieces.CARDS,
    unseen=2,
)
STANDING = layout(race=RACE, land=LAND, hand=HAND, awards=AWARDS, outlook=OUTLOOK)
SIZE, WIDE = STANDING.itemsize // np.float32().itemsize, 128
# The inputs that each version of the network reads, and its first layer's units. Zeros make up the rest of version 1.
SHAPES = {1: (SIZE - OUTLOOK.itemsize // np.float32().itemsize, 64), 2: (SIZE, WIDE)}


@rule
def describe_board(state: Record, config: Record, seat: int, seen: bool, weights: Record, standing: Record) -> int:
    """All but the hand, as if the seat on turn stopped now. Development cards are read only if they are `seen`.

    Returns the roads that the seat's best site takes, for `describe_hand`.
    """
    clear(standing)
    prospects, roads_to_site = prospects_of(state, seat, weights)
    standing["land"]["prospects"] = prospects / LEAF_UNIT
    _describe_race(state, config, seat, points(state, seat) if seen else public_points(state, seat), standing["race"])
    _describe_land(state, seat, standing["land"])
    _describe_sites(state, seat, standing["land"])
    _describe_awards(state, seat, seen, weights, standing["awards"])
    if weights["version"] > 1:
        describe_outlook(state, seat, seen, standing["outlook"])
    return roads_to_site


@rule
def _count_up(count: int, steps: Array) -> None:
    for step in range(len(steps)):
        steps[step] = count > step


@rule
def _describe_race(state: Record, config: Record, seat: int, held: int, race: Record) -> None:
    goal, top, total = config["points"], 0, 0
    for place in range(1, config["players"]):
        shown = public_points(state, seat_at(config, seat, place))
        top, total = max(top, shown), total + shown
    race["points"], race["top_points"] = held / goal, top / goal
    race["rivals_points"] = total / (goal * (config["players"] - 1))
    _count_up(held - goal + LAST_POINTS + 1, race["within"])
    _count_up(top - goal + STEPS + 1, race["rival_within"])
    race["trades"], race["empty_chairs"] = config["offers"] > 0, (pieces.MAX_PLAYERS - config["players"]) / 2
    if in_setup(state):
        race["setup"], race["unplaced"], race["placing_order"] = 1.0, unplaced(state, seat), seat / pieces.MAX_RIVALS
    else:
        race["wait"][place_of(config, seat_at(config, state["turn"], 1), seat)] = 1.0


@rule
def _describe_land(state: Record, seat: int, land: Record) -> None:
    player, board = state["seats"][seat], state["board"]
    for resource in range(RESOURCES):
        pips, fetches, everyones = player["pips"][resource], EXCHANGE[player["rates"][resource]], 0
        for other in range(pieces.MAX_PLAYERS):
            everyones += int(state["seats"][other]["pips"][resource])
        land["pips"][resource], land["variety"][resource] = pips / PIP_UNIT, VARIETY[pips] / 3
        land["discount"][resource] = 4 * fetches - 1
        land["port_gain"][resource] = pips * (fetches - EXCHANGE[pieces.BANK_RATE]) / 2
        land["rivals_pips"][resource] = (everyones - pips) / (2 * PIP_UNIT)
        land["all_pips"] += pips / (3 * PIP_UNIT)
    for build in range(BUILDS):
        scarcest = 36.0
        for resource in range(RESOURCES):
            if COST[build, resource]:
                scarcest = min(scarcest, player["pips"][resource] / COST[build, resource])
        land["income"][build] = scarcest / 4
    hexes, built, exposure = 0, buildings(state, seat), 0
    while built:
        vertex, built = take_lowest(built)
        hexes |= VERTEX_HEXES[vertex]
    while hexes:
        place, hexes = take_lowest(hexes)
        exposure = max(exposure, building_weight(state, seat, HEX_CORNERS[place]) * pieces.PIPS[board["number"][place]])
    blocked, settlements = blocked_pips(state, seat), count_bits(player["settlements"])
    land["blocked"], land["robbed"], land["exposure"] = blocked / PIP_UNIT, blocked > 0, exposure / PIP_UNIT
    land["settlements"], land["out_of_settlements"] = settlements / 3, settlements == pieces.MAX_SETTLEMENTS
    land["cities"] = count_bits(player["cities"]) / 3
    upgrade = richest(state, city_sites(state, seat))
    land["no_upgrade"] = upgrade == pieces.NOTHING
    land["best_upgrade"] = 0.0 if upgrade == pieces.NOTHING else board["pips"][upgrade] / PIP_UNIT


@rule
def _describe_sites(state: Record, seat: int, land: Record) -> None:
    board, rival_roads, nearer, next_site = state["board"], rival_road_ends(state, seat), 0, pieces.NOTHING
    for roads, within in enumerate(sites_within(state, seat)):
        sites, nearer = within & ~nearer, within
        if sites:
            site = richest(state, sites)
            land["has_site"][roads], land["more_sites"][roads] = 1.0, min(count_bits(sites) - 1, 4) / 3
            land["best_site"][roads] = board["pips"][site] / PIP_UNIT
            land["contested"][roads] = overlap(sites, rival_roads) / count_bits(sites)
            next_site = site if next_site == pieces.NOTHING else next_site
        for_port = sites if roads < REACH - 1 else 0
        while for_port:
            site, for_port = take_lowest(for_port)
            land["site_port"] = max(land["site_port"], _port_gain(state["seats"][seat], board["port_at"][site]) / 2)
    hexes = 0 if next_site == pieces.NOTHING else producing_hexes(state, next_site)
    while hexes:
        place, hexes = take_lowest(hexes)
        land["site_pips"][board["terrain"][place]] += pieces.PIPS[board["number"][place]] / PIP_UNIT
    if unplaced(state, seat):
        land["richest_open"] = board["pips"][richest(state, state["open_sites"])] / PIP_UNIT


@rule
def _port_gain(player: Record, port: int) -> float:
    """What its cards of 36 rolls would fetch more at the bank."""
    gain = 0.0
    for resource in range(RESOURCES if port != pieces.NOTHING else 0):
        rate = (
            pieces.ANY_PORT_RATE
            if port == pieces.ANY
            else pieces.OWN_PORT_RATE
            if port == resource
            else pieces.BANK_RATE
        )
        gain += player["pips"][resource] * max(EXCHANGE[rate] - EXCHANGE[player["rates"][resource]], 0.0)
    return gain


@rule
def describe_hand(state: Record, seat: int, roads_to_site: int, weights: Record, hand: Record) -> None:
    player = state["seats"][seat]
    whole, size = hand["whole"], player["hand_size"]
    for resource in range(RESOURCES):
        _count_up(player["hand"][resource], hand["holds"][resource])
    whole["size"], whole["saving"] = min(size, 15) / 6, worth_of_hand(state, seat, roads_to_site, weights) / LEAF_UNIT
    whole["full"], whole["crowded"] = size >= pieces.SAFE_HAND - 1, size > pieces.SAFE_HAND
    for build in range(BUILDS):
        roads = max(roads_to_site, 0) if build == pieces.SETTLEMENT else 0
        lacks, from_bank, wait = 0, 0, 0.0
        for resource in range(RESOURCES):
            spare = player["hand"][resource] - COST[build, resource] - roads * COST[pieces.ROAD, resource]
            lacks += max(-spare, 0)
            from_bank += int(max(spare, 0) * EXCHANGE[player["rates"][resource]] + 1e-6)
            wait += max(-spare, 0) / (2 + player["pips"][resource])
        whole["lacks"][build], whole["wait"][build] = lacks / CARD_UNIT, wait
        whole["lacks_after_bank"][build] = min(max(lacks - from_bank, 0), 2) / 2
        whole["affords"][build] = lacks <= from_bank


@rule
def _describe_awards(state: Record, seat: int, seen: bool, weights: Record, awards: Record) -> None:
    player = state["seats"][seat]
    length, army = int(player["road_length"]), int(player["knights"])
    top_road = top_army = 0
    for rival in range(pieces.MAX_PLAYERS):
        if rival != seat:
            top_road = max(top_road, state["seats"][rival]["road_length"])
            top_army = max(top_army, state["seats"][rival]["knights"])
    if seen:
        awards["seen"], army = 1.0, army + player["cards"][pieces.KNIGHT]
        for card in range(pieces.CARDS):
            awards["cards"][card] = player["cards"][card] / 2
    else:
        awards["unseen_cards"] = player["card_count"] / CARD_UNIT
        _count_up(player["card_count"], awards["unseen"])
    awards["road_length"], awards["road_race"] = (
        length / PIP_UNIT,
        road_race_of(state, seat, top_road, weights) / LEAF_UNIT,
    )
    awards["roads_left"] = min(pieces.MAX_ROADS - player["roads"], STEPS) / STEPS
    awards["side_roads"] = (player["roads"] - length) / PIP_UNIT
    awards["road_lead"] = min(max(length - top_road, -5), 3) / 3
    awards["army_lead"] = min(max(army - top_army, -4), 3) / 3
    awards["knights"], awards["deck"] = player["knights"] / CARD_UNIT, state["deck_size"] / 25
    awards["deck_empty"] = state["deck_size"] == 0
    if state["road_holder"] == seat:
        awards["road_holder"] = 1.0
    else:
        to_go = max(top_road + 1, pieces.SHORTEST_LONGEST_ROAD) - length
        _count_up(REACH + 1 - to_go, awards["roads_to_go"])
    if state["army_holder"] == seat:
        awards["army_holder"] = 1.0
    else:
        to_go = max(top_army + 1, pieces.SMALLEST_LARGEST_ARMY) - army
        _count_up(REACH - to_go, awards["knights_to_go"])
