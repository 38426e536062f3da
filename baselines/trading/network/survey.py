"""The board of an observation, as sets of vertices."""

import numpy as np

from hagglegym.baselines.trading.search.reach import REACH, onward
from hagglegym.envs.games.trading.geometry import (
    EDGE_ENDS,
    EDGE_VERTICES,
    EDGES,
    HEXES,
    NEIGHBOURS,
    VERTEX_HEXES,
    VERTICES,
    only,
    take_lowest,
)
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS, RESOURCES
from hagglegym.envs.kit import Array, Record, clear, layout, rule

SURVEY = layout(
    own=np.int64,  # buildings
    theirs=np.int64,
    open=np.int64,
    rival_ends=np.int64,  # of roads
    within=(np.int64, REACH + 1),  # so many new roads
    free_ways=(np.int64, VERTICES),  # each vertex's neighbours along edges with no road,
    own_ways=(np.int64, VERTICES),  # and along the observer's roads
    robber=np.int64,
    pips=(np.float32, RESOURCES),  # of all hexes
    roads=(np.int8, EDGES),  # the edges that have one, and then no matter what
)


@rule
def survey_board(seen: Record, survey: Record) -> None:
    own = theirs = open_sites = rival_ends = 0
    for vertex in range(VERTICES):
        built = seen["vertices"][vertex]["building"]
        own |= int(built[0] > 0) << vertex
        theirs |= int(_of_rivals(built) > 0) << vertex
        open_sites |= int(seen["vertices"][vertex]["open"] > 0) << vertex
    clear(survey)
    for vertex in range(VERTICES):
        survey["free_ways"][vertex] = NEIGHBOURS[vertex]
    taken = 0
    reached = own
    for edge in range(EDGES):  # with no branch, which would be unpredictable
        survey["roads"][taken] = edge
        taken += int(seen["roads"][edge, 0] + _of_rivals(seen["roads"][edge]) > 0)
    for index in range(taken):
        edge = survey["roads"][index]
        ends = EDGE_ENDS[edge] * int(seen["roads"][edge, 0] > 0)
        reached |= ends
        rival_ends |= EDGE_ENDS[edge] & ~ends
        for side in range(2):
            vertex = EDGE_VERTICES[edge, side]
            survey["free_ways"][vertex] &= ~EDGE_ENDS[edge]
            survey["own_ways"][vertex] |= ends & ~only(vertex)
    survey["own"] = own
    survey["theirs"] = theirs
    survey["open"] = open_sites
    survey["rival_ends"] = rival_ends
    survey["within"][0] = last = reached
    for roads in range(1, REACH + 1):
        last = onward(survey["free_ways"], last & ~theirs) & ~reached
        survey["within"][roads] = reached = reached | last
    for place in range(HEXES):
        survey["robber"] = place if seen["hexes"][place]["robber"] else survey["robber"]
        for resource in range(RESOURCES):
            survey["pips"][resource] += seen["hexes"][place]["pips"][resource]


@rule
def _of_rivals(by_seat: Array) -> float:
    total = np.float32(0)
    for place in range(1, MAX_PLAYERS):
        total += by_seat[place]
    return float(total)


@rule
def road_behind(survey: Record, vertex: int) -> int:
    """How many of the observer's roads lie between this vertex and the farthest that they lead to."""
    visited = 0
    last = only(vertex)
    length = -1
    while last:
        visited |= last
        length += 1
        last = onward(survey["own_ways"], last & ~survey["theirs"]) & ~visited
    return length


@rule
def pips_at(seen: Record, vertex: int, pips: Array) -> None:
    """By resource, in the unit of the observation's hexes."""
    for resource in range(RESOURCES):
        pips[resource] = 0
    hexes = VERTEX_HEXES[vertex]
    while hexes:
        place, hexes = take_lowest(hexes)
        for resource in range(RESOURCES):
            pips[resource] += seen["hexes"][place]["pips"][resource]
