"""Our network as a Stable-Baselines3 policy, which is what `hagglegym.PPO` trains."""

from enum import IntEnum
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy

from hagglegym.baselines.networks.actor_critic import ActorCritic, UsersNetwork
from hagglegym.baselines.networks.distribution import sample
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.records import Array


class MasksSeen(IntEnum):
    """In a policy's training. Saved models hold these numbers."""

    NONE = 0
    SOME = 1
    FORCED_MOVES = 2  # it was even asked where it had no choice, as happens inside wrappers


class MlpPolicy(ActorCritic, BasePolicy):
    masks_seen: int = MasksSeen.NONE

    def __init__(
        self, observation_space: Any, action_space: Any, network: UsersNetwork | None = None, **architecture: Any
    ) -> None:
        box = without_mask(observation_space)
        BasePolicy.__init__(self, box, action_space)
        ActorCritic.__init__(self, box, action_space, network, **architecture)
        self.has_users_network = network is not None

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
        rng: np.random.Generator | None = None,
    ) -> tuple[Array, tuple[Array, ...] | None]:
        """As Stable-Baselines3's. It also takes PettingZoo's dict of an observation and a mask."""
        if isinstance(observation, dict):
            action_masks = observation["action_mask"]
            observation = observation["observation"]
        if action_masks is None and self.masks_seen:
            raise UsageError(
                "This model learnt with action masks, and would play badly without them. Give `action_masks` to "
                "predict(), or evaluate with sb3_contrib.common.maskable.evaluation or hagglegym.evaluate_policies."
            )
        observations, batched = self.obs_to_tensor(observation)
        assert isinstance(observations, torch.Tensor)
        memory = self._memory_from(state, episode_start, len(observations))
        with torch.no_grad():
            logits, _, after = self(observations.float(), torch.as_tensor(memory, device=self.device))
        scores = logits.cpu().numpy()
        masks = np.ones(scores.shape, bool) if action_masks is None else np.array(action_masks, bool)
        masks = masks.reshape(scores.shape)
        if deterministic:
            actions = np.where(masks, scores, -np.inf).argmax(axis=1)
        else:
            actions, _ = sample(scores, masks, (rng or np.random.default_rng()).random(len(scores)))
        moves_on = (masks.sum(axis=1, keepdims=True) > 1) | (self.masks_seen == MasksSeen.FORCED_MOVES)
        state = (np.where(moves_on, after.cpu().numpy(), memory),) if self.memory else None
        return actions if batched else actions.squeeze(axis=0), state

    def _memory_from(self, state: tuple[Array, ...] | None, episode_start: Array | None, rows: int) -> Array:
        memory = self.blank_memory(rows) if state is None else state[0].copy()
        if episode_start is None:
            return memory
        if self.memory and state is None and not np.all(episode_start):
            raise UsageError(
                "This model has a memory, so predict() needs the `state` that it last returned. "
                "sb3-contrib's evaluate_policy drops that: use hagglegym.evaluate_policies."
            )
        memory[np.reshape(episode_start, -1).astype(bool)] = 0
        return memory

    def _predict(self, observation: Any, deterministic: bool = False) -> torch.Tensor:
        return torch.as_tensor(self.predict(observation.cpu().numpy(), deterministic=deterministic)[0])

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "network": self.encoder if self.has_users_network else None,
            **self.architecture.model_dump(mode="json"),
        }


def without_mask(space: Any) -> Any:
    """PettingZoo's space is a dict of the observation and its mask. Any other is returned as it is."""
    has_mask = isinstance(space, spaces.Dict) and space.keys() == {"observation", "action_mask"}
    return space["observation"] if has_mask else space
