"""The network of our own PPO: an encoder, an optional memory, and heads for the actions and the value."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from hagglegym.baselines.networks.bodies import Entities, EntityEncoder, EntityHead, OutputLayer, layers
from hagglegym.baselines.networks.distribution import MASKED
from hagglegym.baselines.networks.sb3 import BellHead, own_design
from hagglegym.envs.compiled import run_compiled
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.records import Array
from hagglegym.envs.core.settings import Settings, setting

UsersNetwork: TypeAlias = nn.Module | Callable[[int, int], nn.Module]

ACTIVATIONS: dict[str, Any] = {"tanh": nn.Tanh, "relu": partial(nn.ReLU, inplace=True)}


class Architecture(Settings):
    """Plain data, so that a run folder needs no pickle."""

    width: int = setting(64, "units in each hidden layer", 1, 4096)
    depth: int = setting(2, "hidden layers", 0, 16)
    activation: Literal["tanh", "relu"] = setting("relu", "between layers")
    head: Literal["free", "bell"] = setting("free", "a logit for each action, or a bell over ordered actions")
    entity_width: int = setting(32, "units for each repeated entity; 0 gives plain layers", 0, 4096)
    memory: int = setting(0, "units of recurrent memory", 0, 4096)
    design: str = setting("", "a game whose own network to use")
    # The learner fills in the rest.
    entities: tuple[Entities, ...] = setting((), "where the game's repeated entities are")
    hidden: int = setting(0, "numbers that only the critic sees", 0, 10**7)
    module: str = setting("", "the name of a user's own torch module")


class Sequences(NamedTuple):
    """For a memory: how rows follow each other. Without this, each row is one step of a sequence of its own."""

    step: Tensor  # of each row in its sequence
    sequence: Tensor  # of each row
    length: int  # of the longest


class ActorCritic(BasePolicy):
    """`network` is a user's module, or makes one from the numbers of inputs and actions.

    It may return features, to which the memory and the heads are added, or else `(logits, values)`.
    """

    reward_scale: Tensor  # values are in rewards times this. It is 0 until the learner has chosen it

    def __init__(
        self,
        observation_space: spaces.Box,
        action_space: spaces.Discrete,
        network: UsersNetwork | None = None,
        **architecture: Any,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.architecture = shape = Architecture().updated(architecture, "network")
        inputs, actions, activation = observation_space.shape[0], int(action_space.n), ACTIVATIONS[shape.activation]
        self.register_buffer("reward_scale", torch.zeros(()))
        self.encoder = self._make_encoder(inputs, actions, network).eval()
        encoded, width = self._probe(inputs, actions), 1  # a network with its own heads passes on only its value
        self.actor: nn.Module | None = None
        if isinstance(self.encoder, EntityEncoder):
            width = encoded[0].shape[1]
            self.actor = EntityHead(width + shape.memory, actions, shape.entities, shape.entity_width, activation)
        elif isinstance(encoded, Tensor):
            width = encoded.shape[1]
            self.actor = (BellHead if shape.head == "bell" else OutputLayer)(width + shape.memory, actions)
        elif shape.memory:
            raise UsageError("A network that gives its own logits can't be given a memory. Let it give features.")
        self.memory = nn.GRU(width, shape.memory) if shape.memory else None
        seen = width + shape.memory + shape.hidden
        if shape.hidden:
            self.critic: nn.Module = layers(seen, shape.width, 1, activation).append(OutputLayer(shape.width, 1))
        else:
            self.critic = OutputLayer(seen, 1) if self.actor else nn.Identity()

    def _make_encoder(self, inputs: int, actions: int, network: UsersNetwork | None) -> nn.Module:
        shape = self.architecture
        if network is not None:
            module = network if isinstance(network, nn.Module) or not callable(network) else network(inputs, actions)
            if not isinstance(module, nn.Module):
                raise UsageError(f"`network` should be a torch module, or make one, not {network!r}.")
            return module
        if shape.design:
            return own_design(shape, inputs, actions)
        sizes = shape.width, shape.depth, ACTIVATIONS[shape.activation]
        if shape.entities and shape.entity_width and shape.head == "free":
            return EntityEncoder(inputs, shape.entities, shape.entity_width, *sizes)
        return layers(inputs, *sizes)

    def _probe(self, inputs: int, actions: int) -> Any:
        try:
            with torch.no_grad():
                encoded = self.encoder(torch.zeros(2, inputs))
        except RuntimeError as error:
            raise UsageError(f"The network can't read observations of {inputs} numbers: {error}") from error
        features = isinstance(encoded, Tensor) and encoded.ndim == 2
        heads = isinstance(encoded, tuple) and len(encoded) == 2 and encoded[0].shape == (2, actions)
        if not (isinstance(self.encoder, EntityEncoder) or features or (heads and encoded[1].numel() == 2)):
            raise UsageError(f"The network should give a row of features, or `(logits, values)` for {actions} actions.")
        return encoded

    def forward(
        self, observations: Tensor, memory: Tensor, hidden: Tensor | None = None, sequences: Sequences | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the values and the memory after each row. `memory` is that before each sequence.

        `hidden` reaches only the values, which mean nothing if the critic is used to it and it is left out.
        """
        encoded = self.encoder(observations)
        if self.actor is None:
            logits, features = encoded[0], encoded[1].reshape(-1, 1)
        else:
            features, *codes = encoded if isinstance(encoded, tuple) else (encoded,)
            if self.memory:
                memory = self._remember(self.memory, features, memory, sequences)
                features = torch.cat([features, memory], dim=1)
            logits = self.actor(features, *codes)
        if self.architecture.hidden:
            hidden = features.new_zeros(len(features), self.architecture.hidden) if hidden is None else hidden
            features = torch.cat([features, hidden], dim=1)
        return logits, self.critic(features)[:, 0], memory

    @staticmethod
    def _remember(cell: nn.GRU, features: Tensor, memory: Tensor, sequences: Sequences | None) -> Tensor:
        if sequences is None:
            return cell(features[None], memory[None])[0][0]
        places = sequences.step, sequences.sequence
        padded = features.new_zeros(sequences.length, len(memory), features.shape[1]).index_put(places, features)
        return cell(padded, memory[None])[0][places]

    def blank_memory(self, rows: int) -> Array:
        return np.zeros((rows, self.architecture.memory), np.float32)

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
            observation, action_masks = observation["observation"], observation["action_mask"]
        observations, batched = self.obs_to_tensor(observation)
        assert isinstance(observations, Tensor)
        memory = self.blank_memory(len(observations)) if state is None else state[0].copy()
        if episode_start is not None:
            memory[np.reshape(episode_start, -1).astype(bool)] = 0
        with torch.no_grad():
            logits, _, after = self(observations.float(), torch.as_tensor(memory, device=self.device))
        masks = np.ones(logits.shape, bool) if action_masks is None else np.array(action_masks, bool)
        masks, scores = masks.reshape(logits.shape), logits.cpu().numpy()
        if deterministic:
            actions = np.where(masks, scores, -np.inf).argmax(axis=1)
        else:
            actions, _ = sample(scores, masks, (rng or np.random.default_rng()).random(len(scores)))
        state = (after.cpu().numpy(),) if self.architecture.memory else None
        return actions if batched else actions.squeeze(axis=0), state

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return torch.as_tensor(self.predict(observation.cpu().numpy(), deterministic=deterministic)[0])

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"network": self.encoder} if self.architecture.module else {}
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            **own,
            **dict(self.architecture),
        }


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return torch.where(masks, logits, MASKED)


def sample(logits: Array, masks: Array, luck: Array) -> tuple[Array, Array]:
    """A legal action for each row's draw in [0, 1), and its log chance. Torch's global generator stays out of it."""
    actions, log_chances = np.zeros(len(logits), np.int64), np.zeros(len(logits), np.float32)
    run_compiled(_sample, np.ascontiguousarray(logits, np.float32), masks, luck, actions, log_chances)
    return actions, log_chances


def _sample(logits: Array, masks: Array, luck: Array, actions: Array, log_chances: Array) -> None:
    """Compiled, since torch would take many small steps, which cost more than their arithmetic."""
    legal, running = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1])
    for row in range(len(logits)):
        count, top, total = 0, -np.inf, 0.0
        for action in range(len(legal)):
            legal[count], count = action, count + int(masks[row, action])
        for place in range(count):
            top = max(top, logits[row, legal[place]])
        for place in range(count):
            total += math.exp(logits[row, legal[place]] - top)
            running[place] = total
        for place in range(count):
            actions[row], log_chances[row] = legal[place], logits[row, legal[place]] - top
            if running[place] > luck[row] * total:
                break
        log_chances[row] -= np.log(total)
