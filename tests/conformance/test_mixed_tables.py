"""Several learners among bots play the very games that a table of all seats plays."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test

import hagglegym
from hagglegym import UsageError
from tests.helpers import random_legal

LIMIT = 300


def by_observation(observations, masks):
    """A fixed function of what a seat sees, so that every interface must give the same game."""
    first, last = masks.argmax(axis=-1), masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)
    return np.where(observations.view(np.uint32).sum(axis=-1) % 3 == 0, first, last)


def bot(view):
    return by_observation(view.observation, view.action_mask)


def learners_in(game):
    return min(2, len(hagglegym.parallel_env(game).possible_agents) - 1)


@pytest.fixture
def reference(game):
    """The all-seat game of seed 3: its observations, who had a choice, its rewards, and its last step."""
    env, steps = hagglegym.batch(game, 1, max_cycles=LIMIT), []
    observations, masks = env.reset(seed=3)
    while True:
        step = env.step(by_observation(observations, masks))
        steps.append((observations[0], masks[0].sum(axis=-1) > 1, step.reward[0]))
        observations, masks = step[:2]
        if step.terminated[0] or step.truncated[0]:
            return *map(np.array, zip(*steps, strict=True)), step


def expected_for(seat, reference):
    """What it sees at each decision, and what it earns and waits until the next. The first also gets all before."""
    observations, choosing, rewards, _ = reference
    times = np.flatnonzero(choosing[:, seat])
    bounds = [0, *times[1:], len(rewards)]
    return observations[times, seat], np.add.reduceat(rewards[:, seat], bounds[:-1]), np.diff(bounds)


@pytest.mark.parametrize("flat", [False, True])
def test_arrays_pay_each_decision_what_followed_it(game, reference, flat):
    count = learners_in(game)
    env = hagglegym.batch(game, 1, learners=count, against=[bot], max_cycles=LIMIT)
    observations, masks = env.reset(seed=3)
    seats, acting, over = env.seat[0], env.acting, False
    seen, paid = [[] for _ in seats], [[] for _ in seats]
    while not over:
        assert np.array_equal(acting, masks.sum(axis=-1) > 1)
        for learner in np.flatnonzero(acting[0]):
            seen[learner].append(observations[0, learner])
        actions = by_observation(observations, masks)
        step = env.step(actions[acting] if flat else actions)
        observations, masks, acting, over = *step[:2], step.acting, step.terminated[0] or step.truncated[0]
        assert not step.reward[step.elapsed == 0].any()
        for learner in np.flatnonzero(step.elapsed[0]):
            paid[learner].append((step.reward[0, learner], step.elapsed[0, learner]))
    last = reference[-1]
    for learner, seat in enumerate(seats):
        views, rewards, waits = expected_for(seat, reference)
        assert np.array_equal(np.reshape(seen[learner], views.shape), views)
        np.testing.assert_allclose(paid[learner], np.column_stack([rewards, waits]), atol=1e-9)
    assert np.array_equal(step.final_observation[0], last.final_observation[0, seats])
    assert step.info["opponents"].tolist() == [["bot"] * (env.game.players - count)]
    for name, figures in last.info["statistics"].items():
        np.testing.assert_array_equal(step.info["statistics"][name], figures[:, seats])


def test_pettingzoo_among_bots_earns_the_same_and_passes_its_tests(game, reference):
    options = {"learners": learners_in(game), "against": [bot], "max_cycles": LIMIT}
    aec, parallel = hagglegym.env(game, **options), hagglegym.parallel_env(game, **options)
    aec.reset(seed=3)
    returns = dict.fromkeys(aec.agents, 0.0)
    for agent in aec.agent_iter():
        view, reward, terminated, truncated, _ = aec.last()
        returns[agent] += reward
        aec.step(None if terminated or truncated else by_observation(view["observation"], view["action_mask"]))
    (views, infos), earned = parallel.reset(seed=3), dict.fromkeys(returns, 0.0)
    while parallel.agents:
        moves = {agent: by_observation(view["observation"], view["action_mask"]) for agent, view in views.items()}
        views, rewards, _, _, infos = parallel.step(moves)
        earned = {agent: earned[agent] + rewards[agent] for agent in earned}
    expected = {agent: reference[2][:, info["seat"]].sum() for agent, info in infos.items()}
    assert returns == pytest.approx(expected) and earned == pytest.approx(expected)
    api_test(aec, num_cycles=20), parallel_api_test(parallel, num_cycles=20)


def test_a_bot_is_told_the_rewards_and_waits_that_a_learner_gets(game, reference):
    told = {}

    def listener(view):
        for seat, *pair in zip(view.seat, view.reward, view.elapsed, strict=True):
            told.setdefault(seat, []).append(pair)
        return [view.actions[action] for action in bot(view)]

    env = hagglegym.batch(game, 1, against=[listener], max_cycles=LIMIT).tables
    env.reset(3)
    while not env.records["status"][0]:
        env.step(by_observation(*env.observe()))
    assert told
    for seat, pairs in told.items():
        _, rewards, waits = expected_for(seat, reference)
        np.testing.assert_allclose(pairs, [(0, 0), *zip(rewards[:-1], waits[:-1], strict=True)], atol=1e-9)


def test_a_teacher_advises_what_it_would_play_itself(game, env_id):
    teacher = hagglegym.describe_game(game)["scenarios"][0]["yardstick"]
    env = gymnasium.make(env_id, teacher=teacher, seat=1, max_cycles=LIMIT, illegal="raise")
    (_, info), total, over = env.reset(seed=3), 0.0, False
    while not over:
        _, reward, terminated, truncated, info = env.step(info["teacher_action"])
        total, over = total + reward, terminated or truncated
    lineup = env.unwrapped.tables.lineup
    itself = type(env.unwrapped.tables)(env.unwrapped.game, 1, lineup[-1], lineup[1:-1], max_cycles=LIMIT)
    itself.start(3, 0, 1)
    assert total == pytest.approx(itself.seats["total"][0, 1])


def test_a_critic_sees_its_own_view_and_what_is_hidden_from_it(game):
    env, rng = hagglegym.batch(game, 8, learners=learners_in(game), against="random"), np.random.default_rng(0)
    observations, masks = env.reset(seed=0)
    for _ in range(150):
        observations, masks, *_ = env.step(random_legal(rng, masks))
    critic, size = env.critic_observation(), observations.shape[-1]
    assert np.array_equal(critic[..., :size], observations) and env.critic_observation_space.contains(critic[0, 0])
    if game == "trading":
        rival = env.tables.states["seats"][np.arange(8), (env.seat[:, 0] + 1) % 4]
        assert rival["hand"].any() and np.array_equal(4 * critic[:, 0, size : size + 5], rival["hand"])
    elif game == "auction":
        assert 100 * critic[:, 0, -1] == pytest.approx(
            env.tables.states["signals"][np.arange(8), (env.seat[:, 0] - 1) % 4]
        )
    else:
        following = env.tables.observe_seats(np.arange(8), (env.seat[:, 0] + 1) % env.game.players)[0]
        assert np.array_equal(critic[:, 0, size : 2 * size], following)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_curriculum_plays_on_alike(clone):
    env = hagglegym.batch("dilemma", 4, against={"joss": 1, "grudger": 2}, vary={"rounds": (2, 5)}, teacher="gradual")
    env.reset(seed=0)
    twin = clone(env)
    for one in env, twin:
        one.set_opponents("random")
    for _ in range(20):
        assert np.array_equal(env.step(env.teacher_action).reward, twin.step(twin.teacher_action).reward)


def test_learners_take_every_arrangement_of_seats_equally_often():
    env = hagglegym.batch("auction", 12_000, learners=2)
    env.reset(seed=0)
    counts = np.unique(env.seat, axis=0, return_counts=True)[1]
    assert len(counts) == 12 and np.abs(counts - 1000).max() < 130
    fixed = hagglegym.batch("auction", 3, learners=2, seat=[3, 1])
    assert fixed.step(fixed.reset(seed=0)[1].argmax(axis=-1)).seat.tolist() == [[3, 1]] * 3


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"learners": 4, "against": "shader"}, "learners must be a whole number from 1 to 3"),
        ({"learners": 0}, "learners"),
        ({"learners": 2, "seat": 1}, "each of 2 learners"),
        ({"learners": 2, "seat": [1, 1]}, "different seat"),
        ({"seat": 1}, "needs opponents"),
        ({"teacher": "shader,wary"}, "one teacher"),
    ],
)
def test_impossible_tables_are_refused(options, cause):
    with pytest.raises(UsageError, match=cause):
        hagglegym.batch("auction", **options)
