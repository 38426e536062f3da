"""Tianshou: a masked DQN learns to deal with a proud opponent in the ultimatum game."""

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import hagglegym

ITERATIONS, STEPS, UPDATES, TABLES = 5, 200, 40, 4


def make() -> PettingZooEnv:
    """Tianshou's PettingZoo wrapper passes the action mask on, so the learner is the one agent of an AEC game."""
    return PettingZooEnv(hagglegym.env("ultimatum", against="proud", coins=10, illegal="raise"))


def main() -> None:
    np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator)
    torch.manual_seed(0)
    env, tables = make(), DummyVectorEnv([make] * TABLES)
    tables.seed(0)
    inputs, actions = env.observation_space["observation"].shape, env.action_space.n
    network = Net(state_shape=inputs, action_shape=actions, hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=1.0)
    learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=0.01), gamma=1.0)
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[learner], env=env)
    collector = Collector(algorithm, tables, VectorReplayBuffer(ITERATIONS * STEPS, TABLES), exploration_noise=True)
    collector.reset()
    with policy_within_training_step(algorithm.policy), policy_within_training_step(policy):
        for iteration in range(1, ITERATIONS + 1):
            print(f"coins kept out of 10: {collector.collect(n_step=STEPS).returns.mean():.2f}")
            for _ in range(UPDATES):
                algorithm.update(collector.buffer, sample_size=128)
            policy.set_eps_training(max(0.0, 1 - iteration / (ITERATIONS - 1)))


if __name__ == "__main__":
    main()
