"""Gathering decisions, and working out how good each was by generalised advantage estimation."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.networks.actor_critic import ActorCritic, Sequences, sample
from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.chances import log_chosen_and_entropy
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

    def take(self, rows: Array) -> "Decisions":
        return Decisions(*(column.take(rows, axis=0) for column in self))


def _gathered(steps: list[Decisions], wanted: list[Array], room: Array | None = None) -> Decisions:
    """The observations go into the start of any `room`."""
    pairs = zip(steps, wanted, strict=True)
    parts = [made if rows.all() else made.take(np.flatnonzero(rows)) for made, rows in pairs]
    outs = {} if room is None else {"observations": room[: sum(len(made.slots) for made in parts)]}
    columns = zip(Decisions._fields, zip(*parts, strict=True), strict=True)
    return Decisions._make(np.concatenate(column, out=outs.get(name)) for name, column in columns)


class Step(NamedTuple):
    """The decisions of one step, and what followed for every slot."""

    decisions: Decisions
    rewards: Array
    dones: Array
    final_values: Array  # of the episodes that a limit ended, and otherwise 0


class Minibatch(NamedTuple):
    log_chosen: Tensor  # of the action that was played, now
    entropy: Tensor  # summed over the rows
    values: Tensor
    log_chosen_then: Tensor
    advantages: Tensor
    returns: Tensor


class Rollout(NamedTuple):
    """The decisions whose outcome is known, in the order of time."""

    decisions: Decisions
    advantages: Array

    def shuffled(self, minibatches: int, rng: np.random.Generator) -> list[Array]:
        """The rows of each minibatch. With a memory, a slot's rows stay together and in order."""
        slots = self.decisions.slots
        if not self.decisions.memory.size:
            return np.array_split(rng.permutation(len(slots)), minibatches)
        place_of_slot = rng.permutation(slots.max() + 1)
        return np.array_split(np.argsort(place_of_slot[slots], kind="stable"), minibatches)

    def replay(self, policy: ActorCritic, rows: Array) -> Minibatch:
        """What the policy makes of these decisions now."""
        made, sequences = self.decisions.take(rows), None
        tensor, memory = partial(torch.as_tensor, device=policy.reward_scale.device), made.memory
        if memory.size:
            begins = np.ones(len(rows), bool)
            begins[1:] = (np.diff(made.slots) != 0) | (np.diff(made.episodes) != 0)
            sequence = begins.cumsum() - 1
            step = np.arange(len(rows)) - np.flatnonzero(begins)[sequence]
            memory, sequences = memory[begins], Sequences(tensor(step), tensor(sequence), int(step.max()) + 1)
        logits, values, _ = policy(tensor(made.observations), tensor(memory), tensor(made.hidden), sequences)
        now, advantages = log_chosen_and_entropy(logits, made.masks, made.actions), self.advantages[rows]
        return Minibatch(*now, values, *map(tensor, (made.log_chances, advantages, made.values + advantages)))


class Collector:
    """Plays one feed. A decision whose outcome is still open when a rollout ends is carried into the next."""

    def __init__(self, feed: Feed, policy: ActorCritic, rng: np.random.Generator) -> None:
        self.feed, self._policy, self.rng = feed, policy, rng
        self._memory = policy.blank_memory(feed.slots)
        self._episodes, self._lengths = np.zeros(feed.slots, int), np.zeros(feed.slots, int)
        self.steps: list[Step] = []
        self._room: Array = np.empty(0)  # for each rollout's observations in turn, since fresh memory is slow to get

    def step(self, given: Array | None = None) -> tuple[Decisions, Paid, Array]:
        """Play the policy's own actions, or those `given`. Also returns the lengths of the episodes that ended."""
        asked = self.feed.ask()
        slots, before = asked.slots, self._memory[asked.slots]
        logits, values, self._memory[slots] = self._think(asked)
        if given is None:
            actions, log_chances = sample(logits, asked.masks, self.rng.random(len(slots)))
        else:
            actions, log_chances = given, np.zeros(len(slots), np.float32)  # they were certain
        decisions = Decisions(slots, self._episodes[slots], *asked[1:], before, actions, log_chances, values)

        paid, final_values = self.feed.step(slots, decisions.actions), np.zeros(self.feed.slots)
        if paid.cut_off:
            final_values[paid.cut_off.slots] = self._think(paid.cut_off)[1]
        self.steps.append(Step(decisions, paid.rewards, paid.dones, final_values))
        self._lengths[slots] += 1
        lengths = self._lengths[paid.dones]
        self._episodes += paid.dones
        self._memory[paid.dones] = self._lengths[paid.dones] = 0
        return decisions, paid, lengths

    def play(self, steps: int) -> list[tuple[Decisions, Paid, Array]]:
        return [self.step() for _ in range(steps)]

    def finish(self, gamma: float, gae_lambda: float, reward_scale: float) -> None:
        """Make `rollout` of the steps so far."""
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
        made, nothing = [step.decisions for step in self.steps], np.zeros(count)
        advantages, settled = advantages[::-1], settled[::-1]
        kept = np.concatenate(advantages, dtype=np.float32)[np.concatenate(settled)]
        if len(self._room) < len(kept) or not self._room.size:
            self._room = np.empty((len(kept) * 5 // 4, asked.observations.shape[1]), asked.observations.dtype)
        self.rollout = Rollout(_gathered(made, settled, self._room), kept)
        self.steps = [Step(_gathered(made, [~each for each in settled]), nothing, nothing.astype(bool), nothing)]

    def _think(self, asked: Asked) -> tuple[Array, Array, Array]:
        """The logits, the values and the memory afterwards."""
        if not len(asked.slots):  # a user's network need not cope with no rows
            return asked.masks.astype(np.float32), np.zeros(0, np.float32), self._memory[:0]
        tensor = partial(torch.as_tensor, device=self._policy.reward_scale.device)
        with torch.no_grad():
            inputs = map(tensor, (asked.observations, self._memory[asked.slots], asked.hidden))
            logits, values, memory = self._policy(*inputs)
        return logits.numpy(force=True), values.numpy(force=True), memory.numpy(force=True)
