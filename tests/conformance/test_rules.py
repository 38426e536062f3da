"""What the contract asks of every game's rules and baselines."""

import numpy as np
import pytest

from hagglegym import catalogue
from hagglegym.envs.tables import Tables
from tests.helpers import random_legal

pytestmark = pytest.mark.rules


def positions(game, count=16, steps=300):
    """Tables in random play, step after step."""
    tables = Tables(catalogue.make_game(game, {}), count)
    tables.reset(0)
    rng = np.random.default_rng(0)
    for _ in range(steps):
        yield tables
        tables.deal(np.flatnonzero(tables.step(random_legal(rng, tables.observe()[1])).status))


def test_observations_stay_in_bounds_and_no_mask_is_empty(game):
    for tables in positions(game, count=64, steps=1000):
        observations, masks = tables.observe()
        features = tables.game.features
        assert ((features.low <= observations) & (observations <= features.high)).all()
        assert masks.any(axis=1).all()
        assert tables.seats["choices"].any(axis=1).all()


def test_names_are_unique(game):
    chosen = catalogue.make_game(game, {})
    assert len(set(chosen.actions)) == len(chosen.actions)
    assert len(set(chosen.features.names)) == chosen.features.size


def test_a_seat_sees_nothing_hidden(game):
    for step, tables in enumerate(positions(game)):
        seat = step % tables.game.players
        place = np.arange(tables.count), np.full(tables.count, seat)
        before, kept = tables.observe_seats(*place), tables.records.copy()
        tables.resample(seat, seed=step)
        has_chance = "counter" in str(tables.game.state)
        assert (tables.states != kept["state"]).any() == has_chance
        assert np.array_equal(tables.seats["choices"] > 0, kept["seats"]["choices"][:, : tables.game.players] > 0)
        assert all(map(np.array_equal, tables.observe_seats(*place), before))
        tables.records[:] = kept


def test_plain_python_rules_play_as_compiled_ones(game):
    matchup, seating = catalogue.make_matchup(game, ["random"], None, {})
    plain = type("Plain", (type(matchup.game),), {"compiled": False})()
    played = [
        Tables(each, 2, seating.policy("random"), matchup.against, max_cycles=120) for each in (matchup.game, plain)
    ]
    for tables in played:
        tables.reset(3)
    assert np.allclose(*(tables.seats["total"] for tables in played))
    assert np.allclose(*(tables.observe()[0] for tables in played), atol=1e-6)


def test_baselines_play_legally_in_their_scenarios(game):
    roster = catalogue.roster(game)
    matchups = [(scenario, roster.scenarios[scenario].yardstick) for scenario in roster.scenarios]
    for scenario, name in [*matchups, *((None, name) for name in roster.baselines)]:
        matchup, seating = catalogue.make_matchup(game, None, scenario, {})
        tables = Tables(matchup.game, 4, seating.policy(name), matchup.against)
        tables.reset(0)
        assert tables.records["status"].all()
        assert not tables.seats["illegal_moves"].any(), (scenario, name)
