"""Policies for Stable-Baselines3's own algorithms, described as data so that no file needs unpickling."""

from typing import Any, Self

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.networks.architecture import SB3Shape
from hagglegym.baselines.networks.bodies import ACTIVATIONS, BellHead
from hagglegym.baselines.networks.designs import own_design
from hagglegym.baselines.networks.distribution import masked
from hagglegym.baselines.networks.global_state import own_generator


class BellPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.action_net = BellHead(self.action_net.in_features, self.action_net.out_features)  # type: ignore[arg-type]
        _renew_optimizer(self, lr_schedule)


class QuickCategorical(MaskableCategoricalDistribution):
    """Normalises once, where sb3-contrib's does so three times, and draws one random number an action taken."""

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self._unmasked = self._logits = action_logits
        return self

    def apply_masking(self, masks: Any) -> None:
        self._logits = self._unmasked
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=torch.bool, device=self._logits.device).reshape(self._logits.shape)
            self._logits = masked(self._logits, legal)

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._logits.log_softmax(dim=1).gather(1, actions.long()[:, None])[:, 0]

    def entropy(self) -> torch.Tensor:
        return -(self._logits.softmax(dim=1) * self._logits.log_softmax(dim=1)).sum(dim=1)

    def sample(self) -> torch.Tensor:
        running = self._logits.softmax(dim=1).cumsum(dim=1)
        total = running[:, -1:]
        return torch.searchsorted(running, (1 - torch.rand_like(total)) * total)[:, 0]

    def mode(self) -> torch.Tensor:
        return self._logits.argmax(dim=1)


class DesignedPolicy(MaskableActorCriticPolicy):
    """A game's own `body` goes all the way from observations to logits and values."""

    def __init__(self, *arguments: Any, body: torch.nn.Module, **keywords: Any) -> None:
        keywords.update(net_arch=[], ortho_init=False)
        super().__init__(*arguments, **keywords)
        self.mlp_extractor = body  # type: ignore[assignment]
        self.action_net = self.value_net = torch.nn.Identity()  # type: ignore[assignment]
        self.action_dist = QuickCategorical(int(self.action_space.n))  # type: ignore[attr-defined]
        _renew_optimizer(self, arguments[-1])


def _renew_optimizer(policy: MaskableActorCriticPolicy, lr_schedule: Schedule) -> None:
    policy.optimizer = policy.optimizer_class(policy.parameters(), **{"lr": lr_schedule(1), **policy.optimizer_kwargs})


HEADS = {"free": MaskableActorCriticPolicy, "bell": BellPolicy, "q": DQNPolicy}


class Network(SB3Shape):
    def make(
        self, inputs: spaces.Space, actions: spaces.Space, lr_schedule: Schedule, use_sde: bool = False, **keywords: Any
    ) -> Any:
        """Stands in for a policy class in any of Stable-Baselines3's discrete algorithms."""
        if self.design:
            body = own_design(self, (inputs.shape or (0,))[0], int(actions.n))  # type: ignore[attr-defined]
            return DesignedPolicy(inputs, actions, lr_schedule, body=body, **keywords)
        layers = {"net_arch": [self.width] * self.depth, "activation_fn": ACTIVATIONS[self.activation]}
        return HEADS[self.head](inputs, actions, lr_schedule, **layers, **keywords)

    def build(self, observations: spaces.Box, actions: spaces.Discrete) -> Any:
        with own_generator():
            return self.make(observations, actions, lambda _: 0.0)
