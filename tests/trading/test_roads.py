"""Road lengths, blocking and the award, where the reference games leave off."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hagglegym.envs.games.trading import roads, towns
from hagglegym.envs.games.trading.geometry import EDGE_VERTICES, HEX_VERTICES
from hagglegym.envs.games.trading.pieces import NOBODY
from hagglegym.envs.games.trading.state import public_points
from tests.trading.stage import Stage, edge_between

pytestmark = pytest.mark.rules

WEST = (1, 0, 3, 9, 12, 20, 23, 32)
NORTH = (17, 27, 29, 38, 40, 47, 49)
SOUTH = (6, 13, 15, 24, 26, 36, 37)


def lengths(stage):
    return stage.seats["road_length"].tolist()


def test_a_road_between_two_rival_buildings_counts_in_full():
    stage = Stage.in_play().settle(1, WEST[0]).settle(2, WEST[5]).pave(0, *WEST[:6])
    assert lengths(stage)[0] == 5 and stage.state["road_holder"] == 0


@pytest.mark.parametrize(("owner", "onward"), [(0, True), (1, False)])
def test_roads_go_through_no_rival_building(owner, onward):
    stage = Stage.in_play().pave(0, 0, 3, 9).settle(owner, 9).give(0, wood=1, brick=1)
    before = {f"road_{edge_between(*ends)}" for ends in [(0, 1), (2, 3)]}
    beyond = {f"road_{edge_between(*ends)}" for ends in [(9, 10), (9, 12)]}
    assert stage.legal(starting="road_") == (before | beyond if onward else before)


def test_a_loop_counts_each_edge_once():
    ring = HEX_VERTICES[0].tolist()
    stage = Stage.in_play().pave(0, *ring, ring[0])
    assert lengths(stage)[0] == 6
    assert lengths(stage.pave(0, 9, 12))[0] == 7


@pytest.mark.parametrize(
    ("north", "south", "cut_at", "left", "holder"),
    [
        (5, 0, 2, 5, 0),  # the holder keeps it on a tie
        (6, 5, 2, 5, 1),
        (6, 6, 2, 5, NOBODY),  # the lead is tied among others
        (4, 0, 3, 4, NOBODY),  # the lead is under five
    ],
)
def test_who_holds_the_award_after_a_cut(north, south, cut_at, left, holder):
    stage = Stage.in_play().pave(0, *WEST).pave(1, *NORTH[: north + 1]).pave(2, *SOUTH[: south + 1])
    assert stage.state["road_holder"] == 0
    stage.pave(3, {3: 2, 9: 10}[WEST[cut_at]], WEST[cut_at]).state["turn"] = 3
    stage.give(3, wood=1, brick=1, sheep=1, wheat=1).play(f"settlement_{WEST[cut_at]}")
    assert lengths(stage)[:3] == [left, north, south] and stage.state["road_holder"] == holder
    assert [public_points(stage.state, seat) for seat in range(3)] == [2 * (seat == holder) for seat in range(3)]


def test_a_seat_wins_only_as_its_own_turn_begins():
    stage = Stage.in_play(points=3).pave(2, *WEST).pave(1, *NORTH).settle(1, NORTH[0]).pave(0, 10, 9)
    assert not stage.give(0, wood=1, brick=1, sheep=1, wheat=1).play("settlement_9").status
    assert public_points(stage.state, 1) == 3
    assert stage.play("end_turn").reward.tolist() == [0, 1, 0, 0] and stage.state["winner"] == 1


def brute_force(edges, blocked):
    def onward(vertex, unused, first):
        if vertex in blocked and not first:
            return 0
        steps = (1 + onward(sum(edge) - vertex, unused - {edge}, False) for edge in unused if vertex in edge)
        return max(steps, default=0)

    return max((onward(vertex, edges, True) for edge in edges for vertex in edge), default=0)


@given(st.integers(0, 2**32))
def test_lengths_match_brute_force_on_random_networks(seed):
    rng, state = np.random.default_rng(seed), Stage.in_play().state
    patch = set(HEX_VERTICES[[4, 5, 8, 9]].flat)  # so small that loops and forks are common
    nearby = [edge for edge, ends in enumerate(EDGE_VERTICES) if patch.issuperset(ends)]
    laid, blocked = set(), set()
    for edge in rng.permutation(nearby)[:15]:
        roads.place_road(state, 0, edge)
        laid.add(tuple(EDGE_VERTICES[edge].tolist()))
        if rng.random() < 0.15:
            vertex = int(rng.choice(sorted(patch)))
            towns.place_settlement(state, 1, vertex)
            blocked.add(vertex)
        assert state["seats"]["road_length"][0] == brute_force(frozenset(laid), blocked)
