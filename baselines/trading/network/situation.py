"""What the network is told of the observer and of each rival, beyond the observation's own numbers."""

import numpy as np

from hagglegym.baselines.trading.inputs import numbers
from hagglegym.baselines.trading.search.reach import REACH
from hagglegym.envs.games.trading.geometry import HEX_VERTICES, take_lowest
from hagglegym.envs.games.trading.observation import CARD_UNIT, FEATURES
from hagglegym.envs.games.trading.pieces import BUILDS, COST, RESOURCES, SAFE_HAND
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.games.trading.terms import MOST_CARDS
from hagglegym.envs.kit import Record, layout, rule

MOST_COUNTED = 4  # cards of a resource

SEAT = FEATURES.dtype["seats"].base
SWAP = numbers("cards", change=RESOURCES, nearer=BUILDS, completes=BUILDS)
OWN = layout(
    seat=SEAT,
    offered=SWAP,
    holds=(np.float32, (RESOURCES, MOST_COUNTED)),
    short_of=(np.float32, (BUILDS, RESOURCES)),
    whole=numbers(
        "robbed crowded",
        best_site=REACH,
        has_site=REACH,
        produces=RESOURCES,
        lacks=BUILDS,
        affords=BUILDS,
        lacks_one=BUILDS,
        affords_by_bank=BUILDS,
    ),
)
RIVAL = layout(seat=SEAT, deal=SWAP, whole=numbers("robbed lead", holds=RESOURCES))


@rule
def held(seen: Record, resource: int) -> int:
    return int(seen["hand"][resource] * CARD_UNIT + 0.5)


@rule
def bank_rate(seen: Record, resource: int) -> int:
    return int(4.5 - 2 * seen["seats"][0]["discount"][resource])


@rule
def describe_own(seen: Record, survey: Record, own: Record) -> None:
    seat = seen["seats"][0]
    whole = own["whole"]
    size = 0
    for resource in range(RESOURCES):
        size += held(seen, resource)
        whole["produces"][resource] = seat["production"][resource] > 0
        for count in range(MOST_COUNTED):
            own["holds"][resource, count] = held(seen, resource) > count
    whole["robbed"] = blocked(seen, survey["robber"], 0)
    whole["crowded"] = size > SAFE_HAND
    for build in range(BUILDS):
        lacks = from_bank = 0
        for resource in range(RESOURCES):
            spare = held(seen, resource) - COST[build, resource]
            own["short_of"][build, resource] = spare < 0
            lacks += max(-spare, 0)
            if spare > 1:
                from_bank += spare // bank_rate(seen, resource)
        whole["lacks"][build] = lacks / 2
        whole["affords"][build] = lacks == 0
        whole["lacks_one"][build] = lacks == 1
        whole["affords_by_bank"][build] = lacks <= from_bank
    for roads in range(REACH):
        sites = survey["within"][roads] & survey["open"]
        whole["has_site"][roads] = sites != 0
        while sites:
            site, sites = take_lowest(sites)
            whole["best_site"][roads] = max(whole["best_site"][roads], seen["vertices"][site]["open"])
    if seen["phase"][Phase.ANSWER.value]:
        for resource in range(RESOURCES):
            change = (seen["offer_gives"][resource] - seen["offer_gets"][resource]) * MOST_CARDS
            own["offered"]["change"][resource] = np.rint(change)
        describe_swap(seen, own["offered"])


@rule
def describe_rival(seen: Record, survey: Record, place: int, rival: Record) -> None:
    seat = seen["seats"][place]
    whole = rival["whole"]
    whole["robbed"] = blocked(seen, survey["robber"], place)
    whole["lead"] = lead_of(seen, place)
    for resource in range(RESOURCES):
        whole["holds"][resource] = seat["known"][resource] > 0
    if seen["phase"][Phase.CLOSE.value]:
        for resource in range(RESOURCES):
            rival["deal"]["change"][resource] = np.rint(-seat["deal"][resource] * MOST_CARDS)
        describe_swap(seen, rival["deal"])


@rule
def lead_of(seen: Record, place: int) -> float:
    return float(3 * (seen["seats"][place]["points"] - seen["seats"][0]["points"]))


@rule
def describe_swap(seen: Record, swap: Record) -> None:
    """What its `change`, which is filled in already, does for the observer."""
    change = swap["change"]
    for resource in range(RESOURCES):
        swap["cards"] += change[resource]
    for build in range(BUILDS):
        before = after = 0
        for resource in range(RESOURCES):
            lacks = COST[build, resource] - held(seen, resource)
            before += max(lacks, 0)
            after += max(lacks - int(change[resource]), 0)
        swap["nearer"][build] = before - after
        swap["completes"][build] = int(after == 0) - int(before == 0)


@rule
def blocked(seen: Record, land: int, place: int) -> float:
    """What the robber on this hex keeps from the seat in this place."""
    built = pips = np.float32(0)
    for corner in range(HEX_VERTICES.shape[1]):
        built += seen["vertices"][HEX_VERTICES[land, corner]]["building"][place]
    for resource in range(RESOURCES):
        pips += seen["hexes"][land]["pips"][resource]
    return float(built * pips)
