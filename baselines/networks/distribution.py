"""A quick distribution over many masked actions."""

from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution

MASKED = -1e8


class QuickCategorical(MaskableCategoricalDistribution):
    """Normalises once, where sb3-contrib's does so three times, and draws one random number an action taken."""

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self._unmasked = self._logits = action_logits
        return self

    def apply_masking(self, masks: Any) -> None:
        self._logits = self._unmasked
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=torch.bool, device=self._logits.device).reshape(self._logits.shape)
            self._logits = torch.where(legal, self._logits, MASKED)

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
