"""SBX's PPO on the market: `python -m benchmarks.learning_sbx --seed S --seconds CPU_LIMIT`.

Through the library's hooks it gets what helps our own learner: masks, weights shared across jobs, and Muon.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import sbx
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from tensorflow_probability.substrates.jax import distributions

from benchmarks.learning_task import MASKED, Checks, Market, main
from hagglegym.baselines.networks.architecture import Entities
from hagglegym.envs.core.records import Array

TABLES, REWARD_SCALE = 256, 0.05
WIDTH, JOB_UNITS = 64, 32
LEARNING_RATE, MUON_RATIO, DECAY_STEPS = 0.012, 5, 180_000
TUNED = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "gamma": 1.0, "gae_lambda": 0.75, "ent_coef": 0.005}
ENDLESS = 10**9  # steps, since the clock ends a run
CHUNK = 256  # rows that the greedy policy takes at once, since JAX compiles anew for each shape

HIDDEN, OUTPUT = nn.initializers.orthogonal(2**0.5), nn.initializers.normal(1e-3)


class MarketVecEnv(VecEnv):
    """Faster than `hagglegym.vec_env`, since it builds no `info` for each table."""

    render_mode = None

    def __init__(self, market: Market) -> None:
        self._market, self._infos = market, [{} for _ in range(market.tables)]
        super().__init__(market.tables, market.observation_space, market.action_space)

    def reset(self) -> Array:
        return self._market.reset()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        return *self._market.step(self._actions), self._infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def _unused(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    close = env_is_wrapped = env_method = set_attr = _unused


def hidden(units: int, inputs: jax.Array) -> jax.Array:
    return nn.Dense(units, kernel_init=HIDDEN)(inputs)


def encode(observations: jax.Array, jobs: Entities) -> tuple[jax.Array, jax.Array]:
    """Features of the whole, and a code for each job. The jobs end the observation, and the mask follows them."""
    records = observations[:, jobs.first : jobs.first + jobs.number * jobs.size].reshape(-1, jobs.number, jobs.size)
    codes = nn.relu(hidden(JOB_UNITS, records))
    features = jnp.concatenate([observations[:, : jobs.first], codes.mean(axis=1)], axis=1)
    return nn.relu(hidden(WIDTH, features)), codes


class Actor(nn.Module):
    """Our own design, with one layer fewer. `wait` and `charge` come first, and then each job's bids."""

    jobs: Entities

    @nn.compact
    def __call__(self, observations: jax.Array) -> distributions.Categorical:
        features, codes = encode(observations, self.jobs)
        in_context = nn.relu(hidden(JOB_UNITS, codes) + hidden(JOB_UNITS, features)[:, None])
        bids = nn.Dense(len(self.jobs.actions[0]), kernel_init=OUTPUT, name="output_bids")(in_context)
        others = nn.Dense(self.jobs.actions[0][0], kernel_init=OUTPUT, name="output_others")(features)
        logits = jnp.concatenate([others, bids.reshape(len(bids), -1)], axis=1)
        legal = observations[:, -logits.shape[1] :] > 0
        return distributions.Categorical(logits=jnp.where(legal, logits, MASKED))


class Critic(nn.Module):
    jobs: Entities

    @nn.compact
    def __call__(self, observations: jax.Array) -> jax.Array:
        return nn.Dense(1, kernel_init=OUTPUT, name="output")(encode(observations, self.jobs)[0])


def muon_and_adam(learning_rate: float) -> optax.GradientTransformation:
    def for_muon(path: Any, weights: jax.Array) -> Any:
        is_hidden = weights.ndim == 2 and "output" not in jax.tree_util.keystr(path)
        return optax.contrib.MuonDimensionNumbers() if is_hidden else None

    return optax.contrib.muon(
        learning_rate * MUON_RATIO,
        beta=0.9,
        adam_learning_rate=learning_rate,
        muon_weight_dimension_numbers=lambda weights: jax.tree.map_with_path(for_muon, weights),
    )


def learning_rate(share_left: float) -> float:
    """It falls to a tenth and stays there, so that an unlucky run can still arrive."""
    steps = (1 - share_left) * ENDLESS
    return LEARNING_RATE * max(1 - steps / DECAY_STEPS, 0.1)


class Checking(BaseCallback):
    def __init__(self, seed: int, seconds: float) -> None:
        super().__init__()
        self._checks, self._go_on = Checks(seed, seconds), True

    def _on_rollout_start(self) -> None:
        self._go_on = self._checks.go_on(self.model.num_timesteps, self._greedy)

    def _on_step(self) -> bool:
        return self._go_on

    def _greedy(self, observations: Array) -> Array:
        padded = np.pad(observations, ((0, -len(observations) % CHUNK), (0, 0)))
        chunks = padded.reshape(-1, CHUNK, padded.shape[1])
        actions = [self.model.predict(chunk, deterministic=True)[0] for chunk in chunks]
        return np.concatenate(actions)[: len(observations)]


def policy_settings(market: Market) -> dict[str, Any]:
    (jobs,) = Entities.of(market.batch.game)
    return {
        "actor_class": lambda **_: Actor(jobs),
        "critic_class": lambda **_: Critic(jobs),
        "optimizer_class": muon_and_adam,
    }


def train(seed: int, seconds: float) -> None:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    market = Market(TABLES, seed, REWARD_SCALE)
    settings = {"policy_kwargs": policy_settings(market), "seed": seed, **TUNED}
    model = sbx.PPO("MlpPolicy", MarketVecEnv(market), learning_rate, **settings)
    model.set_logger(Logger(None, []))
    # JAX compiles for one model only. So this model warms up, and then goes back to its first weights.
    untrained = model.policy.actor_state, model.policy.vf_state
    for _ in range(2):  # the first pass changes the type of the stored learning rate, which compiles once more
        model.learn(2 * TABLES * model.n_steps)
        model.policy.actor_state, model.policy.vf_state = untrained
    model.learn(ENDLESS, Checking(seed, seconds), log_interval=None)


if __name__ == "__main__":
    main(train)
