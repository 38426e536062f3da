"""Whatever a user passes either works or gets a clear error."""

import contextlib
import warnings

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hagglegym
from benchmarks.soak import Fault, soak
from hagglegym import UsageError, catalogue
from hagglegym.envs.adapters import common
from hagglegym.envs.engine.layouts import table_layout
from hagglegym.envs.engine.tables import Tables
from tests.helpers import random_legal

pytestmark = pytest.mark.rules

NONSENSE = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5), st.lists(st.integers(), max_size=2)
)


@pytest.mark.slow
def test_a_short_soak_finds_no_fault(env_id):
    assert soak(env_id, 400_000).episodes > 0


def test_a_soak_notices_an_observation_out_of_bounds(monkeypatch):
    monkeypatch.setattr(common, "observation_box", lambda game: gymnasium.spaces.Box(-10, 0.5, (game.features.size,)))
    with pytest.raises(Fault, match="out of bounds"):
        soak("hagglegym/Market-v0", 1000)


def values_for(field):
    """Its limits and what lies between them, or else nonsense."""
    limits = [getattr(limit, "ge", getattr(limit, "le", None)) for limit in field.metadata]
    if len(limits) < 2:
        return st.one_of(st.sampled_from(getattr(field.annotation, "__args__", (True, False))), NONSENSE)
    between = (st.integers if field.annotation is int else st.floats)(*limits)
    return st.one_of(st.sampled_from(limits), between, st.sampled_from(limits).map(str), between.map(str), NONSENSE)


def is_compiled_like(chosen, usual):
    return (table_layout(chosen), chosen.config.dtype, chosen.features.dtype) == (
        table_layout(usual),
        usual.config.dtype,
        usual.features.dtype,
    )


@settings(max_examples=80)
@given(data=st.data())
def test_any_settings_play_within_bounds_or_are_refused(game, data):
    usual = catalogue.make_game(game, {})
    fields = type(usual.settings).model_fields
    names = data.draw(st.lists(st.sampled_from(list(fields)), min_size=1, max_size=3, unique=True))
    changes = {name: data.draw(values_for(fields[name]), name) for name in names}
    try:
        with warnings.catch_warnings(action="ignore"):
            chosen = catalogue.make_game(game, changes)
    except UsageError as error:
        assert any(name in str(error) for name in fields)
        return
    chosen.compiled = is_compiled_like(chosen, usual)  # other sizes of record would each take a compile
    if not chosen.compiled and chosen.players > 16:
        return
    tables, rng = Tables(chosen, 8 if chosen.compiled else 1), np.random.default_rng(0)
    tables.reset(0)
    for _ in range(120 if chosen.compiled else 2):
        observations, masks = tables.observe()
        assert ((chosen.features.low <= observations) & (observations <= chosen.features.high)).all()
        outcome = tables.step(random_legal(rng, masks))
        assert np.isfinite(outcome.reward).all()
        tables.deal(np.flatnonzero(outcome.status))


@given(actions=st.lists(st.one_of(st.integers(0, 1), st.integers(-2, 800), NONSENSE), max_size=30))
def test_a_refused_action_leaves_the_game_as_it_was(env_id, actions):
    env, twin = (gymnasium.make(env_id, against=["random"]).unwrapped for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    for action in actions:
        with contextlib.suppress(UsageError):
            observation, reward, *_ = env.step(action)
            assert action in range(env.action_space.n)
            assert observation in env.observation_space and reward == twin.step(int(action))[1]
    assert env.tables.records.tobytes() == twin.tables.records.tobytes()


@given(moves=st.dictionaries(st.sampled_from(["player_0", "player_1", "x"]), st.one_of(st.integers(0, 3), NONSENSE)))
def test_a_refused_joint_action_leaves_the_game_as_it_was(game, moves):
    env = hagglegym.parallel_env(game)
    env.reset(seed=0)
    before = env.tables.states.tobytes()
    try:
        env.step({**dict.fromkeys(env.agents[2:], 0), **moves})
    except UsageError:
        assert env.tables.states.tobytes() == before
    else:
        assert env.tables.records["steps"] == 1
