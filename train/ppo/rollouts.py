"""Gathering decisions, and working out how good each was by generalised advantage estimation."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.learned.actor_critic import ActorCritic, Sequences, masked, sample
from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.feeds import Asked, Feed, Paid


class Decisions(NamedTuple):
    """A row for each."""

    slots: Array
    episodes: Array  # a count for each slot, which tells its episodes apart
    observations: Array
    masks: Array
    hidden: Array
    memory: Array  # before the decision
    actions: Array
    log_chances: Array
    values: Array

    def take(self, rows: Array) -> Self:
        return self._make(column.take(rows, axis=0) for column in self)


class Step(NamedTuple):
    """The decisions of one step, and what followed for every slot."""

    decisions: Decisions
    rewards: Array
    dones: Array
    final_values: Array  # of the episodes that a limit ended, and otherwise 0


class Minibatch(NamedTuple):
    decisions: Decisions
    advantages: Array
    memory: Array  # before each sequence
    sequences: Sequences | None


class Collector:
    """Plays one feed. A decision whose outcome is still open when a rollout ends is carried into the next."""

    def __init__(self, feed: Feed, policy: ActorCritic, rng: np.random.Generator) -> None:
        self.feed, self._policy, self._rng = feed, policy, rng
        self._memory = policy.blank_memory(feed.slots)
        self._episodes, self._lengths = np.zeros(feed.slots, int), np.zeros(feed.slots, int)
        self.steps: list[Step] = []

    def step(self) -> tuple[Decisions, Paid, Array]:
        """Also returns the lengths of the episodes that ended."""
        asked = self.feed.ask()
        slots, before = asked.slots, self._memory[asked.slots]
        logits, values, self._memory[slots] = self._think(asked)
        log_chances = masked(logits, self._tensor(asked.masks)).log_softmax(dim=1)
        actions = sample(log_chances, self._rng.random(len(slots)))
        chosen = actions.cpu().numpy(), log_chances.gather(1, actions[:, None])[:, 0].cpu().numpy()
        decisions = Decisions(slots, self._episodes[slots], *asked[1:], before, *chosen, values)

        paid, final_values = self.feed.step(slots, decisions.actions), np.zeros(self.feed.slots)
        if paid.cut_off:
            final_values[paid.cut_off.slots] = self._think(paid.cut_off)[1]
        self.steps.append(Step(decisions, paid.rewards, paid.dones, final_values))
        self._lengths[slots] += 1
        lengths = self._lengths[paid.dones]
        self._episodes += paid.dones
        self._memory[paid.dones] = self._lengths[paid.dones] = 0
        return decisions, paid, lengths

    def finish(self, gamma: float, gae_lambda: float, reward_scale: float) -> None:
        """End the rollout. `decisions` then holds those whose outcome is known, beside their `advantages`."""
        asked, count = self.feed.ask(), self.feed.slots
        next_value, next_advantage, reward, known = (
            np.zeros(count),
            np.zeros(count),
            np.zeros(count),
            np.zeros(count, bool),
        )
        next_value[asked.slots], known[asked.slots] = self._think(asked)[1], True
        advantages, settled = [], []
        for decisions, rewards, dones, final_values in reversed(self.steps):
            next_value = np.where(dones, final_values, next_value)
            next_advantage[dones], reward[dones], known[dones] = 0, 0, True
            reward += rewards * reward_scale
            slots = decisions.slots
            surprise = reward[slots] + gamma * next_value[slots] - decisions.values
            advantages.append((surprise + gamma * gae_lambda * next_advantage[slots]) * known[slots])
            settled.append(known[slots])
            next_value[slots], next_advantage[slots], reward[slots], known[slots] = (
                decisions.values,
                advantages[-1],
                0,
                True,
            )
        all_made = Decisions._make(map(np.concatenate, zip(*(step.decisions for step in self.steps), strict=True)))
        is_settled = np.concatenate(settled[::-1])
        self.advantages = np.concatenate(advantages[::-1], dtype=np.float32)[is_settled]
        self.decisions = all_made if is_settled.all() else all_made.take(np.flatnonzero(is_settled))
        nothing = np.zeros(count)
        self.steps = [Step(all_made.take(np.flatnonzero(~is_settled)), nothing, nothing.astype(bool), nothing)]

    def shuffled(self, minibatches: int) -> list[Array]:
        """The rows of each minibatch. With a memory, a slot's rows stay together and in order."""
        if not self._policy.architecture.memory:
            return np.array_split(self._rng.permutation(len(self.advantages)), minibatches)
        place_of_slot = self._rng.permutation(self.feed.slots)
        return np.array_split(np.argsort(place_of_slot[self.decisions.slots], kind="stable"), minibatches)

    def minibatch(self, rows: Array) -> Minibatch:
        decisions = self.decisions.take(rows)
        if not self._policy.architecture.memory:
            return Minibatch(decisions, self.advantages[rows], decisions.memory, None)
        begins = np.ones(len(rows), bool)
        begins[1:] = (np.diff(decisions.slots) != 0) | (np.diff(decisions.episodes) != 0)
        sequence = begins.cumsum() - 1
        step = np.arange(len(rows)) - np.flatnonzero(begins)[sequence]
        sequences = Sequences(self._tensor(step), self._tensor(sequence), int(step.max()) + 1)
        return Minibatch(decisions, self.advantages[rows], decisions.memory[begins], sequences)

    def _think(self, asked: Asked) -> tuple[Tensor, Array, Array]:
        if not len(asked.slots):  # a user's network need not cope with no rows
            return self._tensor(asked.masks).float(), np.zeros(0, np.float32), self._memory[:0]
        with torch.no_grad():
            inputs = map(self._tensor, (asked.observations, self._memory[asked.slots], asked.hidden))
            logits, values, memory = self._policy(*inputs)
        return logits, values.cpu().numpy(), memory.cpu().numpy()

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._policy.reward_scale.device)
