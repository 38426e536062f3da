"""Proximal policy optimisation (Schulman et al., 2017) with masks, memory and several learning seats."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback, Schedule
from stable_baselines3.common.utils import FloatSchedule, explained_variance, safe_mean
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.networks.bodies import Entities
from hagglegym.baselines.networks.sb3 import own_generator
from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.adapters.sb3 import SB3Batch, SB3VecEnv
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.feeds import BatchAsVecEnv, Feed, Paid, TableFeed, VecEnvFeed
from hagglegym.train.ppo.optimizer import MuonAndAdam
from hagglegym.train.ppo.rollouts import Collector, Decisions, Rollout

HALVED_FROM = 128  # learning seats. Fewer are not worth a second thread
STEPS_APART = 16  # that the halves play before callbacks hear of them
KEPT_BYTES = 30 * 2**20
LONGEST_HORIZON = 100  # steps, in guessing the size of a return


class PPO(BaseAlgorithm):
    """`env` is `hagglegym.vec_env`, `hagglegym.batch`, or any environment with flat observations and discrete actions.

    The arguments that Stable-Baselines3's PPO also has mean the same, except that a timestep is a decision. Hidden
    layers learn by Muon, at `muon_ratio` times the learning rate. Rewards are multiplied by `reward_scale`, which by
    default is set from the first of them. With `critic`, the value also sees the environment's `critic_observation`.

    Our own tables are cut into two halves, which play and work out their gradients on `threads` threads. The weights
    depend on the seed alone, not on the threads, and no global generator is used.
    """

    policy_aliases: ClassVar[dict[str, Any]] = {"MlpPolicy": ActorCritic}
    policy: ActorCritic

    def __init__(
        self,
        policy: Any = "MlpPolicy",
        env: Any = None,
        learning_rate: float | Schedule = 3e-3,
        n_steps: int = 16,
        batch_size: int = 512,
        n_epochs: int = 1,
        gamma: float = 0.99,
        gae_lambda: float = 0.8,
        clip_range: float | Schedule = 0.2,
        ent_coef: float = 0.01,
        vf_coef: float = 0.5,
        max_grad_norm: float = 0.5,
        *,
        muon_ratio: float = 10.0,
        reward_scale: float | None = None,
        critic: bool = False,
        threads: int = 2,
        policy_kwargs: dict[str, Any] | None = None,
        stats_window_size: int = 100,
        tensorboard_log: str | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: torch.device | str = "cpu",
        _init_setup_model: bool = True,
    ) -> None:
        super().__init__(
            policy,
            env,
            learning_rate,
            policy_kwargs,
            stats_window_size,
            tensorboard_log,
            verbose,
            device,
            support_multi_env=True,
            seed=seed,
            supported_action_spaces=(spaces.Discrete,),
        )
        counts = {"n_steps": n_steps, "batch_size": batch_size, "n_epochs": n_epochs, "threads": threads}
        self.n_steps, self.batch_size, self.n_epochs, self.threads = (
            whole_number(*pair, 1, 2**40) for pair in counts.items()
        )
        self.gamma, self.gae_lambda, self.clip_range = gamma, gae_lambda, clip_range
        self.ent_coef, self.vf_coef, self.max_grad_norm = ent_coef, vf_coef, max_grad_norm
        self.muon_ratio, self.reward_scale, self.critic = muon_ratio, reward_scale, critic
        self._described: dict[str, Any] = {}
        if _init_setup_model:
            self._describe_the_game()
            self._setup_model()

    def _describe_the_game(self) -> None:
        """What the network takes from the game is noted, so that a saved model loads without an environment."""
        if self.env is None or len(self.observation_space.shape or ()) != 1:
            raise UsageError("PPO needs an environment whose observations are flat vectors.")
        if self.critic and not isinstance(self.env, SB3Batch):
            raise UsageError("`critic` needs hagglegym.vec_env or hagglegym.batch, without wrappers.")
        game: Any = self.env.get_attr("game", 0)[0] if self.env.has_attr("game") else None
        if hasattr(game, "entity_actions") and self.observation_space.shape == (game.features.size,):
            hidden = game.critic_size - game.features.size if self.critic else 0
            self._described = {"entities": Entities.of(game), "hidden": hidden}

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        with own_generator(int(self._rng.integers(2**62))):
            self.policy = self.policy_class(  # type: ignore[assignment]
                self.observation_space, self.action_space, **{**self.policy_kwargs, **self._described}
            )
        self.policy.to(self.device).eval().reward_scale.fill_(self.reward_scale or 0)
        self._optimizer = self.policy.optimizer = MuonAndAdam(self.policy, self.muon_ratio)  # type: ignore[assignment]
        self._collectors: list[Collector] = []

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int = 1,
        tb_log_name: str = "PPO",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        if reset_num_timesteps or self._last_obs is None:
            self._collectors = []
        total, callback = self._setup_learn(total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar)
        if not self._collectors:
            feeds, entropy = self._feeds(), [int(self._rng.integers(2**62)), self.num_timesteps]
            self._collectors = [
                Collector(feed, self.policy, rng)
                for feed, rng in zip(feeds, np.random.default_rng(entropy).spawn(len(feeds)), strict=True)
            ]
        callback.on_training_start(locals(), globals())
        own = self.policy_kwargs.get("network") is not None and not getattr(self.policy.encoder, "thread_safe", False)
        with learning_threads(1 if own else min(self.threads, len(self._collectors))) as self._spread:
            iteration = 0
            while self.num_timesteps < total:
                self._update_current_progress_remaining(self.num_timesteps, total)  # so the last update learns too
                if not self.collect_rollouts(callback):
                    break
                self.train()
                iteration += 1
                if log_interval and iteration % log_interval == 0:
                    self.dump_logs()
        callback.on_training_end()
        return self

    def collect_rollouts(self, callback: BaseCallback) -> bool:
        """Play `n_steps` steps. Returns False if the callback asks to stop."""
        assert self.ep_info_buffer is not None
        callback.on_rollout_start()
        for step in self._steps():
            decisions, paid, lengths = zip(*step, strict=True)
            self.num_timesteps += sum(len(made.actions) for made in decisions)
            for returns, own in zip((part.returns for part in paid), lengths, strict=True):
                latest = zip(
                    returns[-self._stats_window_size :].tolist(), own[-self._stats_window_size :].tolist(), strict=True
                )
                self.ep_info_buffer.extend({"r": earned, "l": length} for earned, length in latest)
            actions = np.concatenate([made.actions for made in decisions])
            rewards, dones = (
                np.concatenate([part.rewards for part in paid]),
                np.concatenate([part.dones for part in paid]),
            )
            callback.update_locals(
                {"actions": actions, "rewards": rewards, "dones": dones, "infos": _Infos(paid, lengths)}
            )
            if not callback.on_step():
                return False
        if not self.policy.reward_scale:
            self._choose_reward_scale()
        scale = self.policy.reward_scale.item()
        self._spread(lambda collector: collector.finish(self.gamma, self.gae_lambda, scale), self._collectors)
        callback.on_rollout_end()
        return True

    def play_only(self, share: float) -> None:
        """For a callback's `on_rollout_start`: let only this share of the tables play. The others keep their games."""
        feeds = [collector.feed for collector in self._collectors if isinstance(collector.feed, TableFeed)]
        if not feeds:
            raise UsageError("`play_only` needs a model that is learning on hagglegym's own tables, without wrappers.")
        if not 0 < share <= 1:
            raise UsageError(f"The share of the tables that play must be above 0 and at most 1, not {share!r}.")
        for feed in feeds:
            feed.play_only(share)

    def _steps(self) -> Iterator[Sequence[tuple[Decisions, Paid, Array]]]:
        """Each step of a rollout, as its collectors saw it. Two halves play several before they meet."""
        halved = len(self._collectors) > 1
        stretch = STEPS_APART if halved else 1
        for first in range(0, self.n_steps, stretch):
            spread = self._spread if halved and self.env.tables.thread_safe else map  # type: ignore[union-attr]
            play = partial(Collector.play, steps=min(stretch, self.n_steps - first))
            yield from zip(*spread(play, self._collectors), strict=True)

    def train(self) -> None:
        """Make `n_epochs` passes over the rollout. Each minibatch takes a share from each collector."""
        rollouts = [collector.rollout for collector in self._collectors]
        advantages = np.concatenate([rollout.advantages for rollout in rollouts])
        if not len(advantages):
            return
        rate = self.lr_schedule(self._current_progress_remaining)
        clip = FloatSchedule(self.clip_range)(self._current_progress_remaining)
        gradients_of = partial(self._gradients, clip, float(advantages.mean()), float(advantages.std()) + 1e-8)
        minibatches, figures = max(1, round(len(advantages) / self.batch_size)), []
        for _ in range(self.n_epochs):
            orders = [collector.rollout.shuffled(minibatches, collector.rng) for collector in self._collectors]
            for parts in zip(*orders, strict=True):
                size = sum(map(len, parts))
                shares = [(rollout, rows, size) for rollout, rows in zip(rollouts, parts, strict=True) if len(rows)]
                gradients, losses = zip(*self._spread(gradients_of, shares), strict=True)
                self._optimizer.step(gradients, rate, self.max_grad_norm)
                figures.append(torch.stack(losses).sum(dim=0))
            self._n_updates += 1
        values = np.concatenate([rollout.decisions.values for rollout in rollouts])
        names = "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl"
        logged = dict(zip(names, torch.stack(figures).mean(dim=0).tolist(), strict=True))
        logged |= {"explained_variance": explained_variance(values, values + advantages), "learning_rate": rate}
        for name, figure in {**logged, "n_updates": self._n_updates}.items():
            self.logger.record(f"train/{name}", figure)

    def _gradients(
        self, clip: float, mean: float, spread: float, share: tuple[Rollout, Array, int]
    ) -> tuple[Tensor, Tensor]:
        """Of the loss of some rows of a minibatch, whose whole size is given too. Also returns figures for the log."""
        rollout, rows, size = share
        batch = rollout.replay(self.policy, rows)
        log_ratio = batch.log_chosen - batch.log_chosen_then
        ratio, advantage = log_ratio.exp(), (batch.advantages - mean) / spread

        policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).sum()
        value_loss = (batch.values - batch.returns).square().sum()
        entropy_loss = -batch.entropy
        loss = (policy_loss + self.vf_coef * value_loss + self.ent_coef * entropy_loss) / size

        gradients = self._optimizer.gradients(loss)
        with torch.no_grad():
            return gradients, torch.stack([policy_loss, value_loss, entropy_loss, (ratio - 1 - log_ratio).sum()]) / size

    def _choose_reward_scale(self) -> None:
        """So that a return has a size of about 1. It stays 0, and so open, while there have been no rewards."""
        steps = [step for collector in self._collectors for step in collector.steps]
        rewards = np.concatenate([step.rewards for step in steps], dtype=float)
        episode = len(rewards) / max(sum(step.dones.sum() for step in steps), 1)
        horizon = min(episode, 1 / max(1 - self.gamma, 1 / LONGEST_HORIZON))
        if rewards.any():
            self.policy.reward_scale.fill_(1 / np.sqrt((horizon * rewards.mean()) ** 2 + horizon * rewards.var()))

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, tuple[Array, ...] | None]:
        return self.policy.predict(observation, state, episode_start, deterministic, action_masks, self._predictions)

    def dump_logs(self) -> None:
        seconds = max((time.time_ns() - self.start_time) / 1e9, 1e-9)
        if self.ep_info_buffer:
            self.logger.record("rollout/ep_rew_mean", safe_mean([episode["r"] for episode in self.ep_info_buffer]))
            self.logger.record("rollout/ep_len_mean", safe_mean([episode["l"] for episode in self.ep_info_buffer]))
        self.logger.record("time/fps", int((self.num_timesteps - self._num_timesteps_at_start) / seconds))
        self.logger.record("time/time_elapsed", int(seconds), exclude="tensorboard")
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)

    def set_random_seed(self, seed: int | None = None) -> None:
        self._rng, self._predictions = np.random.default_rng(seed).spawn(2)
        if seed is not None and self.env is not None:
            self.env.seed(seed)

    def _feeds(self) -> list[Feed]:
        env = self.env
        assert env is not None
        if type(env) not in (SB3VecEnv, BatchAsVecEnv):
            return [VecEnvFeed(env, self._last_obs)]
        tables = env.tables  # type: ignore[attr-defined]
        halved = len(tables.caller_rows) >= HALVED_FROM and tables.count > 1 and self.device.type == "cpu"
        return [
            TableFeed(tables, rows, self.critic) for rows in np.array_split(np.arange(tables.count), 2 if halved else 1)
        ]

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return BatchAsVecEnv(env) if isinstance(env, Batch) else BaseAlgorithm._wrap_env(env, verbose, monitor_wrapper)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_collectors", "_spread", "_optimizer", "_last_obs"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []


class _Infos(Sequence[dict[str, Any]]):
    """The `infos` that callbacks read. They are made on demand, since dicts would cost more than the step."""

    def __init__(self, paid: Sequence[Paid], lengths: Sequence[Array]) -> None:
        self._paid, self._lengths = paid, lengths

    @cached_property
    def _all(self) -> list[dict[str, Any]]:
        infos = []
        for paid, lengths in zip(self._paid, self._lengths, strict=True):
            own = paid.infos or [{} for _ in paid.dones]
            cut_off = paid.cut_off.slots if paid.cut_off else ()
            for slot, earned, length in zip(np.flatnonzero(paid.dones), paid.returns, lengths, strict=True):
                own[slot] = {"episode": {"r": earned, "l": length}, "TimeLimit.truncated": slot in cut_off, **own[slot]}
            infos += own
        return infos

    def __getitem__(self, place: Any) -> Any:
        return self._all[place]

    def __len__(self) -> int:
        return len(self._all)


def _use_one_thread() -> int:
    before = torch.get_num_threads()  # a thread's first such call sets its number, and would undo ours if it came later
    torch.set_num_threads(1)
    return before


@contextlib.contextmanager
def learning_threads(count: int) -> Iterator[Callable[..., list[Any]]]:
    """Yields a `map` that does its first job here, and the others beside it. Torch itself gets one thread in each."""
    np.empty(KEPT_BYTES, np.uint8)  # once it has freed this, glibc keeps tensors' memory, and saves a tenth of the time
    before = _use_one_thread()
    try:
        with ThreadPoolExecutor(1, initializer=_use_one_thread) as pool:

            def spread(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
                others = [pool.submit(work, job) for job in jobs[1:]]
                return [work(jobs[0]), *(other.result() for other in others)]

            yield spread if count > 1 else lambda work, jobs: list(map(work, jobs))
    finally:
        torch.set_num_threads(before)
