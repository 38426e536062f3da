"""A warm start: copy a teacher's moves, and learn what its positions are worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from hagglegym.baselines.networks.actor import inputs_for
from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.networks.sb3 import logits_of
from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.core.records import Array
from hagglegym.envs.datasets.collecting import lessons
from hagglegym.envs.engine.tables import Tables
from hagglegym.train.plan import Plan
from hagglegym.train.ppo.envs import Observations, StepResult
from hagglegym.train.ppo.optimizer import MuonAndAdam
from hagglegym.train.ppo.rollouts import Collector
from hagglegym.train.ppo.threads import learning_threads

VALUE_WEIGHT = 0.5
MOST_ROWS = 1024  # in a minibatch, roughly
MOST_ROWS_FOR_SB3 = 256


def imitate(network: Any, plan: Plan, start: int) -> Iterator[int]:
    """Yields the number of decisions in each update, from `start` on. Each of the teacher's games is seen once."""
    recipe = plan.recipe
    tables = plan.tables.make(Batch, recipe.envs, teacher=plan.teacher).tables
    tables.reset(plan.table_seed(1 + start))
    policy = network
    most_rows = MOST_ROWS
    if not isinstance(network, ActorCritic):
        policy = ActorCritic(network.observation_space, network.action_space, _Heads(network).cpu()).to(plan.device)
        most_rows = MOST_ROWS_FOR_SB3
    env = _LessonEnv(tables, policy.architecture.hidden, network)
    rng = np.random.default_rng(tables.dealt(0))
    collector = Collector(env, policy, rng)
    optimizer = MuonAndAdam(policy, recipe.muon_ratio)
    update = recipe.rollout * tables.count
    with learning_threads(1):  # torch's own threads would make the weights depend on the number of cores
        for done in range(start, recipe.imitation_steps, update):
            rate = recipe.imitation_rate * (1 - done / recipe.imitation_steps) or recipe.learning_rate
            for _ in range(recipe.rollout):
                collector.step(env.lesson.action[0])
            collector.finish(recipe.gamma, recipe.gae_lambda, recipe.reward_scale)
            for rows in collector.rollout.shuffled(min(max(recipe.minibatches, update // most_rows), update), rng):
                batch = collector.rollout.replay(policy, rows)
                loss = VALUE_WEIGHT * (batch.values - batch.returns).square().mean() - batch.log_probs.mean()
                optimizer.step([optimizer.gradients(loss)], rate, recipe.max_grad_norm)
            yield update


class _Heads(torch.nn.Module):
    """A policy of Stable-Baselines3's, in the form of a user's network."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return logits_of(self.policy, inputs), self.policy.predict_values(inputs)


class _LessonEnv:
    """The teacher's games, as if the learner were playing them. The critic is told nothing hidden here."""

    def __init__(self, tables: Tables, hidden: int, network: Any) -> None:
        self._network = network
        self.num_agents = tables.count
        self._lessons = lessons(tables, 1)
        self._hidden = np.zeros((tables.count, hidden), np.float32)
        self.lesson = next(self._lessons)

    def observe(self) -> Observations:
        inputs = inputs_for(self._network, self.lesson.observation[0], self.lesson.seat[0])
        return Observations(np.arange(self.num_agents), inputs, self.lesson.action_mask[0], self._hidden)

    def step(self, agents: Array, actions: Array) -> StepResult:
        played = self.lesson
        self.lesson = next(self._lessons)
        return StepResult(played.reward[0], played.terminated[0] | played.truncated[0], np.zeros(0), None)
