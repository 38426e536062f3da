"""The networks of learned policies, described as data so that no file needs unpickling."""

from typing import Any, Literal

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule

from hagglegym.envs.settings import Settings, setting

ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


class BellHead(torch.nn.Module):
    """Logits that fall away from one peak, for actions that are amounts: what is learnt of one carries to the next."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.peak_and_width = torch.nn.Linear(inputs, 2)
        torch.nn.init.zeros_(self.peak_and_width.weight)
        torch.nn.init.zeros_(self.peak_and_width.bias)
        self.register_buffer("amounts", torch.linspace(-1, 1, actions), persistent=False)

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        peak, log_width = self.peak_and_width(latent).split(1, dim=-1)
        return -2 * ((self.get_buffer("amounts") - peak) / log_width.clamp(-5, 2).exp()) ** 2


class BellPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.action_net = BellHead(self.action_net.in_features, self.action_net.out_features)  # type: ignore[arg-type]
        self.optimizer = self.optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs})


HEADS = {"free": MaskableActorCriticPolicy, "bell": BellPolicy}


class Network(Settings):
    width: int = setting(64, "units in each hidden layer", 1, 4096)
    depth: int = setting(2, "hidden layers", 0, 16)
    activation: Literal["tanh", "relu"] = setting("tanh", "between layers")
    head: Literal["free", "bell"] = setting("free", "a logit for each action, or a bell curve over ordered ones")

    def policy_class(self) -> type[MaskableActorCriticPolicy]:
        return HEADS[self.head]

    def policy_kwargs(self) -> dict[str, Any]:
        return {"net_arch": [self.width] * self.depth, "activation_fn": ACTIVATIONS[self.activation]}

    def build(self, observations: spaces.Box, actions: spaces.Discrete) -> MaskableActorCriticPolicy:
        with torch.random.fork_rng(devices=[]):  # loading a policy must not disturb a user's seeded run
            return self.policy_class()(observations, actions, lambda _: 0.0, **self.policy_kwargs())
