"""Checking actions that come from outside, since the kernels trust theirs."""

from typing import Any

import numpy as np

from hagglegym.envs.core.errors import UsageError, look_up
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import Array


def as_answers(game: Game[Any], answers: Any, count: int) -> Array:
    """A Python policy's actions, each of which is a number or a name."""
    listed = isinstance(answers, list | tuple) or (isinstance(answers, np.ndarray) and answers.dtype.kind in "UO")
    if listed and any(isinstance(answer, str) for answer in np.ravel(np.array(answers, object))):
        numbers = {name: action for action, name in enumerate(game.actions)}
        answers = [
            look_up("action", str(a), numbers) if isinstance(a, str) else a
            for a in np.array(answers, ndmin=1, dtype=object)
        ]
    return as_actions(answers, (count,))


def refusal(game: Game[Any], action: int, who: str) -> UsageError:
    if 0 <= action < len(game.actions):
        return UsageError(f"Action {action} ({game.actions[action]}) is masked for {who}.")
    return UsageError(f"Action {action} of {who} is outside the space, 0 to {len(game.actions) - 1}.")


def as_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    """Actions from outside as the flat array that the kernels trust."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise UsageError(f"Expected actions of shape {shape}, not {actions!r}.") from None
    if array.dtype.kind not in "iub":
        raise UsageError(f"Actions must be whole numbers within the space, not {actions!r}.")
    if array.shape != shape:
        raise UsageError(f"Expected actions of shape {shape}, not {array.shape}.")
    return array.astype(np.int64, order="C", copy=not array.flags.carray).ravel()
