"""Every game opens and plays past its end in every library that the docs name, through each usual route."""

import gymnasium
import numpy as np
import pytest

import hagglegym

pytestmark = [pytest.mark.ecosystem, pytest.mark.filterwarnings("ignore")]

SHORT = {"max_cycles": 4}
TABLES = pytest.mark.parametrize("table", [SHORT, {**SHORT, "against": "random"}], ids=["all seats", "among bots"])


def test_gymnasium_converts_a_flat_info_to_tensors(env_id):
    pytest.importorskip("array_api_compat")
    import torch

    single = gymnasium.wrappers.NumpyToTorch(gymnasium.make(env_id, flat_info=True, **SHORT))
    vector = gymnasium.wrappers.vector.NumpyToTorch(gymnasium.make_vec(env_id, 2, flat_info=True, **SHORT))
    for env in single, vector:
        info = env.reset(seed=0)[1]
        over = False
        while not over:
            *_, terminated, truncated, info = env.step(info["action_mask"].argmax(-1))
            over = torch.as_tensor(terminated | truncated).any()
            assert all(isinstance(value, torch.Tensor) for value in info.values())


def test_minari_records_a_flat_info(env_id, tmp_path, monkeypatch):
    pytest.importorskip("jax")
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make(env_id, flat_info=True, **SHORT), record_infos=True)
    masks = []
    for _ in range(8):  # it draws the seeds
        masks.append(env.reset()[1]["action_mask"])
        while not any(env.step(0)[2:4]):
            pass
    episodes = list(env.create_dataset("ours-v0"))
    assert np.array_equal([episode.infos["action_mask"][0] for episode in episodes], masks)
    assert all(len(values) == len(episode) + 1 for episode in episodes for values in episode.infos.values())


def test_torchrl_opens_one_seat(env_id):
    envs = pytest.importorskip("torchrl.envs")
    for env in (
        envs.GymEnv(env_id, **SHORT),
        envs.GymEnv(env_id, frame_skip=2, categorical_action_encoding=True, **SHORT),
        envs.GymWrapper(gymnasium.make(env_id, **SHORT)),
        envs.SerialEnv(2, lambda: envs.GymEnv(env_id, **SHORT)),
    ):
        envs.check_env_specs(env)
        assert env.rollout(6, break_when_any_done=False)["next", "done"].any()


def test_torchrl_opens_vectors(env_id):
    envs = pytest.importorskip("torchrl.envs")
    by_hand = {"autoreset_mode": gymnasium.vector.AutoresetMode.DISABLED}
    for env in (
        envs.GymWrapper(gymnasium.make_vec(env_id, 2, "sync", by_hand, **SHORT)),
        envs.GymWrapper(gymnasium.make_vec(env_id, 2, **by_hand, **SHORT)),
        envs.GymWrapper(gymnasium.make_vec(env_id, 2, **by_hand, flat_info=True, **SHORT)),
    ):
        assert env.rollout(6, break_when_any_done=False)["next", "done"].any(1).all()
        env.close()


def test_torchrl_opens_processes():
    env = pytest.importorskip("torchrl.envs").GymEnv(
        "hagglegym:hagglegym/Market-v0", num_envs=2, flat_info=True, **SHORT
    )
    assert env.rollout(6, break_when_any_done=False)["next", "done"].any(1).all()
    env.close()


@TABLES
@pytest.mark.parametrize("make", [hagglegym.parallel_env, hagglegym.env])
def test_torchrl_opens_pettingzoo(game, make, table):
    envs = pytest.importorskip("torchrl.envs")
    inner = make(game, illegal="raise", flat_info=True, **table)
    group = {"agents": inner.possible_agents}
    env = envs.PettingZooWrapper(inner, group_map=group, use_mask=True, categorical_actions=True, seed=0)
    last = env.rollout(100)[-1]["next"]
    figures = {f"statistics_{name}" for name in inner.game.statistics(inner.tables.states)}
    assert last["done"].all() and {"illegal_action", *figures} <= set(last["agents", "info"].keys())
    assert game != "market" or "last_bid_price" in last["agents", "info"]


@TABLES
def test_supersuit_opens_pettingzoo(game, table):
    supersuit = pytest.importorskip("supersuit")
    from stable_baselines3.common.vec_env import VecMonitor

    env = hagglegym.parallel_env(game, **table)
    env = supersuit.observation_lambda_v0(env, lambda view, _: view["observation"], lambda space: space["observation"])
    env = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.frame_stack_v1(env, 2))
    env = VecMonitor(supersuit.concat_vec_envs_v1(env, 2, base_class="stable_baselines3"))
    env.reset()
    infos = [info for _ in range(4) for info in env.step(np.zeros(env.num_envs, int))[3]]
    assert sum("episode" in info and "statistics" in info for info in infos) >= env.num_envs


@pytest.mark.parametrize("processes", [0, 2])
def test_supersuits_copies_play_different_deals_that_repeat_with_the_seed(processes):
    supersuit = pytest.importorskip("supersuit")

    def first_views(seed):
        env = hagglegym.parallel_env("auction")
        env = supersuit.observation_lambda_v0(env, lambda view, _: view["observation"], lambda box: box["observation"])
        env.reset(seed=seed)
        copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8, num_cpus=processes)
        views = [view.tobytes() for view in copies.reset()[0].reshape(8, -1)]
        copies.close()
        return views

    assert first_views(1) == first_views(1)
    assert len({*first_views(1), *first_views(2), *first_views(None)}) == 24


@pytest.mark.parametrize("route", ["gymnasium", "all seats", "among bots"])
def test_tianshou_collects(game, env_id, route):
    pytest.importorskip("tianshou")
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentPolicy
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Masked
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.net.common import Net

    def make():
        if route == "gymnasium":
            return gymnasium.make(env_id, **SHORT)
        return PettingZooEnv(hagglegym.env(game, against="random" if route == "among bots" else None, **SHORT))

    env = make()
    if route == "gymnasium":
        network = Net(state_shape=env.observation_space.shape, action_shape=env.action_space.n)
        policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space)
    else:
        policy = MultiAgentPolicy({agent: Masked(env.action_space).policy for agent in env.agents})
    collector = Collector(policy, DummyVectorEnv([make] * 2), VectorReplayBuffer(400, 2))
    assert collector.collect(n_episode=3, reset_before_collect=True).n_collected_episodes == 3
    assert collector.buffer.sample(0)[0].done.sum() == 3


@pytest.mark.parametrize("route", ["gymnasium", "parallel", "parallel among bots", "aec", "aec among bots"])
def test_rllib_samples(game, env_id, route, request, monkeypatch):
    pytest.importorskip("tree")
    monkeypatch.setenv("RAY_ADDRESS", request.getfixturevalue("address"))  # so that it starts no cluster of its own
    from ray import tune
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module import FlattenObservations
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv

    config = PPOConfig().rl_module(model_config={"fcnet_hiddens": [8]})
    if route == "gymnasium":
        runner = SingleAgentEnvRunner(config=config.environment(env_id, env_config=SHORT))
    else:
        wrapper, make = (
            (PettingZooEnv, hagglegym.env) if "aec" in route else (ParallelPettingZooEnv, hagglegym.parallel_env)
        )
        table = {**SHORT, "against": "random"} if "bots" in route else SHORT
        tune.register_env("game", lambda _: wrapper(make(game, **table)))
        config.environment("game").multi_agent(policies=["all"], policy_mapping_fn=lambda *_, **__: "all")
        config.env_runners(env_to_module_connector=lambda *_, **__: FlattenObservations(multi_agent=True))
        runner = MultiAgentEnvRunner(config=config)
    assert [episode.is_done for episode in runner.sample(num_episodes=2)] == [True, True]
