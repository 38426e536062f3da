"""A trained network in a seat."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from scipy.special import softmax
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.learned.networks import Network, SeatwisePolicy, logits_of
from hagglegym.baselines.learned.run_folder import WEIGHTS, Run
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import BatchPolicy, View
from hagglegym.envs.core.records import Array

BLOCK = 128  # rows in every forward pass: the last bits of a matrix product depend on its shape


@dataclass(frozen=True)
class Actor:
    network: BasePolicy
    sample: bool
    padded: bool = True  # opponents in training always meet the same batches, and can do without
    reward_scale: float = 1.0  # of its training

    def __call__(self, view: View) -> Array:
        if not self.sample:
            return self._legal_logits(view).argmax(axis=1)
        running = self.odds(view).cumsum(axis=1)
        return (running <= view.luck[:, None] * running[:, -1:]).sum(axis=1)

    def odds(self, view: View) -> Array:
        if not self.sample:
            return np.eye(view.action_mask.shape[1])[self(view)]
        return softmax(self._legal_logits(view).astype(float), axis=1)

    @property
    def has_q_values(self) -> bool:
        return isinstance(self.network, DQNPolicy)

    def appraise(self, observation: Array, mask: Array, seat: int) -> tuple[Array, float]:
        """One decision's odds or Q-values, and its value in the game's own units."""
        inputs = inputs_for(self.network, observation[None], np.array([seat]))
        logits = np.where(mask, self.logits(inputs)[0], -np.inf).astype(float)
        if self.has_q_values:
            return logits / self.reward_scale, logits.max() / self.reward_scale
        critic: Any = self.network
        with torch.inference_mode():
            value = critic.predict_values(torch.from_numpy(inputs).to(critic.device)).item()
        return softmax(logits), value / self.reward_scale

    def _legal_logits(self, view: View) -> Array:
        return np.where(view.action_mask, self.logits(inputs_for(self.network, view.observation, view.seat)), -np.inf)

    def logits(self, observations: Array) -> Array:
        count = len(observations)
        if not self.padded:
            with torch.no_grad():
                return logits_of(self.network, torch.from_numpy(observations).to(self.network.device)).cpu().numpy()
        padded = torch.from_numpy(np.pad(observations, ((0, -count % BLOCK), (0, 0))))
        with torch.inference_mode():
            blocks = [logits_of(self.network, block) for block in padded.to(self.network.device).split(BLOCK)]
        return torch.cat(blocks)[:count].cpu().numpy()


def inputs_for(network: BasePolicy, observations: Array, seats: Array) -> Array:
    return with_seats(observations, seats) if isinstance(network, SeatwisePolicy) else observations


def with_seats(observations: Array, seats: Array) -> Array:
    return np.column_stack([observations, seats.astype(np.float32)])


def seat_network(
    name: str, network: BasePolicy, sample: bool = False, padded: bool = True, reward_scale: float = 1.0
) -> BatchPolicy:
    actor = Actor(network, sample, padded, reward_scale)
    return BatchPolicy(name, actor, sampling=sample, odds=actor.odds)


def load_network(folder: Path, run: Run, game: Game[Any]) -> BasePolicy:
    network = Network().updated(run.network, "network").build(observation_box(game), action_space(game))
    try:
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        network.load_state_dict(weights)
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UsageError(f"{folder / WEIGHTS} is missing, damaged or from another network: {cause}") from None
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise UsageError(f"{folder / WEIGHTS} holds weights that are not finite.")
    network.set_training_mode(False)
    return network


def weights_of(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Cloned, since they are kept, and since safetensors refuses tensors that share memory."""
    return {name: tensor.detach().cpu().clone() for name, tensor in network.state_dict().items()}
