"""A warm start: copy a teacher's moves, and learn what its positions are worth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from hagglegym.baselines.networks.actor import inputs_for
from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.envs.core.records import Array
from hagglegym.envs.datasets.collecting import lessons
from hagglegym.envs.engine.tables import Tables
from hagglegym.train.ppo.envs import Observations, StepResult
from hagglegym.train.ppo.optimizer import MuonAndAdam
from hagglegym.train.ppo.rollouts import Collector
from hagglegym.train.ppo.threads import learning_threads
from hagglegym.train.recipe import Recipe

VALUE_WEIGHT = 0.5
MOST_ROWS = 1024  # in a minibatch, roughly


def imitate(policy: Any, tables: Tables, recipe: Recipe, advance: Callable[[int], None]) -> None:
    """The teacher is that of `tables`, which were just reset. Each batch of its games is learnt from once."""
    if isinstance(policy, ActorCritic):
        with learning_threads(1):  # torch's own threads would make the weights depend on the number of cores
            _imitate_with_ours(policy, tables, recipe, advance)
    else:
        _imitate_with_sb3(policy, tables, recipe, advance)


def _rate(recipe: Recipe, done: int) -> float:
    return recipe.imitation_rate * (1 - done / recipe.imitation_steps) or recipe.learning_rate


class _LessonEnv:
    """The teacher's games, as if the learner were playing them. The critic is told nothing hidden here."""

    def __init__(self, tables: Tables, hidden: int) -> None:
        self.num_agents, self._lessons, self._hidden = (
            tables.count,
            lessons(tables, 1),
            np.zeros((tables.count, hidden), np.float32),
        )
        self.lesson = next(self._lessons)

    def observe(self) -> Observations:
        return Observations(
            np.arange(self.num_agents), self.lesson.observation[0], self.lesson.action_mask[0], self._hidden
        )

    def step(self, agents: Array, actions: Array) -> StepResult:
        played, self.lesson = self.lesson, next(self._lessons)
        return StepResult(played.reward[0], played.terminated[0] | played.truncated[0], np.zeros(0), None)


def _imitate_with_ours(policy: ActorCritic, tables: Tables, recipe: Recipe, advance: Callable[[int], None]) -> None:
    env, rng = _LessonEnv(tables, policy.architecture.hidden), np.random.default_rng(tables.dealt(0))
    collector, optimizer = Collector(env, policy, rng), MuonAndAdam(policy, recipe.muon_ratio)
    update = recipe.rollout * tables.count
    for done in range(0, recipe.imitation_steps, update):
        for _ in range(recipe.rollout):
            collector.step(env.lesson.action[0])
        collector.finish(recipe.gamma, recipe.gae_lambda, recipe.reward_scale)
        for rows in collector.rollout.shuffled(min(max(recipe.minibatches, update // MOST_ROWS), update), rng):
            batch = collector.rollout.replay(policy, rows)
            loss = VALUE_WEIGHT * (batch.values - batch.returns).square().mean() - batch.log_probs.mean()
            optimizer.step([optimizer.gradients(loss)], _rate(recipe, done), recipe.max_grad_norm)
        advance(update)


def _imitate_with_sb3(policy: Any, tables: Tables, recipe: Recipe, advance: Callable[[int], None]) -> None:
    buffer = MaskableRolloutBuffer(
        recipe.rollout,
        policy.observation_space,
        policy.action_space,
        policy.device,
        recipe.gae_lambda,
        recipe.gamma,
        tables.count,
    )
    optimizer = torch.optim.Adam(policy.parameters(), recipe.learning_rate, fused=True)
    stream, unused = lessons(tables, recipe.rollout), torch.zeros(tables.count)

    @torch.no_grad()
    def values(inputs: Array) -> torch.Tensor:
        return policy.predict_values(torch.as_tensor(inputs, device=policy.device))

    for done in range(0, recipe.imitation_steps, recipe.rollout * tables.count):
        optimizer.param_groups[0]["lr"] = _rate(recipe, done)
        buffer.reset()
        lesson = next(stream)
        rewards = lesson.reward.astype(np.float32) * recipe.reward_scale
        for time in range(recipe.rollout):
            inputs = inputs_for(policy, lesson.observation[time], lesson.seat[time])
            actions, masks, starts = lesson.action[time], lesson.action_mask[time], lesson.first[time]
            buffer.add(inputs, actions, rewards[time], starts, values(inputs), unused, action_masks=masks)
        following = inputs_for(policy, lesson.next_observation, lesson.next_seat)
        buffer.compute_returns_and_advantage(values(following), lesson.terminated[-1] | lesson.truncated[-1])
        for batch in buffer.get(min(256, recipe.rollout * tables.count)):
            guesses, log_chances, _ = policy.evaluate_actions(
                batch.observations, batch.actions.long().flatten(), batch.action_masks
            )
            loss = VALUE_WEIGHT * (guesses.flatten() - batch.returns).square().mean() - log_chances.mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        advance(recipe.rollout * tables.count)
