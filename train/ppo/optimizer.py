"""Muon for the hidden layers and Adam for the rest, behind the interface of one optimiser."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from hagglegym.baselines.networks.bodies import OutputLayer
from hagglegym.envs.core.errors import UsageError

MUON_MOMENTUM = 0.9
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the published coefficients
ADAM_EPSILON = 1e-6


class Diverged(UsageError):
    def __init__(
        self, message: str = "Training diverged to numbers that are not finite. Try a lower learning_rate."
    ) -> None:
        super().__init__(message)


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, made orthogonal. Torch's own works in bfloat16, which is slow for small layers on a CPU."""

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weights in group["params"]:
            if not self.state[weights]:
                self.state[weights]["momentum_buffer"] = torch.zeros_like(weights)
            momentum = self.state[weights]["momentum_buffer"].lerp_(weights.grad, 1 - MUON_MOMENTUM)
            direction = weights.grad.lerp(momentum, MUON_MOMENTUM)
            rows, columns = weights.shape
            update = _orthogonal(direction.T).T if rows > columns else _orthogonal(direction)
            weights.sub_(update, alpha=group["lr"] * max(1, rows / columns) ** 0.5)


def _orthogonal(wide: Tensor) -> Tensor:
    """Moves every singular value close to 1."""
    linear, cubic, quintic = NEWTON_SCHULZ
    wide = wide / wide.norm().clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    return wide


class MuonAndAdam:
    """Muon makes each step orthogonal, which learns from far fewer decisions. At `muon_ratio=0` Adam does it all."""

    def __init__(self, policy: nn.Module, muon_ratio: float) -> None:
        layers = [part for part in policy.modules() if isinstance(part, nn.Linear)]
        hidden = dict.fromkeys(layer.weight for layer in layers if not isinstance(layer, OutputLayer))
        self._hidden = [weights for weights in hidden if weights.requires_grad and min(weights.shape) > 2]
        self._learning = [weights for weights in policy.parameters() if weights.requires_grad]
        self._ratio = muon_ratio
        self.all_parameters = list(policy.parameters())
        self._make_parts()

    def _make_parts(self) -> None:
        for_adam, for_muon = self._shared_out(bool(self._ratio))
        self.parameters = for_adam + for_muon
        self._sizes = [weights.numel() for weights in self.parameters]
        sizes = [weights.numel() for weights in self.all_parameters]
        places = dict(zip(self.all_parameters, torch.arange(sum(sizes)).split(sizes), strict=True))
        self.places = torch.cat([places[weights] for weights in self.parameters]).numpy()  # among all of the policy's
        self._parts: list[torch.optim.Optimizer] = [torch.optim.Adam(for_adam, eps=ADAM_EPSILON, fused=True)]
        if for_muon:
            self._parts.append(Muon(for_muon))

    def _shared_out(self, with_muon: bool) -> tuple[list[Any], list[Any]]:
        """Adam's weights and Muon's."""
        for_muon = self._hidden if with_muon else []
        taken = set(for_muon)
        return [weights for weights in self._learning if weights not in taken], for_muon

    def set_ratio(self, muon_ratio: float) -> None:
        if muon_ratio != self._ratio:
            saved = self.state_dict()
            self._ratio = muon_ratio
            self._make_parts()
            self.load_state_dict(saved)

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        return [part.param_groups[0] for part in self._parts]

    def gradients(self, loss: Tensor) -> Tensor:
        """End to end. They are returned and not stored, so threads can work them out side by side."""
        parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    def step(self, total: Tensor, learning_rate: float, max_norm: float) -> None:
        """Follow this gradient."""
        if not math.isfinite(norm := total.norm().item()):
            raise Diverged
        total *= min(max_norm / (norm + 1e-6), 1.0)
        for weights, part in zip(self.parameters, total.split(self._sizes), strict=True):
            weights.grad = part.view_as(weights)
        for part, rate in zip(self._parts, (learning_rate, learning_rate * self._ratio), strict=False):
            part.param_groups[0]["lr"] = rate
            part.step()

    def state_dict(self) -> dict[str, Any]:
        """By place in `parameters`."""
        states = {weights: state for part in self._parts for weights, state in part.state.items()}
        return {"state": {place: states[weights] for place, weights in enumerate(self.parameters) if weights in states}}

    def load_state_dict(self, saved: dict[str, Any], strict: bool = True) -> None:
        """It may come from another `muon_ratio`. Weights that pass from one method to the other start afresh."""
        for_adam, for_muon = self._shared_out(any("momentum_buffer" in state for state in saved["state"].values()))
        states = {weights: saved["state"].get(place) for place, weights in enumerate(for_adam + for_muon)}
        for part, stayed in zip(self._parts, (set(for_adam), set(for_muon)), strict=False):
            places = enumerate(part.param_groups[0]["params"])
            state = {place: states[weights] for place, weights in places if weights in stayed and states[weights]}
            part.load_state_dict({**part.state_dict(), "state": state})


class Optimizers:
    """One for each seat's network, which are stored together."""

    def __init__(self, members: Sequence[MuonAndAdam]) -> None:
        self._members = members
        self._size = len(members[0].parameters)

    def state_dict(self) -> dict[str, Any]:
        states = (member.state_dict()["state"] for member in self._members)
        return {"state": {seat * self._size + place: own[place] for seat, own in enumerate(states) for place in own}}

    def load_state_dict(self, saved: dict[str, Any], strict: bool = True) -> None:
        for seat, member in enumerate(self._members):
            own = {place % self._size: state for place, state in saved["state"].items() if place // self._size == seat}
            member.load_state_dict({"state": own})
