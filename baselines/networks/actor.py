"""A trained network in a seat."""

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from scipy.special import softmax
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.networks.actor_critic import ActorCritic, Architecture
from hagglegym.baselines.networks.global_state import own_generator
from hagglegym.baselines.networks.sb3 import Network, SeatwisePolicy, logits_of
from hagglegym.baselines.runs.folder import OUR_PPO, WEIGHTS, Run
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import BatchPolicy, View
from hagglegym.envs.core.records import Array

BLOCK = 128  # rows in every forward pass: the last bits of a matrix product depend on its shape
LIBRARIES = ("hagglegym.", "stable_baselines3.", "sb3_contrib.", "torch.")


@dataclass(frozen=True)
class Actor:
    network: Any  # an `ActorCritic`, or a policy of Stable-Baselines3's
    sample: bool
    padded: bool = True  # opponents in training always meet the same batches, and can do without
    reward_scale: float = 1.0  # of its training
    shaped: bool = False  # by another policy's values, to which its own are only a correction

    def __call__(self, view: View) -> Array:
        if not self.sample:
            return self._legal_logits(view).argmax(axis=1)
        running = self.odds(view).cumsum(axis=1)
        return (running <= view.luck[:, None] * running[:, -1:]).sum(axis=1)

    def odds(self, view: View) -> Array:
        if not self.sample:
            return np.eye(view.action_mask.shape[1])[self(view)]
        return softmax(self._legal_logits(view).astype(float), axis=1)

    @cached_property
    def thread_safe(self) -> bool:
        """Unless the network holds code of a user's."""
        return all(type(part).__module__.startswith(LIBRARIES) for part in self.network.modules())

    @property
    def has_q_values(self) -> bool:
        return isinstance(self.network, DQNPolicy)

    @property
    def memory_size(self) -> int:
        return self.network.architecture.memory if isinstance(self.network, ActorCritic) else 0

    def appraise(self, observation: Array, mask: Array, seat: int, notes: dict[str, Any]) -> tuple[Array, float | None]:
        """One decision's odds or Q-values, and its value in the game's own units, if that needs no hidden state."""
        network = self.network
        inputs = inputs_for(network, observation[None], np.array([seat]))
        memory = np.array([notes.get("memory_before", np.zeros(self.memory_size))], np.float32)
        logits = np.where(mask, self._run(inputs, memory)[0][0], -np.inf).astype(float)
        if self.has_q_values:
            return logits / self.reward_scale, logits.max() / self.reward_scale
        with torch.inference_mode():
            tensors = [torch.as_tensor(array, device=network.device) for array in (inputs, memory)]
            if not isinstance(network, ActorCritic):
                return softmax(logits), network.predict_values(tensors[0]).item() / self.reward_scale
            value = network(*tensors)[1].item() / (network.reward_scale.item() or 1)
        return softmax(logits), None if network.architecture.hidden or self.shaped else value

    def _legal_logits(self, view: View) -> Array:
        """A memory moves on with each call."""
        before = np.zeros((len(view.observation), self.memory_size), np.float32)
        remembering = view.memory if self.memory_size else ()
        for row, notes in enumerate(remembering):
            before[row] = notes.get("memory", 0)
        logits, after = self._run(inputs_for(self.network, view.observation, view.seat), before)
        for row, notes in enumerate(remembering):
            notes.update(memory_before=before[row], memory=after[row])
        return np.where(view.action_mask, logits, -np.inf)

    def _run(self, inputs: Array, memory: Array) -> tuple[Array, Array]:
        """The logits, and the memory afterwards."""
        network = self.network
        count = len(inputs)
        block = BLOCK if self.padded else count
        blocks = (
            torch.as_tensor(np.pad(array, ((0, -count % block), (0, 0))), device=network.device).split(block)
            for array in (inputs, memory)
        )
        with torch.inference_mode() if self.padded else torch.no_grad():
            answers = [
                network(rows, past)[::2] if isinstance(network, ActorCritic) else (logits_of(network, rows), past)
                for rows, past in zip(*blocks, strict=True)
            ]
        logits, after = (torch.cat(parts)[:count].cpu().numpy() for parts in zip(*answers, strict=True))
        return logits, after


def inputs_for(network: torch.nn.Module, observations: Array, seats: Array) -> Array:
    return with_seats(observations, seats) if isinstance(network, SeatwisePolicy) else observations


def with_seats(observations: Array, seats: Array) -> Array:
    return np.column_stack([observations, seats.astype(np.float32)])


def seat_network(name: str, network: torch.nn.Module, sample: bool = False, padded: bool = True) -> BatchPolicy:
    return seat_actor(name, Actor(network, sample, padded))


def seat_actor(name: str, actor: Actor) -> BatchPolicy:
    return BatchPolicy(name, actor, sampling=actor.sample, odds=None if actor.memory_size else actor.odds)


def load_network(folder: Path, run: Run, game: Game[Any], own: Any = None) -> torch.nn.Module:
    """`own` is a user's network, which is left as it is."""
    spaces = observation_box(game), action_space(game)
    if run.recipe.get("algo") == OUR_PPO:
        architecture = Architecture().updated(run.network, "network")
        with own_generator():
            try:
                network = ActorCritic(*spaces, copy.deepcopy(own), **dict(architecture))
            except (TypeError, IndexError) as error:
                raise UsageError(f"Can't build the network of {folder}: {error}") from error
    else:
        network = Network().updated(run.network, "network").build(*spaces)
    try:
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        network.load_state_dict(weights)
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UsageError(f"{folder / WEIGHTS} is missing, damaged or from another network: {cause}") from None
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise UsageError(f"{folder / WEIGHTS} holds weights that are not finite.")
    return network.eval()


def weights_of(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Cloned, since they are kept, and since safetensors refuses tensors that share memory."""
    return {name: tensor.detach().cpu().clone() for name, tensor in network.state_dict().items()}
