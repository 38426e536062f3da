"""PufferLib's trainer on the market: `python -m benchmarks.learning_puffer --seed S --seconds CPU_LIMIT`.

It trains our own network, with masks and weights shared across jobs, so only the trainers differ.
"""

import warnings
from contextlib import closing
from typing import Any

import pufferlib
import torch
from gymnasium import spaces
from pufferlib import pufferl
from torch import Tensor, nn

from benchmarks.learning_task import MASKED, Checks, Market, main
from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.networks.architecture import Entities
from hagglegym.envs.core.records import Array

TABLES, REWARD_SCALE = 256, 0.05  # the trainer clips rewards to 1
NETWORK = {"width": 64, "depth": 2, "entity_width": 32}
TUNED = {
    "total_timesteps": 400_000,  # of the learning rate's cosine; the clock ends a run
    "bptt_horizon": 16,
    "minibatch_size": 1024,
    "update_epochs": 2,
    "optimizer": "adam",  # its default, Muon, learnt later at every rate that was tried
    "learning_rate": 0.008,
    "anneal_lr": True,
    "adam_beta1": 0.9,
    "gamma": 1.0,
    "gae_lambda": 0.75,
    "ent_coef": 0.005,
    "vf_coef": 0.5,
    "vf_clip_coef": 10.0,
    "prio_alpha": 0.0,
}
# The trainer has no fallback for a missing key. The numbers are the library's defaults.
FIXED = {
    "env": "market",
    "device": "cpu",
    "precision": "float32",
    "torch_deterministic": True,
    "cpu_offload": False,
    "compile": False,
    "use_rnn": False,
    "batch_size": "auto",
    "max_minibatch_size": 32_768,
    "checkpoint_interval": 200,
    "clip_coef": 0.2,
    "max_grad_norm": 1.5,
    "adam_beta2": 0.999,
    "adam_eps": 1e-8,
    "vtrace_rho_clip": 1.0,
    "vtrace_c_clip": 1.0,
    "prio_beta0": 0.2,
}


class NativeMarket(pufferlib.PufferEnv):
    """The library's native interface, in which one environment holds all the agents."""

    def __init__(self, market: Market) -> None:
        self._market, self.num_agents = market, market.tables
        self.single_observation_space, self.single_action_space = market.observation_space, market.action_space
        super().__init__()

    def reset(self, seed: int | None = None) -> tuple[Array, list[Any]]:
        self.observations = self._market.reset()
        return self.observations, []

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, list[Any]]:
        self.observations, self.rewards, self.terminals = self._market.step(actions)
        return self.observations, self.rewards, self.terminals, self.truncations, []


class Policy(nn.Module):
    def __init__(self, market: Market) -> None:
        super().__init__()
        self._features, entities = market.features, Entities.of(market.batch.game)
        seen = spaces.Box(-10, 10, (market.features,))
        self.network = ActorCritic(seen, market.action_space, entities=entities, **NETWORK)

    def forward(self, observations: Tensor, state: Any = None) -> tuple[Tensor, Tensor]:
        logits, values, _ = self.network(observations[:, : self._features], None)
        return torch.where(observations[:, self._features :] > 0, logits, MASKED), values

    forward_eval = forward

    @torch.no_grad()
    def greedy(self, observations: Array) -> Array:
        return self(torch.from_numpy(observations))[0].argmax(dim=1).numpy()


class Trainer(pufferl.PuffeRL):
    """It spends no time on a dashboard or on checkpoints. Without a logger, the library sends nothing anywhere."""

    def print_dashboard(self, *args: Any, **kwargs: Any) -> None:
        pass

    def save_checkpoint(self) -> None:
        pass

    def close(self) -> None:
        self.utilization.stop()  # a thread that would keep the process alive


def new_trainer(seed: int) -> Trainer:
    torch.manual_seed(seed)
    market = Market(TABLES, seed, REWARD_SCALE)
    return Trainer({**FIXED, **TUNED, "seed": seed}, NativeMarket(market), Policy(market))


def update(trainer: Trainer) -> None:
    trainer.evaluate()  # the library's name for collecting a rollout
    trainer.train()


def train(seed: int, seconds: float) -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "In CPU autocast")  # it says only that float32 stays float32
    with closing(new_trainer(seed)) as warm_up:
        update(warm_up)
    with closing(new_trainer(seed)) as trainer:
        checks = Checks(seed, seconds)
        while checks.go_on(trainer.global_step, trainer.policy.greedy):
            update(trainer)


if __name__ == "__main__":
    main(train)
