"""Robots with drains and margins of their own."""

import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.envs.games.market import guide
from hagglegym.envs.viewing.draw.picture import picture_of
from tests.market.stage import Stage
from tests.market.test_economy import shifts

pytestmark = pytest.mark.rules

MIXED = {"drain_spread": 0.5, "margin_spread": 0.4}


def stage_with(drain=0.1, margin=2.0, **job):
    stage = Stage(**MIXED)
    stage.robots[0]["drain"], stage.robots[0]["margin"] = drain, margin
    stage.post(**job)  # a trip of 12 cells
    return stage


def test_traits_are_uniform_and_independent_and_leave_the_deal_as_it_was():
    mixed, alike = (hagglegym.batch("market", 500, **settings) for settings in (MIXED, {}))
    for env in mixed, alike:
        env.reset(seed=0)
    robots, usual = mixed.tables.states["robots"], alike.tables.states["robots"]
    assert stats.kstest(robots["drain"].ravel(), stats.uniform(0.026, 0.052).cdf).pvalue > 0.001
    assert stats.kstest(robots["margin"].ravel(), stats.uniform(3, 4).cdf).pvalue > 0.001
    draws = np.column_stack([robots["drain"], robots["margin"], robots["battery"], robots["at"]["x"]])
    assert np.abs(np.corrcoef(draws.T) - np.eye(32)).max() < 0.2
    assert (usual["drain"] == 0.052).all() and (usual["margin"] == 5).all()
    assert np.array_equal(robots[["at", "battery"]], usual[["at", "battery"]])
    assert np.array_equal(mixed.tables.states["jobs"], alike.tables.states["jobs"])


@pytest.mark.parametrize("name", ["courier", "steady", "learner", "hauler", "sniper", "miser", "aggressor"])
def test_a_personality_prices_by_its_own_traits(name):
    stage = stage_with(leader=1, price=25)
    stage.state["tick"] = 8
    stage.ask(name)
    bid = stage.memory["last_bid"]
    assert (bid["energy"], bid["margin"]) == pytest.approx((12 * 0.1 * 3.4, 2))
    assert bid["floor"] == round(12 * (0.22 + 0.34) + 0.15 + 2) - (name == "aggressor")


@pytest.mark.parametrize("drain, action", [(0.026, "job0_open"), (0.078, "wait")])
def test_last_tick_counts_its_own_energy(drain, action):
    stage = stage_with(drain, reward=13)  # it wants 8 credits, and the trip costs 3.7 or 5.8
    stage.state["tick"] = 11
    assert stage.ask("last_tick") == action


@pytest.mark.parametrize("spare, allowed", [(0, True), (-0.001, False)])
def test_the_battery_rule_uses_the_robots_own_drain(spare, allowed):
    stage = stage_with()
    stage.robots[0]["battery"] = (12 + stage.state["jobs"][0]["onward"] + 14) * 0.1 + spare
    stage.refresh()
    assert ("job0_open" in stage.legal()) == allowed


def test_a_job_costs_what_the_robot_is_told():
    stage = Stage(**MIXED, ticks=30)
    stage.robots[0]["drain"], stage.robots[0]["margin"] = 0.1, 2
    stage.post(reward=25)
    cost, seen = 12 * (0.22 + 0.1 * 3.4), np.zeros(1, stage.game.features.dtype)
    stage.game.rules.observe(stage.state, stage.config, 0, seen[0])
    job = stage.game.features.real(stage.game.features.flat(seen))["jobs"][0, 0]
    assert (job["gain"], job["energy"], job["margin"]) == pytest.approx((25 - cost, 12 * 0.34, 2))
    words = stage.game.describe(stage.state, 0)
    assert "burn 0.1 kWh a cell" in words and "margin is 2.0" in words and f"about {cost:.1f}." in words
    menu = guide.menu(stage.state, stage.config, 0, stage.mask().nonzero()[0].tolist())
    assert f"costs you {cost:.1f}" in menu.buttons[-1].heading
    assert stage.tick("job0_open", times=30)[0] == pytest.approx(25 - cost)
    assert stage.robots[0]["last_bid"]["margin"] == 2


@pytest.mark.parametrize("drain, cheapest", [(0.052, 1), (0.1, 0)])
def test_a_frugal_robot_can_be_the_cheapest_from_further_away(drain, cheapest):
    stage = Stage(crowd_radius=0, **MIXED)
    stage.robots["drain"][:3], stage.robots["at"][1] = (drain, 0.04, 0.078), (6, 0)
    stage.post(pickup=(2, 0), dropoff=(12, 0))  # robot 1 would pay 14 x (0.22 + 0.04 x 3.4) = 4.98
    stage.tick("job0_open", times=12)
    assert (stage.state["totals"]["awarded"], stage.state["totals"]["to_cheapest"]) == (1, cheapest)


def test_frugal_robots_earn_more_and_modest_ones_win_more():
    tables = shifts(200, scenario="mixed_fleet")
    robots = tables.states["robots"]
    assert stats.pearsonr(robots["drain"].ravel(), tables.seats["total"].ravel()).statistic < -0.3
    assert stats.pearsonr(robots["margin"].ravel(), robots["books"]["jobs_won"].ravel()).statistic < -0.1


@pytest.mark.parametrize("settings", [MIXED, {"drain": 0, "margin": 0, **MIXED}])
def test_only_observe_traits_changes_the_spaces(settings):
    usual, plain = catalogue.make_game("market", {}).features, catalogue.make_game("market", settings).features
    env = hagglegym.batch("market", 4, observe_traits=True, **settings)
    assert plain.names == usual.names and env.game.features.names == (*usual.names, "drain", "margin")
    observations = env.reset(seed=0)[0]
    assert np.array_equal(observations[..., :-2], hagglegym.batch("market", 4, **settings).reset(seed=0)[0])
    for trait in "drain", "margin":
        assert env.game.features.real(observations)[trait] == pytest.approx(env.tables.states["robots"][trait])


def test_a_mixed_fleet_passes_every_check():
    checkup = hagglegym.check_game("market", settings={"observe_traits": True, "ticks": 60, **MIXED})
    assert checkup.passed, checkup.failures


def test_spectators_see_every_robots_traits_and_a_robot_only_its_own():
    def shown(stage, viewer):
        scene = picture_of(stage.game, stage.game.agents, stage.state).scene(viewer)
        return repr(scene)

    stage, alike = stage_with(0.071), Stage()
    stage.robots[1]["drain"] = 0.033
    assert [[f"'{drain}'" in shown(stage, viewer) for drain in (0.071, 0.033)] for viewer in (None, 0, 1)] == [
        [True, True],
        [True, False],
        [False, True],
    ]
    now, _ = picture_of(stage.game, stage.game.agents, stage.state).sections(0)
    assert [line.text for line in now.lines[1:]] == ["0.071 kWh a cell", "2.00"]
    assert "drain 0.071  margin 2.0" in stage.game.text(stage.state)
    assert "0.026 to 0.078 kWh" in guide.how_to_play(stage.config)[-1]
    assert "drain" not in alike.game.text(alike.state) + shown(alike, None)


def test_a_battery_must_last_the_thirstiest_robot():
    assert catalogue.make_game("market", {"drain": 0.2, "drain_spread": 0.4})
    with pytest.raises(UsageError, match="drain_spread"):
        catalogue.make_game("market", {"drain": 0.2, "drain_spread": 0.5})


@pytest.mark.parametrize("observe_traits", [False, True])
def test_all_scenarios_are_those_whose_opponents_can_sit(observe_traits):
    settings = {"observe_traits": observe_traits}
    study = hagglegym.evaluate_policies("market", "sniper", scenario="all", settings=settings, deals=2)
    assert ("learners-v0" in study.scenarios) != observe_traits and len(study.scenarios) >= 6
