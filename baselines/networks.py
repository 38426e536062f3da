"""The networks of learned policies, described as data so that no file needs unpickling."""

from typing import Any, Literal

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from hagglegym.envs.settings import Settings, setting

ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


class Network(Settings):
    width: int = setting(64, "units in each hidden layer", 1, 4096)
    depth: int = setting(2, "hidden layers", 0, 16)
    activation: Literal["tanh", "relu"] = setting("tanh", "between layers")

    def policy_class(self) -> type[MaskableActorCriticPolicy]:
        return MaskableActorCriticPolicy

    def policy_kwargs(self) -> dict[str, Any]:
        return {"net_arch": [self.width] * self.depth, "activation_fn": ACTIVATIONS[self.activation]}

    def build(self, observations: spaces.Box, actions: spaces.Discrete) -> MaskableActorCriticPolicy:
        with torch.random.fork_rng(devices=[]):  # loading a policy must not disturb a user's seeded run
            return self.policy_class()(observations, actions, lambda _: 0.0, **self.policy_kwargs())
