"""The masked categorical distribution: sampling from it, and what a loss needs of it."""

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.networks.compiled import draw
from hagglegym.envs.compiled import run_compiled
from hagglegym.envs.core.records import Array

MASKED = -1e8
MANY_ACTIONS = 512  # from so many actions,
FEW_LEGAL = 1 / 5  # and below this share of legal ones, it pays to pick those out


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return torch.where(masks, logits, MASKED)


def sample(logits: Array, masks: Array, luck: Array) -> tuple[Array, Array]:
    """A legal action for each row's draw in [0, 1), and its log probability. It uses no global generator."""
    actions = np.zeros(len(logits), np.int64)
    log_probs = np.zeros(len(logits), np.float32)
    run_compiled(_sample, np.array(logits, np.float32, order="C"), masks, luck, actions, log_probs)
    return actions, log_probs


def _sample(logits: Array, masks: Array, luck: Array, actions: Array, log_probs: Array) -> None:
    for row in range(len(logits)):
        actions[row], log_probs[row] = draw(logits[row], masks[row], luck[row])


def log_probs_and_entropy(logits: Tensor, masks: Array, actions: Array) -> tuple[Tensor, Tensor]:
    """The log probability of each row's action, and the sum of the rows' entropies."""
    sparse = masks.shape[1] >= MANY_ACTIONS and np.count_nonzero(masks) < FEW_LEGAL * masks.size
    if sparse and logits.is_cpu and masks[np.arange(len(masks)), actions].all():
        return _from_the_legal(logits, masks, actions)
    chosen = torch.as_tensor(actions, device=logits.device)[:, None]
    log_probs = masked(logits, torch.as_tensor(masks, device=logits.device)).log_softmax(dim=1)
    return log_probs.gather(1, chosen)[:, 0], -(log_probs.softmax(dim=1) * log_probs).sum()


def _from_the_legal(logits: Tensor, masks: Array, actions: Array) -> tuple[Tensor, Tensor]:
    places = np.flatnonzero(masks)
    starts = np.arange(len(masks)) * masks.shape[1]
    rows = torch.from_numpy(places // masks.shape[1])
    legal = logits.flatten().index_select(0, torch.from_numpy(places))
    tops = torch.from_numpy(np.maximum.reduceat(legal.numpy(force=True), places.searchsorted(starts)))
    legal = legal - tops.index_select(0, rows)
    weights = legal.exp()
    totals, moments = (tops.new_zeros(len(masks)).index_add(0, rows, each) for each in (weights, weights * legal))
    log_totals = totals.log()
    return legal[places.searchsorted(starts + actions)] - log_totals, (log_totals - moments / totals).sum()
