"""A warm start: copy a teacher's moves, and learn what its positions are worth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from hagglegym.baselines.learned.actor import inputs_for
from hagglegym.envs.adapters.sb3 import SB3VecEnv
from hagglegym.train.recipe import Recipe

VALUE_WEIGHT = 0.5


def imitate(policy: Any, env: SB3VecEnv, recipe: Recipe, advance: Callable[[int], None]) -> None:
    """The teacher is `env`'s teacher. Each batch of its games is fresh, and is learnt from once."""
    buffer = MaskableRolloutBuffer(
        recipe.rollout,
        policy.observation_space,
        env.action_space,
        policy.device,
        recipe.gae_lambda,
        recipe.gamma,
        env.num_envs,
    )
    optimizer = torch.optim.Adam(policy.parameters(), recipe.learning_rate, fused=True)
    inputs, starts = inputs_for(policy, env.reset(), env.tables.caller_seats[:, 0]), np.ones(env.num_envs)

    infos = env.reset_infos

    @torch.no_grad()
    def values() -> torch.Tensor:
        return policy.predict_values(torch.as_tensor(inputs, device=policy.device))

    for done in range(0, recipe.imitation_steps, recipe.rollout * env.num_envs):
        if recipe.imitation_rate:
            optimizer.param_groups[0]["lr"] = recipe.imitation_rate * (1 - done / recipe.imitation_steps)
        buffer.reset()
        for _ in range(recipe.rollout):
            masks, actions = env.action_masks(), np.array([info["teacher_action"] for info in infos])
            env.step_async(actions)
            observations, rewards, dones, infos = env.step_wait()
            unused = torch.zeros(env.num_envs)
            buffer.add(inputs, actions, rewards * recipe.reward_scale, starts, values(), unused, action_masks=masks)
            inputs, starts = inputs_for(policy, observations, env.tables.caller_seats[:, 0]), dones
        buffer.compute_returns_and_advantage(values(), starts)
        for batch in buffer.get(min(256, recipe.rollout * env.num_envs)):
            guesses, log_chances, _ = policy.evaluate_actions(
                batch.observations, batch.actions.long().flatten(), batch.action_masks
            )
            loss = VALUE_WEIGHT * (guesses.flatten() - batch.returns).square().mean() - log_chances.mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        advance(recipe.rollout * env.num_envs)
