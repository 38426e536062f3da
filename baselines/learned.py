"""A trained network in a seat."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from scipy.special import softmax

from hagglegym.baselines.networks import Network
from hagglegym.baselines.run_folder import WEIGHTS, Run
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.errors import UsageError
from hagglegym.envs.game import Game
from hagglegym.envs.policy import BatchPolicy, View
from hagglegym.envs.records import Array

BLOCK = 128  # rows in every forward pass: the last bits of a matrix product depend on its shape


@dataclass(frozen=True)
class Actor:
    network: MaskableActorCriticPolicy
    sample: bool

    def __call__(self, view: View) -> Array:
        if not self.sample:
            return self._legal_logits(view).argmax(axis=1)
        running = self.odds(view).cumsum(axis=1)
        return (running <= view.luck[:, None] * running[:, -1:]).sum(axis=1)

    def odds(self, view: View) -> Array:
        if not self.sample:
            return np.eye(view.action_mask.shape[1])[self(view)]
        return softmax(self._legal_logits(view).astype(float), axis=1)

    def _legal_logits(self, view: View) -> Array:
        return np.where(view.action_mask, self.logits(view.observation), -np.inf)

    def logits(self, observations: Array) -> Array:
        count = len(observations)
        padded = torch.from_numpy(np.pad(observations, ((0, -count % BLOCK), (0, 0))))
        network = self.network
        with torch.inference_mode():
            blocks = [
                network.action_net(network.mlp_extractor.forward_actor(network.pi_features_extractor(block)))
                for block in padded.to(network.device).split(BLOCK)
            ]
        return torch.cat(blocks)[:count].cpu().numpy()


def seat_network(name: str, network: MaskableActorCriticPolicy, sample: bool = False) -> BatchPolicy:
    actor = Actor(network, sample)
    return BatchPolicy(name, actor, sampling=sample, odds=actor.odds)


def load_network(folder: Path, run: Run, game: Game[Any]) -> MaskableActorCriticPolicy:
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


def weights_of(network: torch.nn.Module) -> bytes:
    """Cloned, since safetensors refuses tensors that share memory."""
    return safetensors.torch.save({name: tensor.cpu().clone() for name, tensor in network.state_dict().items()})
