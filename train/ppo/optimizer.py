"""Muon for the hidden layers and Adam for the rest, behind the interface of one optimiser."""

from typing import Any

import torch
from torch import nn

from hagglegym.baselines.learned.bodies import OutputLayer

MUON_MOMENTUM = 0.9
ADAM_EPSILON = 1e-6


class MuonAndAdam:
    """Muon makes each step orthogonal, which learns from far fewer decisions. At `muon_ratio=0` Adam does it all."""

    def __init__(self, policy: nn.Module, muon_ratio: float) -> None:
        linear = (
            part for part in policy.modules() if isinstance(part, nn.Linear) and not isinstance(part, OutputLayer)
        )
        hidden = [
            layer.weight
            for layer in linear
            if muon_ratio and min(layer.weight.shape) > 2 and layer.weight.requires_grad
        ]
        hidden = list(dict.fromkeys(hidden))
        rest = [weights for weights in policy.parameters() if weights.requires_grad and weights not in set(hidden)]
        self.parameters, self._ratio = [*rest, *hidden], muon_ratio
        self._parts: list[torch.optim.Optimizer] = [torch.optim.Adam(rest, eps=ADAM_EPSILON, fused=True)]
        if hidden:
            self._parts.append(torch.optim.Muon(hidden, weight_decay=0, momentum=MUON_MOMENTUM))

    def step(self, learning_rate: float) -> None:
        for part, rate in zip(self._parts, (learning_rate, learning_rate * self._ratio), strict=False):
            part.param_groups[0]["lr"] = rate
            part.step()

    def state_dict(self) -> dict[str, Any]:
        states = {weights: state for part in self._parts for weights, state in part.state.items()}
        return {"state": {place: states[weights] for place, weights in enumerate(self.parameters) if weights in states}}

    def load_state_dict(self, saved: dict[str, Any], strict: bool = True) -> None:
        first = 0
        for part in self._parts:
            places = range(first, first := first + len(part.param_groups[0]["params"]))
            state = {own: saved["state"][place] for own, place in enumerate(places) if place in saved["state"]}
            part.load_state_dict({**part.state_dict(), "state": state})
