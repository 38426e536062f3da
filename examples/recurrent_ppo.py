"""Recurrent PPO for several learners among bots, in one file that you can copy and change.

The learners share one network, and each has its own memory. An iteration plays one whole game at each table, so
memory always starts at zero, and no decision is still waiting for its reward when the update begins.
"""

import argparse

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import hagglegym

GAME, LEARNERS, AGAINST = "market", 2, ["sniper", "courier", "steady"]
TRAINING_OPTIONS = {"accrual": True}  # for `batch`. This setting pays the same profit in smaller, earlier parts.
BASELINES, DEALS = ["sniper", "courier", "random"], 50
NUM_ENVS, EPOCHS, MINIBATCHES, WIDTH = 32, 2, 4, 64
LEARNING_RATE, CLIP_RANGE, ENT_COEF, VF_COEF, MAX_GRAD_NORM = 3e-3, 0.2, 0.005, 0.5, 0.5
GAMMA, GAE_LAMBDA, REWARD_SCALE = 0.99, 0.8, 0.05  # GAMMA is for each joint step, not for each decision


class Agent(nn.Module):
    def __init__(self, env):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(env.single_observation_space.shape[0] + 1, WIDTH), nn.ReLU())
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.actor = nn.Linear(2 * WIDTH, env.single_action_space.n)
        self.secrets = nn.Sequential(nn.Linear(env.critic_observation_space.shape[0], WIDTH), nn.ReLU())
        self.critic = nn.Linear(3 * WIDTH, 1)
        self.blind_critic = nn.Linear(2 * WIDTH, 1)  # for games that are cut off, whose hidden state is gone

    def step(self, inputs, memory):
        """The features and the new memory, after one decision in each row."""
        encoded = self.encoder(inputs)
        memory = self.gru(encoded[:, None], memory[None])[1][0]
        return torch.cat([encoded, memory], 1), memory

    def unroll(self, inputs, learner, turn):
        """The same features for whole games at once. Each row is decision number `turn` of its `learner`."""
        encoded = self.encoder(inputs)
        _, sequence = learner.unique(return_inverse=True)
        padded = torch.zeros(sequence.max() + 1, turn.max() + 1, WIDTH)
        padded[sequence, turn] = encoded
        return torch.cat([encoded, self.gru(padded)[0][sequence, turn]], 1)

    def policy(self, features, mask):
        return Categorical(logits=self.actor(features).masked_fill(~mask, -torch.inf))

    def value(self, features, critic_observation):
        return self.critic(torch.cat([features, self.secrets(critic_observation)], 1))[:, 0]


def inputs_of(observation, last_reward):
    return torch.tensor(np.column_stack([observation, REWARD_SCALE * last_reward]), dtype=torch.float32)


@torch.no_grad()
def play(env, agent):
    """One game at each table. Returns a row for each decision, and what each learner earned in all."""
    observation, mask = env.reset()
    acting, shape = env.acting, env.acting.shape  # [env, learner]
    memory, reward, earned = torch.zeros(*shape, WIDTH), np.zeros(shape), np.zeros(shape)
    playing, turns, last_value = np.ones(shape, bool), np.zeros(shape, int), np.zeros(shape)
    decisions, payments = [], []
    while playing.any():
        rows = acting & playing  # a finished table restarts by itself, and we ignore its next game
        inputs, legal = inputs_of(observation[rows], reward[rows]), torch.tensor(mask[rows], dtype=torch.bool)
        secrets, actions = torch.tensor(env.critic_observation()[rows]), mask.argmax(axis=2)
        if rows.any():
            features, memory[rows] = agent.step(inputs, memory[rows])
            policy, value = agent.policy(features, legal), agent.value(features, secrets)
            actions[rows] = action = policy.sample()
            learner, turn = torch.tensor(np.flatnonzero(rows)), torch.tensor(turns[rows])
            decisions.append((learner, turn, inputs, secrets, legal, action, policy.log_prob(action), value))
        turns += rows

        step = env.step(actions)
        observation, mask, acting, reward = step.observation, step.action_mask, step.acting, step.reward
        ended = step.terminated | step.truncated
        paid = playing & (turns > 0) & (acting | ended[:, None])  # for each one's latest decision
        payments.append((np.flatnonzero(paid), turns[paid] - 1, reward[paid], step.elapsed[paid]))
        if (cut := playing & step.truncated[:, None]).any():  # the game would have gone on, so it still has a value
            features, _ = agent.step(inputs_of(step.final_observation[cut[ended]], reward[cut]), memory[cut])
            last_value[cut] = agent.blind_critic(features)[:, 0]
        earned += reward * playing
        playing[ended] = False

    learner, turn, *columns, value = map(torch.cat, zip(*decisions, strict=True))
    values = np.zeros((turns.size, turns.max() + 1))
    values[learner.numpy(), turn.numpy()] = value
    values[np.arange(turns.size), turns.ravel()] = last_value.ravel()
    advantage = torch.tensor(gae(values, payments), dtype=torch.float32)[learner, turn]
    return (learner, turn, *columns, advantage, advantage + value), earned


def gae(values, payments):
    """Advantages as `[learner, turn]`. A learner's last value is that of its game's end."""
    learner, turn, reward, elapsed = map(np.concatenate, zip(*payments, strict=True))
    errors, discounts = np.zeros_like(values), np.zeros_like(values)
    discounts[learner, turn] = discount = GAMMA**elapsed
    errors[learner, turn] = REWARD_SCALE * reward + discount * values[learner, turn + 1] - values[learner, turn]
    for t in reversed(range(values.shape[1] - 1)):
        errors[:, t] += GAE_LAMBDA * discounts[:, t] * errors[:, t + 1]
    return errors


def update(agent, optimizer, decisions):
    learners = decisions[0].unique()
    for _ in range(EPOCHS):
        for chosen in learners[torch.randperm(len(learners))].chunk(MINIBATCHES):  # whole games, for the memory's sake
            rows = torch.isin(decisions[0], chosen)
            learner, turn, inputs, secrets, legal, action, old_log_prob, advantage, target = (
                x[rows] for x in decisions
            )
            features = agent.unroll(inputs, learner, turn)
            policy = agent.policy(features, legal)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP_RANGE, 1 + CLIP_RANGE) * advantage)
            value_loss = (agent.value(features, secrets) - target) ** 2
            value_loss += (agent.blind_critic(features.detach())[:, 0] - target) ** 2
            optimizer.zero_grad()
            (VF_COEF * value_loss - gain - ENT_COEF * policy.entropy()).mean().backward()
            nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRAD_NORM)
            optimizer.step()


def as_policy(agent):
    """The agent as a function of a `View`, which can take a seat wherever a baseline can."""

    @torch.no_grad()
    def recurrent_ppo(view):
        memory = torch.stack([notes.get("gru", torch.zeros(WIDTH)) for notes in view.memory])
        features, memory = agent.step(inputs_of(view.observation, view.reward), memory)
        for notes, row in zip(view.memory, memory, strict=True):
            notes["gru"] = row
        running = agent.policy(features, torch.tensor(view.action_mask, dtype=torch.bool)).probs.numpy().cumsum(axis=1)
        return (running > view.luck[:, None] * running[:, -1:]).argmax(axis=1)  # a sample that repeats with the seed

    return recurrent_ppo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)  # the network is too small to gain from more
    env = hagglegym.batch(GAME, NUM_ENVS, learners=LEARNERS, against=AGAINST, **TRAINING_OPTIONS)
    env.reset(seed=arguments.seed * NUM_ENVS)  # table i gets seed + i, and the later resets follow from it
    agent = Agent(env)
    optimizer = torch.optim.Adam(agent.parameters(), lr=LEARNING_RATE)
    for iteration in range(1, arguments.iterations + 1):
        decisions, earned = play(env, agent)
        update(agent, optimizer, decisions)
        print(f"iteration {iteration}: a learner earned {earned.mean():.2f}", flush=True)
    evaluation = hagglegym.evaluate_policies(GAME, [as_policy(agent), *BASELINES], against=AGAINST, deals=DEALS)
    print(evaluation)
    return evaluation


if __name__ == "__main__":
    main()
