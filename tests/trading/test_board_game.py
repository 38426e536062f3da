"""The board, the bank and the development cards, where the reference games leave off."""

import numpy as np
import pytest

import hagglegym
from hagglegym import UsageError
from hagglegym.envs.core.game import Status
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.geometry import EDGE_VERTICES, HEX_VERTICES, WAY_EDGE
from hagglegym.envs.games.trading.pieces import CARD_NAMES, DESERT, ORE, TERRAIN, TOKENS, WOOD
from hagglegym.envs.games.trading.roads import place_road
from hagglegym.envs.games.trading.state import Phase
from tests.trading.stage import BOARD, Stage, edge_between

pytestmark = pytest.mark.rules

PLAYS = {"knight", "road_building", "year_of_plenty", "monopoly_ore"}


def test_random_boards_use_the_whole_box_and_keep_sixes_and_eights_apart():
    tables = Tables(Trading(), 200)
    tables.reset(0)
    boards = tables.states["board"]
    assert (np.sort(boards["terrain"]) == TERRAIN).all() and (np.sort(boards["number"]) == [0, *TOKENS]).all()
    assert np.array_equal(boards["terrain"] == DESERT, boards["number"] == 0)
    assert len(set(tables.states["robber"])) == 19 and len({board.tobytes() for board in boards["ports"]}) > 150
    for numbers in boards["number"]:
        assert len(set(HEX_VERTICES[np.isin(numbers, (6, 8))].flat)) == 4 * 6


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("ore8", "19 hexes"),
        (BOARD.replace("brick9", "gold9"), "hex 'gold9'"),
        (BOARD.replace("brick9", "brick7"), "set of numbers"),
        (BOARD.replace("brick9", "ore9"), "set of hexes"),
        (BOARD.replace("any any", "any gold"), "port 'gold'"),
    ],
)
def test_a_bad_board_is_refused(board, cause):
    with pytest.raises(UsageError, match=cause):
        hagglegym.env("trading", board=board)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_setup_goes_there_and_back(players):
    stage, order = Stage(players=players), []
    while stage.state["phase"] != Phase.ROLL:
        order += stage.acting
        stage.play(min(stage.legal(*stage.acting)))
    assert order[::2] == order[1::2] == [*range(players), *reversed(range(players))] and stage.acting == [0]


@pytest.mark.parametrize(("left", "rival", "paid"), [(3, True, [2, 1]), (2, True, [0, 0]), (1, False, [1, 0])])
def test_a_short_bank_pays_a_sole_claimant_only(left, rival, paid):
    stage = Stage.in_play(Phase.ROLL).settle(0, HEX_VERTICES[8, 0], city=True).give(3, wood=19 - left)
    if rival:
        stage.settle(1, HEX_VERTICES[14, 0])  # the other wood 4
    stage.play("roll", outcome=4)
    assert stage.seats["hand"][:2, WOOD].tolist() == paid and stage.state["bank"][WOOD] == left - sum(paid)


def test_a_rival_without_cards_is_not_robbed():
    stage = Stage.in_play(Phase.ROBBER).settle(1, 0).settle(2, 9)
    assert stage.then("robber_0").state["phase"] == Phase.MAIN
    stage = Stage.in_play(Phase.ROBBER).settle(1, 0).settle(2, 9).give(2, ore=1)
    assert stage.then("robber_0").legal() == {"steal_rival2"}


def test_the_bank_trades_at_the_best_rate_and_only_what_it_has():
    stage = Stage.in_play().settle(0, 7, 2).give(0, wood=4, sheep=3, wheat=2).give(1, brick=19)  # wood and any ports
    swaps = "wood_for_sheep wood_for_wheat wood_for_ore sheep_for_wood sheep_for_wheat sheep_for_ore"
    assert stage.legal(starting="bank") == {f"bank_{swap}" for swap in swaps.split()}
    assert stage.then("bank_wood_for_ore", "bank_sheep_for_ore").hand(0) == {"wood": 2, "wheat": 2, "ore": 2}


@pytest.mark.parametrize("phase", [Phase.ROLL, Phase.MAIN])
def test_one_card_a_turn_before_or_after_the_roll(phase):
    stage = Stage.in_play(phase).give(0, knight=2, road_building=1, year_of_plenty=1, monopoly=1)
    assert stage.legal() >= PLAYS
    assert stage.then("knight", "robber_0").state["phase"] == phase and not stage.legal() & PLAYS
    if phase == Phase.ROLL:
        stage.play("roll", outcome=2)
        assert not stage.legal() & PLAYS


def test_a_new_card_waits_a_turn_but_a_point_counts_at_once():
    stage = Stage.in_play(players=2, points=3).settle(0, 0, 9).give(0, sheep=2, wheat=2, ore=2)
    stage.play("buy_card", outcome=CARD_NAMES.index("knight"))
    assert "knight" not in stage.legal()
    stage.play("end_turn"), stage.play("roll", outcome=2), stage.play("end_turn")
    assert "knight" in stage.legal()
    stage.play("roll", outcome=2)
    assert stage.play("buy_card", outcome=CARD_NAMES.index("victory_point")).reward.tolist() == [1, 0]


@pytest.mark.parametrize(("on_board", "free"), [(13, 2), (14, 1), (15, 0)])
def test_road_building_is_free_and_stops_with_the_pieces(on_board, free):
    stage = Stage.in_play()
    for edge in range(on_board):
        place_road(stage.state, 0, edge)
    stage.give(0, road_building=1).play("road_building")
    for _ in range(free):
        stage.play(min(stage.legal()))
    assert stage.state["phase"] == Phase.MAIN and stage.seats["roads"][0] == 15 and not stage.hand(0)


@pytest.mark.parametrize("free", [0, 1])
def test_road_building_stops_with_the_room(free):
    stage = Stage.in_play().pave(0, 0, 1).settle(1, 7).pave(1, 0, 3)
    if not free:
        stage.pave(1, 1, 7)
    stage.give(0, road_building=1).play("road_building")
    if free:
        assert stage.legal() == {f"road_{edge_between(1, 7)}"}
        stage.play(*stage.legal())
    assert stage.state["phase"] == Phase.MAIN and stage.seats["roads"][0] == 1 + free


@pytest.mark.parametrize("left", [0, 1, 2])
def test_year_of_plenty_takes_what_the_bank_has(left):
    stage = Stage.in_play().give(1, wood=19, brick=19, sheep=19, wheat=19, ore=19 - left).give(0, year_of_plenty=1)
    stage.play("year_of_plenty")
    for _ in range(left):
        assert stage.legal() == {"take_ore"}
        stage.play("take_ore")
    assert stage.state["phase"] == Phase.MAIN and stage.seats["hand"][0, ORE] == left


def test_the_turn_limit_cuts_off_with_no_winner():
    stage = Stage.in_play(turns=1)
    outcome = stage.play("end_turn")
    assert outcome.status[0] == Status.CUT_OFF and not outcome.reward.any()
    assert not stage.game.scores(stage.tables.states, np.ones((1, 4))).any()
    assert "no winner" in stage.game.text(stage.state)


def test_shaping_pays_for_points_and_pips_but_leaves_the_metric():
    stage = Stage.in_play(point_reward=0.5, pip_reward=0.25).settle(0, 0).give(0, wheat=2, ore=3)
    assert stage.play("city_0").reward.tolist() == [0.5 + 0.25 * 4, 0, 0, 0]  # a 9 has four pips
    shaped, plain = (
        hagglegym.evaluate_policies("trading", "weighted", against="random", deals=5, workers=1, settings=settings)
        for settings in ({"point_reward": 3}, {})
    )
    assert shaped.results[0].mean == plain.results[0].mean > 0


def test_the_graph_is_the_island():
    graph = Trading().graph
    assert [part.shape for part in graph] == [(19, 6), (72, 2), (9, 2)]
    sides = {frozenset(side) for ring in graph.hex_vertices for side in zip(ring, np.roll(ring, 1), strict=True)}
    assert sides == set(map(frozenset, graph.edge_vertices)) >= set(map(frozenset, graph.port_vertices))
    assert all(vertex in EDGE_VERTICES[edge] for vertex, edges in enumerate(WAY_EDGE) for edge in edges if edge >= 0)


def test_each_seat_sees_the_table_from_its_own_chair():
    stage = Stage.in_play().settle(1, 9, city=True).settle(2, 0).pave(1, 9, 12).give(1, ore=2, knight=1)
    for seat, place in (1, 0), (0, 1), (2, 3):
        view = stage.view(seat)
        assert view["vertices"][9]["building"][place] == view["roads"][edge_between(9, 12), place] == 1
        assert view["vertices"]["building"].sum() == 1.5 and view["roads"].sum() == 1
        assert view["seats"][place]["points"] == pytest.approx(0.2) and view["seats"][place]["known"][ORE] == 0.5
        assert (view["hand"].sum(), view["cards"].sum()) == ((0.5, 0.25) if seat == 1 else (0, 0))
    assert view["hexes"][0]["pips"] == pytest.approx([0, 0.8, 0, 0, 0]) and view["hexes"]["robber"].argmax() == 15
    picture = stage.game.text(stage.state)
    assert picture.count("C1") == picture.count("s2") == 1 and picture.count("<any>") == 4
