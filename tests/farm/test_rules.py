"""The farm's other rules."""

import ast

import numpy as np
import pytest

import hagglegym
from hagglegym import UsageError
from hagglegym.envs.games.farm import land
from hagglegym.envs.games.farm.game import Farm
from hagglegym.envs.games.farm.state import LISTED, LONGEST_RANGE, Kind, Site
from hagglegym.envs.kit import Status
from tests.farm.stage import NO_BOTS, Stage
from tests.helpers import ROOT


def test_a_patch_is_watered_ripens_is_harvested_and_is_sold():
    stage = Stage()
    stage.wake(Kind.WATER)
    number = stage.patches(4)[0]
    patch = stage.spots[number]
    patch["wanted"], patch["crop"] = 4, 4
    stage.work(number)
    assert patch["ripe_at"] - stage.state["now"] == 450 + 4 * 250
    stage.state["now"] = patch["ripe_at"] - 1
    stage.wake(Kind.HARVEST)
    assert stage.listed() == []
    stage.do("wait")
    stage.work(number)
    assert patch["wanted"] == 4 and not stage.rewards.any()
    stage.do("storage")
    assert stage.rewards.tolist() == [4 * 23] * stage.game.players


def test_a_half_watered_patch_does_not_grow():
    stage = Stage()
    stage.wake(Kind.WATER)["carried"] = 11
    patch = stage.patches(4)[0]
    stage.spots[patch]["wanted"] = 4
    stage.work(patch)
    assert (stage.spots[patch]["wanted"], stage.spots[patch]["holding"], stage.bots[0]["carried"]) == (2, 0, 3)


def test_a_meal_becomes_waste_and_then_fertilizer_that_speeds_a_patch_once():
    stage = Stage()
    stage.wake(Kind.FEEDER)["carried"] = 2
    pen = stage.reach[0]
    stage.spots[pen]["wanted"] = 2
    stage.work(pen)
    stage.state["now"] += 900
    stage.wake(Kind.WASTE)
    stage.work(pen)
    stage.do("storage")
    assert stage.state["fertilizer"] == 6 and stage.spots[pen]["wanted"] == 2
    stage.wake(Kind.FERTILIZER)
    patch = stage.reach[0]
    stage.spots[patch]["ripe_at"] = ripe_at = stage.state["now"] + 1000
    stage.work(patch)
    assert stage.spots[patch]["ripe_at"] - stage.state["now"] == np.ceil((ripe_at - stage.state["now"]) / 4)
    assert stage.state["fertilizer"] == 5 and stage.listed() == []


def test_upkeep_that_the_tank_lacks_is_bought_even_on_credit():
    stage = Stage(purse=0)
    bot = stage.wake(Kind.BERRY)
    bot["upgrades"], bot["cycles"], stage.state["fuel"] = (2, 1), 0, 1
    stage.do("recharge")
    assert stage.state["fuel"] == 0 and stage.state["purse"] == stage.rewards[0] == -3 * 12


@pytest.mark.parametrize("purse, held, spent", [(35, [1, 1], 15 + 20), (34, [1, 0], 15)])
def test_bots_that_buy_at_once_are_served_in_seat_order(purse, held, spent):
    stage = Stage(purse=purse)
    stage.wake(0)
    stage.state["free_at"][1] = 0
    stage.do("upgrade_speed")
    assert stage.bots["upgrades"][:2, 0].tolist() == held and stage.rewards[0] == -spent


def test_upgrades_add_speed_and_capacity_up_to_a_limit():
    stage = Stage(purse=1000, max_upgrades=2)
    bot = stage.wake(Kind.WATER)
    for move in "upgrade_speed", "upgrade_capacity", "upgrade_speed":
        stage.do(move)
    assert (bot["speed"], bot["capacity"]) == (250, 24) and "upgrade_speed" not in stage.legal()
    stage.wake(Kind.FERTILIZER)
    assert stage.legal() == {"wait", "upgrade_speed"}


def test_the_second_bot_to_finish_a_job_has_come_in_vain():
    stage = Stage()
    stage.wake(0)
    patch = stage.patches(4)[0]
    stage.spots[patch]["wanted"] = 4
    stage.wake(1)
    assert stage.listed() == [patch]
    stage.state["free_at"][0], stage.seat = 0, 0
    stage.work(patch)
    assert stage.spots[patch]["claims"][Kind.WATER] == 1
    while stage.state["books"]["jobs"] < 2:
        stage.do("wait")
    assert stage.state["books"]["jobs_in_vain"] == 1 and stage.bots["carried"][:2].tolist() == [0, 16]
    assert stage.bots["cycles"][:2].tolist() == [9, 9] and not stage.spots["claims"].any()


def test_of_many_jobs_the_nearest_are_listed_in_order():
    stage = Stage()
    stage.wake(Kind.WATER)
    stage.spots["wanted"] = 2
    listed = stage.listed()
    assert len(listed) == LISTED < len(stage.reach)
    tenths = {spot: np.ceil(stage.tiles_to(spot) / 0.15) for spot in stage.reach}
    assert [tenths[spot] for spot in listed] == sorted(tenths.values())[:LISTED]


def test_the_clock_stops_at_the_end_of_the_season_and_unfinished_work_earns_nothing():
    stage = Stage(seconds=1)
    stage.wake(Kind.BERRY)["carried"] = 3
    assert stage.do("storage") == 10 and stage.status == Status.FINISHED and not stage.rewards.any()


@pytest.mark.parametrize("layout", land.MAPS)
def test_on_every_map_the_lone_fertilizer_bot_reaches_most_patches_and_other_kinds_all_their_spots(layout):
    game = Farm(layout=layout)
    config = game.config[0]
    posts, sites = config["posts"][: game.players], config["places"]["site"][: config["spot_count"]]
    for kind, site in land.WORKPLACES.items():
        reached = {spot for post in posts[posts["kind"] == kind] for spot in post["spots"][: post["in_reach"]]}
        missed = set(np.flatnonzero(sites == site)) - reached
        assert len(missed) < len(reached) if kind == Kind.FERTILIZER else not missed


@pytest.mark.parametrize("size, room", [(1, 12), (2, 48), (10, 192), (16, 192)])
def test_a_larger_farm_repeats_the_plot_and_fits_its_records(size, room):
    game = Farm(size=size, range=LONGEST_RANGE)
    config = game.config[0]
    assert (game.players, game.capacity) == (10 * size, room)
    spots = config["places"][: config["spot_count"]]
    assert len(set(spots[["x", "y"]].tolist())) == 39 * size and (spots["site"] == Site.STORAGE).sum() == 2 * size


@pytest.mark.parametrize(
    "settings, words",
    [({**NO_BOTS, "berry_bots": 1}, "add up"), ({"water_bots": 6}, "add up"), ({"water_load": 3}, "plant_water")],
)
def test_settings_that_do_not_fit_together_are_refused(settings, words):
    with pytest.raises(UsageError, match=words):
        Farm(**settings)


def test_the_description_and_the_observation_list_the_same_jobs():
    position = hagglegym.position("farm", seed=0)
    jobs, lines = position.game.features.named(position.observe(0))["jobs"], position.describe(0).splitlines()
    told = [line for line in lines if line.startswith("job")]
    assert len(told) == jobs["listed"].sum() > 1
    for line, job in zip(told, jobs, strict=False):
        assert f"takes {10 * job['seconds']:.1f} s, and is worth about {20 * job['worth']:.1f}" in line


def test_the_farm_needs_only_the_public_kits():
    public = {"hagglegym.envs.kit", "hagglegym.envs.drawing", "hagglegym.baselines.kit"}
    trees = [
        ast.parse(path.read_text("utf-8"))
        for path in (*ROOT.glob("envs/games/farm/*.py"), *ROOT.glob("baselines/farm/*.py"))
    ]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {module for module in modules if module.startswith("hagglegym") and ".farm" not in module} == public
