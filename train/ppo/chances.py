"""What a loss needs of a policy's masked distribution."""

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.networks.actor_critic import masked
from hagglegym.envs.core.records import Array

MANY_ACTIONS, FEW_LEGAL = 512, 1 / 5  # from so many, and below this share, it pays to pick the legal ones out


def log_chosen_and_entropy(logits: Tensor, masks: Array, actions: Array) -> tuple[Tensor, Tensor]:
    """The log chance of each row's action, and the sum of the rows' entropies."""
    sparse = masks.shape[1] >= MANY_ACTIONS and np.count_nonzero(masks) < FEW_LEGAL * masks.size
    if sparse and logits.is_cpu and masks[np.arange(len(masks)), actions].all():
        return _from_the_legal(logits, masks, actions)
    chosen = torch.as_tensor(actions, device=logits.device)[:, None]
    log_chances = masked(logits, torch.as_tensor(masks, device=logits.device)).log_softmax(dim=1)
    return log_chances.gather(1, chosen)[:, 0], -(log_chances.softmax(dim=1) * log_chances).sum()


def _from_the_legal(logits: Tensor, masks: Array, actions: Array) -> tuple[Tensor, Tensor]:
    places, starts = np.flatnonzero(masks), np.arange(len(masks)) * masks.shape[1]
    rows, legal = torch.from_numpy(places // masks.shape[1]), logits.flatten().index_select(0, torch.from_numpy(places))
    tops = torch.from_numpy(np.maximum.reduceat(legal.numpy(force=True), places.searchsorted(starts)))
    legal = legal - tops.index_select(0, rows)
    weights = legal.exp()
    totals, moments = (tops.new_zeros(len(masks)).index_add(0, rows, each) for each in (weights, weights * legal))
    log_totals = totals.log()
    return legal[places.searchsorted(starts + actions)] - log_totals, (log_totals - moments / totals).sum()
