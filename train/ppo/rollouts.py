"""Gathering decisions, and working out how good each was by generalised advantage estimation."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hagglegym.baselines.networks.actor_critic import ActorCritic, Sequences
from hagglegym.baselines.networks.distribution import log_probs_and_entropy, sample
from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.envs import Env, Observations, StepResult


class Decisions(NamedTuple):
    """A row for each."""

    agents: Array
    observations: Array
    masks: Array
    hidden: Array
    episodes: Array  # a count for each agent, which tells its episodes apart
    memory: Array  # before the decision
    actions: Array
    log_probs: Array
    values: Array

    def take(self, rows: Array) -> "Decisions":
        return Decisions(*(column.take(rows, axis=0) for column in self))


class Step(NamedTuple):
    """The decisions of one step, and what followed for every agent."""

    decisions: Decisions
    result: StepResult
    final_values: Array  # of the episodes that a limit ended, and otherwise 0
    lengths: Array  # in decisions, of the episodes that ended


class Minibatch(NamedTuple):
    log_probs: Tensor  # of the actions that were played
    entropy: Tensor  # summed over the rows
    values: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Rollout(NamedTuple):
    """The decisions whose outcome is known, in the order of time."""

    decisions: Decisions
    advantages: Array

    def shuffled(self, minibatches: int, rng: np.random.Generator) -> list[Array]:
        """The rows of each minibatch. With a memory, an agent's rows stay together and in order."""
        agents = self.decisions.agents
        if not self.decisions.memory.size:
            return np.array_split(rng.permutation(len(agents)), minibatches)
        place_of_agent = rng.permutation(agents.max() + 1)
        return np.array_split(np.argsort(place_of_agent[agents], kind="stable"), minibatches)

    def replay(self, policy: ActorCritic, rows: Array) -> Minibatch:
        """What the policy makes of these decisions now."""
        tensor = partial(torch.as_tensor, device=policy.device)
        made = self.decisions.take(rows)
        memory = made.memory
        sequences = None
        if memory.size:
            begins = np.ones(len(rows), bool)
            begins[1:] = (np.diff(made.agents) != 0) | (np.diff(made.episodes) != 0)
            sequence = begins.cumsum() - 1
            step = np.arange(len(rows)) - np.flatnonzero(begins)[sequence]
            memory = memory[begins]
            sequences = Sequences(tensor(step), tensor(sequence), int(step.max()) + 1)
        logits, values, _ = policy(tensor(made.observations), tensor(memory), tensor(made.hidden), sequences)
        log_probs, entropy = log_probs_and_entropy(logits, made.masks, made.actions)
        advantages = self.advantages[rows]
        returns = made.values + advantages
        return Minibatch(log_probs, entropy, values, tensor(made.log_probs), tensor(advantages), tensor(returns))


class Collector:
    """Plays one environment. A decision whose outcome is still open when a rollout ends is carried into the next."""

    def __init__(self, env: Env, policy: ActorCritic, rng: np.random.Generator) -> None:
        self.env = env
        self.rng = rng
        self.steps: list[Step] = []
        self._policy = policy
        self._memory = policy.blank_memory(env.num_agents)
        self._episodes = np.zeros(env.num_agents, int)
        self._lengths = np.zeros(env.num_agents, int)
        self._room: Array = np.empty(0)  # for each rollout's observations in turn, since fresh memory is slow to get

    def step(self, given: Array | None = None) -> Step:
        """Play the policy's own actions, or those `given`."""
        seen = self.env.observe()
        agents = seen.agents
        memory = self._memory[agents]
        logits, values, self._memory[agents] = self._forward(seen)
        if given is None:
            actions, log_probs = sample(logits, seen.masks, self.rng.random(len(agents)))
        else:
            actions = given
            log_probs = np.zeros(len(agents), np.float32)  # they were certain
        decisions = Decisions(*seen, self._episodes[agents], memory, actions, log_probs, values)

        result = self.env.step(agents, actions)
        final_values = np.zeros(self.env.num_agents)
        if result.truncated:
            final_values[result.truncated.agents] = self._forward(result.truncated)[1]
        self._lengths[agents] += 1
        self.steps.append(Step(decisions, result, final_values, self._lengths[result.dones]))
        self._episodes += result.dones
        self._memory[result.dones] = self._lengths[result.dones] = 0
        return self.steps[-1]

    def play(self, steps: int) -> list[Step]:
        return [self.step() for _ in range(steps)]

    def finish(self, gamma: float, gae_lambda: float, reward_scale: float) -> None:
        """Make `rollout` of the steps so far. Going back in time, each array holds what follows for each agent."""
        seen = self.env.observe()
        next_value, next_advantage, reward, open_reward = np.zeros((4, self.env.num_agents))
        known = np.zeros(self.env.num_agents, bool)  # whether a later decision or the episode's end has been seen
        next_value[seen.agents] = self._forward(seen)[1]
        known[seen.agents] = True
        advantages = []
        settled = []
        for decisions, result, final_values, _ in reversed(self.steps):
            next_value = np.where(result.dones, final_values, next_value)
            next_advantage[result.dones] = reward[result.dones] = 0
            known |= result.dones
            reward += result.rewards * reward_scale
            open_reward += result.rewards * ~known
            agents = decisions.agents
            delta = reward[agents] + gamma * next_value[agents] - decisions.values
            settled.append(known[agents])
            advantages.append((delta + gamma * gae_lambda * next_advantage[agents]) * settled[-1])
            next_value[agents] = decisions.values
            next_advantage[agents] = advantages[-1]
            reward[agents] = 0
            known[agents] = True
        advantages.reverse()
        settled.reverse()

        kept = np.concatenate(advantages, dtype=np.float32)[np.concatenate(settled)]
        if len(self._room) < len(kept) or not self._room.size:
            self._room = np.empty((len(kept) * 5 // 4, seen.observations.shape[1]), seen.observations.dtype)
        self.rollout = Rollout(self._gathered(settled, self._room[: len(kept)]), kept)

        nothing = np.zeros_like(reward)
        earned = StepResult(open_reward, np.zeros_like(known), nothing[:0], None)
        self.steps = [Step(self._gathered([~rows for rows in settled]), earned, nothing, nothing[:0])]

    def _gathered(self, wanted: list[Array], observations: Array | None = None) -> Decisions:
        """The wanted rows of each step. Their observations are written into any array that is given."""
        parts = [
            step.decisions if rows.all() else step.decisions.take(np.flatnonzero(rows))
            for step, rows in zip(self.steps, wanted, strict=True)
        ]
        columns = zip(Decisions._fields, zip(*parts, strict=True), strict=True)
        return Decisions._make(
            np.concatenate(column, out=observations if name == "observations" else None) for name, column in columns
        )

    def _forward(self, seen: Observations) -> tuple[Array, Array, Array]:
        """The logits, the values and the memory afterwards."""
        if not len(seen.agents):  # a user's network need not cope with no rows
            return seen.masks.astype(np.float32), np.zeros(0, np.float32), self._memory[:0]
        tensor = partial(torch.as_tensor, device=self._policy.device)
        with torch.no_grad():
            inputs = map(tensor, (seen.observations, self._memory[seen.agents], seen.hidden))
            logits, values, memory = self._policy(*inputs)
        return logits.numpy(force=True), values.numpy(force=True), memory.numpy(force=True)
