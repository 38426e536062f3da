"""Proximal policy optimisation (Schulman et al., 2017) with masks, memory and several learning seats.

An iteration is `play`, `estimate_advantages` and `update`. There is a collector for each half of the tables, and `each`
maps over them, on one thread or two. The weights depend on the seed alone.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.hyperparameters import Hyperparameters
from hagglegym.train.ppo.optimizer import MuonAndAdam
from hagglegym.train.ppo.rollouts import Collector, Rollout, Step
from hagglegym.train.ppo.threads import Map

STEPS_APART = 16  # that two halves play before they meet
LONGEST_HORIZON = 100  # steps, in guessing the size of a return
LOSSES = ("loss", "policy_gradient_loss", "value_loss", "entropy_loss")


def play(collectors: Sequence[Collector], steps: int, each: Map) -> Iterator[Sequence[Step]]:
    """Each step of a rollout, as every collector saw it."""
    stretch = STEPS_APART if len(collectors) > 1 else 1
    for first in range(0, steps, stretch):
        played = each(partial(Collector.play, steps=min(stretch, steps - first)), collectors)
        yield from zip(*played, strict=True)


def estimate_advantages(
    policy: ActorCritic, collectors: Sequence[Collector], settings: Hyperparameters, each: Map
) -> None:
    """Make each collector's rollout. A policy that has no reward scale yet gets one from the first rewards."""
    if not policy.reward_scale:
        policy.reward_scale.fill_(_reward_scale(collectors, settings.gamma))
    scale = policy.reward_scale.item()
    each(lambda collector: collector.finish(settings.gamma, settings.gae_lambda, scale), collectors)


def update(
    policy: ActorCritic, optimizer: MuonAndAdam, collectors: Sequence[Collector], settings: Hyperparameters, each: Map
) -> dict[str, float]:
    """Learn from the rollouts, which must hold a decision. Returns figures for the log."""
    rollouts = [collector.rollout for collector in collectors]
    advantages = np.concatenate([rollout.advantages for rollout in rollouts])
    mean = float(advantages.mean())
    std = float(advantages.std()) + 1e-8
    clip = settings.clip_range

    def learn_from(share: tuple[Rollout, Array], size: int) -> tuple[Tensor, Tensor, Tensor]:
        """One collector's rows of a minibatch of this size: their gradient, their losses and their ratios."""
        rollout, rows = share
        batch = rollout.replay(policy, rows)
        ratio = (batch.log_probs - batch.old_log_probs).exp()
        advantage = (batch.advantages - mean) / std

        policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).sum()
        value_loss = (batch.values - batch.returns).square().sum()
        entropy_loss = -batch.entropy
        loss = policy_loss + settings.vf_coef * value_loss + settings.entropy * entropy_loss

        gradient = optimizer.gradients(loss / size)
        with torch.no_grad():
            return gradient, torch.stack([loss, policy_loss, value_loss, entropy_loss]), ratio.detach()

    losses: list[Tensor] = []
    ratios: list[Tensor] = []
    for _ in range(settings.epochs):
        orders = [collector.rollout.shuffled(settings.minibatches, collector.rng) for collector in collectors]
        for parts in zip(*orders, strict=True):
            shares = [(rollout, rows) for rollout, rows in zip(rollouts, parts, strict=True) if len(rows)]
            if not shares:
                continue
            work = partial(learn_from, size=sum(map(len, parts)))
            gradients, own_losses, own_ratios = zip(*each(work, shares), strict=True)
            optimizer.step(gradients, settings.learning_rate, settings.max_grad_norm)
            losses += own_losses
            ratios += own_ratios

    ratio = torch.cat(ratios).numpy(force=True)
    return {
        **dict(zip(LOSSES, (torch.stack(losses).sum(dim=0) / len(ratio)).tolist(), strict=True)),
        "approx_kl": float(np.mean(ratio - 1 - np.log(np.maximum(ratio, 1e-30)))),
        "clip_fraction": float(np.mean(np.abs(ratio - 1) > clip)),
    }


def _reward_scale(collectors: Sequence[Collector], gamma: float) -> float:
    """So that a return has a size of about 1. It is 0, and so stays open, while there have been no rewards."""
    results = [step.result for collector in collectors for step in collector.steps]
    rewards = np.concatenate([result.rewards for result in results], dtype=float)
    if not rewards.any():
        return 0.0
    episode = len(rewards) / max(sum(result.dones.sum() for result in results), 1)
    horizon = min(episode, 1 / max(1 - gamma, 1 / LONGEST_HORIZON))
    return 1 / np.sqrt((horizon * rewards.mean()) ** 2 + horizon * rewards.var())
