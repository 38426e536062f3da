"""What stood between a game and a model in training. A seat can repeat `VecNormalize`, and nothing else."""

from abc import ABC
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import DtypeObservation, FlattenObservation, MaxAndSkipObservation, StickyAction
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecEnvWrapper, VecNormalize

from hagglegym.baselines.networks.modules import LIBRARIES
from hagglegym.envs.core.records import Array

NORMALIZED = "normalized"
TRANSFORMED = "transformed"


class Normalizer:
    """What `VecNormalize` wrappers do to observations, innermost first. It never updates their statistics."""

    def __init__(self, wrappers: Sequence[Any]) -> None:
        self.__setstate__({"wrappers": [each for each in wrappers if isinstance(each, VecNormalize) and each.norm_obs]})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.wrappers = state["wrappers"]
        for wrapper in self.wrappers:
            if wrapper.venv is None:  # it was unpickled, and without these can't be pickled again
                vars(wrapper).update(class_attributes={}, returns=None)

    def __call__(self, observations: Array) -> Array:
        for wrapper in self.wrappers:
            observations = wrapper.normalize_obs(observations)
        return observations


# `env_is_wrapped` is the one way to ask about wrappers in another process, so these two questions are classes.
class _Transforming(ABC):  # noqa: B024
    """The Gymnasium wrappers whose job is to change observations or actions."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        changing = gymnasium.ObservationWrapper, gymnasium.ActionWrapper, MaxAndSkipObservation
        return issubclass(kind, changing) and kind not in (FlattenObservation, DtypeObservation, StickyAction)


class _Unknown(ABC):  # noqa: B024
    """The wrappers that step or reset by code from outside the libraries, which may do anything."""

    @classmethod
    def __subclasshook__(cls, kind: type) -> bool:
        methods = [getattr(kind, name) for name in ("reset", "step", "step_wait") if hasattr(kind, name)]
        return not all(method.__module__.startswith((*LIBRARIES, "gymnasium.")) for method in methods)


def vec_wrappers(env: Any) -> list[VecEnvWrapper]:
    """Innermost first."""
    return [*vec_wrappers(env.venv), env] if isinstance(env, VecEnvWrapper) else []


def is_wrapped(env: VecEnv, kind: type) -> bool:
    """Whether the Gymnasium environments within have such a wrapper, as far as they can be asked."""
    base = env.unwrapped
    return _can_be_asked(base) and any(base.env_is_wrapped(kind))


def changes_made(env: VecEnv, latest: Any) -> list[str]:
    """`[TRANSFORMED]`, or else `NORMALIZED` for each `VecNormalize`. `latest` is what `env` last gave, or `None`."""
    wrappers = vec_wrappers(env)
    normalize = Normalizer(wrappers)
    unknown = any(isinstance(wrapper, _Unknown) for wrapper in wrappers) or is_wrapped(env, _Unknown)
    if is_wrapped(env, _Transforming) or (unknown and not _came_through(env.unwrapped, normalize, latest)):
        return [TRANSFORMED]
    return [NORMALIZED] * len(normalize.wrappers)


def _came_through(base: Any, normalize: Normalizer, latest: Any) -> bool:
    """Whether `latest` is what the games themselves show now."""
    if isinstance(latest, dict):
        latest = latest.get("observation")
    if latest is None or not (views := _critic_observations(base)):
        return False
    shown = np.vstack(views)[:, : latest.shape[-1]]  # a critic's view begins with the observation
    return shown.shape == latest.shape and np.allclose(normalize(shown), latest)


def _critic_observations(base: Any) -> list[Array]:
    if _can_be_asked(base):
        return base.env_method("critic_observation") if base.has_attr("critic_observation") else []
    in_supersuit = [part.par_env.unwrapped for part in getattr(base, "vec_envs", ()) if hasattr(part, "par_env")]
    return [env.critic_observation() for env in in_supersuit or [base] if hasattr(env, "critic_observation")]


def _can_be_asked(base: Any) -> bool:
    return isinstance(base, DummyVecEnv) or (isinstance(base, SubprocVecEnv) and not base.closed)
