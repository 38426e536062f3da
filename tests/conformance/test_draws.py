"""Episodes that draw a whole scenario, or one opponent for the whole table."""

import collections
import pickle

import gymnasium
import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym import UsageError, catalogue
from tests.helpers import random_legal

GAMES = [game["name"] for game in hagglegym.list_games()]


@pytest.mark.parametrize("game", GAMES)
def test_a_drawn_scenario_is_the_very_game_that_it_is_alone(game):
    count = 24
    mixed = hagglegym.batch(game, count, scenario="all")
    observations, masks = mixed.reset(seed=3)
    drawn = np.array(mixed.tables.variants.scenarios)[mixed.tables.records["variant"]]
    assert len(set(drawn)) > 1
    alone = {name: hagglegym.batch(game, count, scenario=name) for name in set(drawn)}
    for name, env in alone.items():
        np.testing.assert_array_equal(env.reset(seed=3)[0][drawn == name], observations[drawn == name])
        assert all(env.tables.names(row) == mixed.tables.names(row) for row in np.flatnonzero(drawn == name))
    rng, playing = np.random.default_rng(0), np.ones(count, bool)
    for _ in range(12):
        actions = random_legal(rng, masks)
        step = mixed.step(actions)
        for name, env in alone.items():
            rows = playing & (drawn == name)
            np.testing.assert_array_equal(env.step(actions).reward[rows], step.reward[rows])
        masks, playing = step.action_mask, playing & ~step.terminated


@pytest.mark.parametrize("game", GAMES)
def test_all_leaves_out_what_is_held_out(game):
    drawn = hagglegym.batch(game, scenario="all").tables.variants.scenarios
    assert drawn and not any(catalogue.scenario_named(game, name).held_out for name in drawn)


def test_scenarios_are_equally_likely_and_reported_beside_their_settings():
    env = gymnasium.make_vec("hagglegym/Market-v0", 3000, scenario="snipers,rush,mixed", vary={"ticks": [9, 20]})
    _, info = pickle.loads(pickle.dumps(env)).reset(seed=0)
    counts = collections.Counter(zip(info["scenario"], info["settings"]["ticks"], strict=True))
    assert len(counts) == 6 and stats.chisquare(list(counts.values())).pvalue > 0.001
    assert ((info["settings"]["job_rate"] == 0.66) == (info["scenario"] == "rush-v0")).all()
    assert ((info["opponents"] == "sniper").all(axis=1) == (info["scenario"] == "snipers-v0")).all()


@pytest.mark.parametrize("scenario", [["mixed", "snipers"], "mixed, snipers"])
def test_every_interface_tells_the_scenario(scenario):
    infos = [
        gymnasium.make("hagglegym/Market-v0", scenario=scenario).reset(seed=0)[1],
        *hagglegym.parallel_env("market", scenario=scenario).reset(seed=0)[1].values(),
        *hagglegym.parallel_env("market", scenario=scenario, learners=8).reset(seed=0)[1].values(),
    ]
    vector = hagglegym.vec_env("market", scenario=scenario)
    vector.seed(0)
    vector.reset()
    (told,) = {info["scenario"] for info in [*infos, *vector.reset_infos]}
    assert told in ("mixed-v0", "snipers-v0")


@pytest.mark.parametrize("against, share", [({"sniper": 3, "miser": 1}, 0.75), ("sniper,miser", 0.5)])
def test_one_draw_can_fill_the_whole_table(against, share):
    env = gymnasium.make_vec("hagglegym/Market-v0", 2000, against="courier", draw="table")
    env.set_opponents(against)
    snipers = env.reset(seed=0)[1]["opponents"] == "sniper"
    assert (snipers.all(axis=1) == snipers.any(axis=1)).all()
    assert stats.binomtest(int(snipers[:, 0].sum()), 2000, share).pvalue > 0.001


@pytest.mark.parametrize(
    "game, keywords, message",
    [
        ("auction", {"scenario": "first_price,ring"}, "can't draw from both first_price-v1 and ring-v0"),
        ("market", {"scenario": "mixed,snipers", "against": "miser"}, "not both"),
        ("market", {"scenario": "mixed,snipers", "draw": "table"}, "not both"),
        ("market", {"against": "miser", "draw": "tables"}, "Did you mean 'table'"),
        ("market", {"draw": "table"}, "needs opponents"),
    ],
)
def test_what_cannot_be_drawn_is_refused(game, keywords, message):
    with pytest.raises(UsageError, match=message):
        hagglegym.batch(game, **keywords)
