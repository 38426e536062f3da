import pytest

import hagglegym
from hagglegym.envs.games.farm.land import MAPS
from hagglegym.envs.games.farm.state import Kind
from tests.farm.stage import Stage


def test_nearest_goes_near_urgent_goes_dear_and_planner_shuns_a_teammates_target():
    stage = Stage(purse=0)
    stage.wake(Kind.HARVEST)
    near, middle, dear = stage.patches(4)[0], *stage.patches(4)[2:4]
    stage.spots["holding"][[near, middle, dear]], stage.spots["crop"][[near, middle, dear]] = 4, (0, 2, 4)
    assert [stage.ask(name) for name in ("nearest", "urgent", "planner")] == [near, dear, dear]
    stage.spots[dear]["claims"][Kind.HARVEST] = 1
    assert [stage.ask(name) for name in ("nearest", "urgent", "planner")] == [near, dear, middle]


@pytest.mark.parametrize("now, move", [(1000, "upgrade_speed"), (5900, "wait")])
def test_only_planner_upgrades_and_only_with_time_to_pay_back(now, move):
    stage = Stage()
    stage.state["now"] = now
    diary = stage.wake(Kind.HARVEST)["diary"]
    diary["worth"], diary["driving"] = now / 2, now // 2
    assert [stage.ask(name) for name in ("nearest", "urgent", "planner")] == ["wait", "wait", move]


def test_planner_unloads_before_the_season_ends():
    stage = Stage(purse=0)
    stage.state["now"] = 5970
    stage.wake(Kind.HARVEST)["carried"] = 2
    patch = stage.patches(4)[3]
    stage.spots[patch]["holding"] = 4
    assert (stage.ask("urgent"), stage.ask("planner")) == (patch, "storage")


@pytest.mark.parametrize("layout", MAPS)
def test_planner_beats_urgent_which_beats_nearest(layout):
    nearest, planner = hagglegym.evaluate_policies(
        "farm", ["nearest", "planner", "urgent"], team=True, settings={"layout": layout}, deals=40, seed=77
    ).differences
    assert nearest.ci[1] < 0 < planner.ci[0]


def test_planner_gains_by_each_of_its_two_habits():
    without = ["planner:credit=0", "planner:shun_claimed=false"]
    evaluation = hagglegym.evaluate_policies("farm", [*without, "planner"], team=True, deals=60, seed=77)
    assert max(gap.ci[1] for gap in evaluation.differences) < 0


def test_a_trained_team_beats_urgent():
    (gap,) = hagglegym.evaluate_policies("farm", ["trained", "urgent"], team=True, deals=40, seed=77).differences
    assert gap.ci[0] > 0
