"""A warm start: copy a teacher's moves, and learn what its positions are worth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from hagglegym.baselines.learned.actor import inputs_for
from hagglegym.envs.core.records import Array
from hagglegym.envs.datasets.collecting import lessons
from hagglegym.envs.engine.tables import Tables
from hagglegym.train.recipe import Recipe

VALUE_WEIGHT = 0.5


def imitate(policy: Any, tables: Tables, recipe: Recipe, advance: Callable[[int], None]) -> None:
    """`tables` bring the teacher, and were just reset. Each batch of its games is fresh, and is learnt from once."""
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
        if recipe.imitation_rate:
            optimizer.param_groups[0]["lr"] = recipe.imitation_rate * (1 - done / recipe.imitation_steps)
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
