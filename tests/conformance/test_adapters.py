"""Every adapter plays the same game, and none has the faults that users of similar packages hit."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import hagglegym
from hagglegym import UsageError
from tests.helpers import random_legal


def stacked(observations, key):
    return np.stack([view[key] for view in observations.values()])


def play_parallel(env, seed, rng):
    """A whole episode, as (observations, masks, actions, rewards) a step, and the last observations."""
    observations, _ = env.reset(seed=seed)
    steps = []
    while env.agents:
        for agent, view in observations.items():
            assert env.observation_space(agent).contains(view)
        before = stacked(observations, "observation"), stacked(observations, "action_mask")
        actions = random_legal(rng, before[1])
        observations, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        steps.append((*before, actions, np.array(list(rewards.values()))))
    return steps, stacked(observations, "observation")


@pytest.fixture
def episode(game):
    return play_parallel(hagglegym.parallel_env(game, max_cycles=500), 7, np.random.default_rng(0))


def test_aec_plays_as_parallel_and_pays_each_reward_once(game, episode):
    steps, last = episode
    env = hagglegym.env(game, max_cycles=500)
    env.reset(seed=7)
    returns = np.zeros(env.max_num_agents)
    for agent in env.agent_iter():
        seat, now = env.possible_agents.index(agent), env.tables.records["steps"][0]
        view, reward, terminated, truncated, _ = env.last()
        returns[seat] += reward
        over = terminated or truncated
        assert over == (now == len(steps))
        # Equal to the view before anybody moved, so earlier seats' moves stay sealed.
        assert np.array_equal(view["observation"], (last if over else steps[now][0])[seat])
        env.step(None if over else steps[now][2][seat])
    assert returns == pytest.approx(sum(step[3] for step in steps))


def test_arrays_play_as_parallel_and_keep_the_last_observation(game, episode):
    steps, last = episode
    env = hagglegym.batch(game, num_envs=3, max_cycles=500)
    observations, masks = env.reset(seed=5)  # so the third table has seed 7
    for seen, allowed, actions, rewards in steps:
        assert np.array_equal(observations[2], seen) and np.array_equal(masks[2], allowed)
        result = env.step(np.tile(actions, (3, 1)))
        observations, masks = result[:2]
        assert np.array_equal(result.reward[2], rewards)
    assert result.terminated[2] != result.truncated[2]
    assert np.array_equal(result.final_observation[-1], last)


def test_one_seat_plays_as_parallel_and_loses_no_reward(game, env_id):
    def first_or_last(view):
        last = view.action_mask.shape[1] - 1 - view.action_mask[:, ::-1].argmax(axis=1)
        return np.where(view.observation.view(np.uint32).sum(axis=1) % 3 == 0, view.action_mask.argmax(axis=1), last)

    def choose(observations, masks):
        return first_or_last(type("View", (), {"observation": observations, "action_mask": masks}))

    table = hagglegym.parallel_env(game, max_cycles=500)
    observations, _ = table.reset(seed=2)
    returns, steps = 0, 0
    while table.agents:
        actions = choose(stacked(observations, "observation"), stacked(observations, "action_mask"))
        observations, rewards, *_ = table.step(dict(zip(table.agents, actions, strict=True)))
        returns, steps = returns + np.array(list(rewards.values())), steps + 1

    for seat, skip in [(0, True), (1, True), (1, False)]:
        env = gymnasium.make(env_id, against=[first_or_last], seat=seat, skip_forced=skip, max_cycles=500)
        observation, info = env.reset(seed=2)
        total, elapsed, over = 0, [], False
        while not over:
            assert not skip or info["action_mask"].sum() > 1 or not elapsed
            action = choose(observation[None], info["action_mask"][None])[0]
            observation, reward, terminated, truncated, info = env.step(action)
            total, over = total + reward, terminated or truncated
            elapsed.append(info["elapsed"])
        assert total == pytest.approx(returns[seat])
        assert sum(elapsed) == steps and (skip or set(elapsed) == {1})
        assert np.array_equal(observation, observations[f"player_{seat}"]["observation"])


def test_native_vector_plays_as_separate_environments(env_id):
    native = gymnasium.make_vec(env_id, 3, max_cycles=40)
    separate = gymnasium.make_vec(env_id, 3, vectorization_mode="sync", max_cycles=40)
    assert type(native).__name__ == "GymVectorEnv"
    rng = np.random.default_rng(0)
    got, expected = native.reset(seed=4), separate.reset(seed=4)
    episodes = 0
    for _ in range(150):
        assert all(np.array_equal(a, b) for a, b in zip(got[:-1], expected[:-1], strict=True))
        assert data_equivalence(got[-1], {key: expected[-1][key] for key in got[-1]}, exact=True)
        actions = random_legal(rng, native.action_masks())
        got, expected = native.step(actions), separate.step(actions)
        episodes += (got[2] | got[3]).sum()
    assert episodes > 6


def test_native_vector_resets_some_tables_as_separate_environments_do(env_id):
    native, separate = (
        gymnasium.make_vec(env_id, 3, vectorization_mode=mode, max_cycles=40) for mode in ("vector_entry_point", "sync")
    )
    rng = np.random.default_rng(0)
    assert np.array_equal(native.reset(seed=[9, 2, 9])[0], separate.reset(seed=[9, 2, 9])[0])
    alone = gymnasium.make_vec(env_id, 1, max_cycles=40)
    assert np.array_equal(alone.reset(seed=[2])[0], alone.reset(seed=2)[0])
    for seed in (None, 5, [1, 7, 3]) * 4:
        actions, mask = random_legal(rng, native.action_masks()), rng.permutation([True, False, False])
        got, expected = (env.step(actions)[:4] for env in (native, separate))
        assert all(np.array_equal(a, b) for a, b in zip(got, expected, strict=True))
        assert np.array_equal(*(env.reset(seed=seed, options={"reset_mask": mask})[0] for env in (native, separate)))


def test_sb3_vector_plays_as_separate_environments(game, env_id):
    from stable_baselines3.common.vec_env import DummyVecEnv

    native = hagglegym.vec_env(game, 3, max_cycles=40)
    separate = DummyVecEnv([lambda: gymnasium.make(env_id, max_cycles=40)] * 3)
    native.seed(4), separate.seed(4)
    previous = native.reset()
    assert np.array_equal(previous, separate.reset())
    rng, endings = np.random.default_rng(0), 0
    for _ in range(150):
        kept = previous.copy()
        actions = random_legal(rng, native.action_masks())
        got, expected = native.step(actions), separate.step(actions)
        assert np.array_equal(previous, kept), "SB3 stores the previous observation after stepping"
        assert all(np.array_equal(a, b) for a, b in zip(got[:3], expected[:3], strict=True))
        for done, info, reference in zip(got[2], got[3], expected[3], strict=True):
            assert info["TimeLimit.truncated"] == reference["TimeLimit.truncated"]
            assert not done or np.array_equal(info["terminal_observation"], reference["terminal_observation"])
        previous, endings = got[0], endings + got[2].sum()
    assert endings > 6


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("face", ["one seat", "parallel"])
def test_a_copy_taken_mid_game_plays_on_alike(game, env_id, clone, face):
    env = gymnasium.make(env_id) if face == "one seat" else hagglegym.parallel_env(game)

    def play(env, steps):
        rng, seen = np.random.default_rng(steps), []
        tables = env.unwrapped.tables
        for _ in range(steps):
            if tables.records["status"][0]:
                seen.append(env.reset())
            actions = random_legal(rng, tables.observe()[1])
            seen.append(env.step(actions[0] if face == "one seat" else dict(zip(env.agents, actions, strict=True))))
        return seen

    env.reset(seed=1)
    play(env, 25)
    twin = clone(env)
    assert data_equivalence(tuple(play(env, 60)), tuple(play(twin, 60)), exact=True)


def test_a_seed_fixes_later_episodes_and_the_bots(env_id):
    def episodes(seed):
        env, seen = gymnasium.make(env_id, against=["random"], max_cycles=30), []
        for episode in range(12):
            _, info = env.reset(seed=None if episode else seed)
            over = False
            while not over:
                observation, reward, terminated, truncated, info = env.step(info["action_mask"].argmax())
                seen.append((observation.tobytes(), reward, info["seat"]))
                over = terminated or truncated
        return seen

    assert episodes(1) == episodes(1) != episodes(2)
    assert len({seat for *_, seat in episodes(1)}) > 1


def test_a_time_limit_is_no_true_ending(game, episode):
    length = len(episode[0])
    for limit in {1, length}:
        env = hagglegym.parallel_env(game, max_cycles=limit)
        env.reset(seed=7)
        for step in episode[0][:limit]:
            *_, terminations, truncations, _ = env.step(dict(zip(env.agents, step[2], strict=True)))
        true_ending = limit == length < 500
        assert set(terminations.values()) == {true_ending} and set(truncations.values()) == {not true_ending}


def test_masked_actions_are_replaced_and_flagged_or_raise(game, episode):
    now = next((now for now, step in enumerate(episode[0]) if not step[1].all()), None)
    if now is None:
        pytest.skip("no action is ever masked")
    lenient, strict = (hagglegym.parallel_env(game, illegal=mode) for mode in ("replace", "raise"))
    for env in lenient, strict:
        env.reset(seed=7)
        for step in episode[0][:now]:
            env.step(dict(zip(env.agents, step[2], strict=True)))
    _, masks, actions, _ = episode[0][now]
    seat, masked = np.argwhere(masks == 0)[0]
    agent, moves = f"player_{seat}", dict(zip(strict.agents, actions, strict=True))
    before = strict.tables.records.tobytes()
    with pytest.raises(UsageError, match=f"Action {masked} .* is masked for {agent}"):
        strict.step({**moves, agent: masked})
    assert strict.tables.records.tobytes() == before
    default = strict.game.rules.default_action(strict.tables.states[0], strict.game.config[0], seat)
    got, expected = lenient.step({**moves, agent: masked}), strict.step({**moves, agent: default})
    assert data_equivalence(got[:4], expected[:4])
    assert [name for name, info in got[4].items() if info["illegal_action"]] == [agent]


def faces(game, env_id):
    """Each adapter, with a function that gives all of its seats one action."""
    parallel, arrays = hagglegym.parallel_env(game), hagglegym.batch(game, 2)
    return [
        (hagglegym.env(game), lambda action: action),
        (parallel, lambda action: dict.fromkeys(parallel.possible_agents, action)),
        (gymnasium.make(env_id).unwrapped, lambda action: action),
        (gymnasium.make_vec(env_id, 2), lambda action: [action] * 2),
        (hagglegym.vec_env(game, 2), lambda action: [action] * 2),
        (arrays, lambda action: [[action] * arrays.game.players] * 2),
    ]


def test_bad_steps_get_clear_errors(game, env_id):
    for env, everywhere in faces(game, env_id):
        with pytest.raises(UsageError, match="reset"):
            env.step(everywhere(0))
        env.reset()
        before = env.tables.records.tobytes()
        for action in (-1, len(env.game.actions), 2**40):
            with pytest.raises(UsageError, match=f"Action {action} .* outside the space"):
                env.step(everywhere(action))
        for action in (0.5, float("nan"), "0", None, 2**70):
            with pytest.raises(UsageError, match="whole numbers"):
                env.step(everywhere(action))
        with pytest.raises(UsageError, match="shape"):
            env.step(everywhere([0, 0, 0]))
        assert env.tables.records.tobytes() == before
