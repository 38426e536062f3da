"""What Stable-Baselines3's callbacks see of our algorithm, and what the stock ones need in order to be right."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    ConvertCallback,
    EvalCallback,
    ProgressBarCallback,
)

from hagglegym.envs.core.records import Array
from hagglegym.train.ppo.sb3.envs import has_attr


def episodes_of(steps: Array) -> list[dict[str, Any]]:
    """As `Monitor` reports them, from the steps in which they ended."""
    pairs = zip(steps["episode_return"].tolist(), steps["length"].tolist(), strict=True)
    return [{"r": earned, "l": length} for earned, length in pairs]


def locals_of(steps: Array, infos: list[dict[str, Any]] | None) -> dict[str, Any]:
    """Of one time in the rollout buffer."""
    return {
        "actions": steps["action"][steps["acted"]].astype(np.int64),
        "rewards": steps["reward"].copy(),
        "dones": steps["done"].copy(),
        "infos": infos or _Infos(steps),
    }


class _Infos(Sequence[dict[str, Any]]):
    """Of our own tables. They are made on demand, since dicts would cost more than the step."""

    def __init__(self, steps: Array) -> None:
        self._count = len(steps)
        self._agents = np.flatnonzero(steps["done"])
        self._endings = steps.take(self._agents)

    @cached_property
    def _all(self) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self._count)]
        for agent, episode, ending in zip(self._agents, episodes_of(self._endings), self._endings, strict=True):
            infos[agent] = {"episode": episode, "TimeLimit.truncated": bool(ending["truncated"])}
        return infos

    def __getitem__(self, place: Any) -> Any:
        return self._all[place]

    def __len__(self) -> int:
        return len(self._all)


def adapted(callback: BaseCallback) -> BaseCallback:
    """`callback` has been given its model already."""
    model = callback.model
    bars = []
    for part in _within(callback):
        if isinstance(part, EvalCallback):
            part.model = _for_evaluation(model, part)
        elif isinstance(part, ProgressBarCallback):
            bars.append(part)
    if not bars:
        return callback

    def count_decisions(*_: Any) -> bool:
        """A bar is about to count every agent, whether it acted or not."""
        for bar in bars:
            bar.pbar.n = model.num_timesteps - model._num_timesteps_at_start - bar.training_env.num_envs
        return True

    both = CallbackList([ConvertCallback(count_decisions), callback])
    both.model = both.callbacks[0].model = model
    return both


def _within(callback: Any) -> Iterator[BaseCallback]:
    if isinstance(callback, BaseCallback):
        yield callback
        children = callback.callbacks if isinstance(callback, CallbackList) else []
        for child in *children, getattr(callback, "callback", None), getattr(callback, "callback_on_new_best", None):
            yield from _within(child)


def _for_evaluation(model: Any, callback: EvalCallback) -> Any:
    """The same model, whose `predict` makes up for `EvalCallback`'s masks and `MaskableEvalCallback`'s lost state."""
    memory = None

    def predict(
        _: Any, observation: Any, state: Any = None, episode_start: Any = None, *rest: Any, **keywords: Any
    ) -> Any:
        nonlocal memory
        if episode_start is None:  # the call does not come from an evaluation's loop
            return model.predict(observation, state, None, *rest, **keywords)
        env = callback.eval_env
        if not getattr(callback, "use_masking", True):
            keywords["action_masks"] = np.ones((env.num_envs, model.action_space.n), bool)
        elif "action_masks" not in keywords and has_attr(env, "action_masks"):
            keywords["action_masks"] = get_action_masks(env)
        actions, memory = model.predict(observation, state or memory, episode_start, *rest, **keywords)
        return actions, memory

    kind = type(model)
    twin: Any = object.__new__(type(kind.__name__, (kind,), {"predict": predict, "__module__": __name__}))
    twin.__dict__ = vars(model)
    return twin
