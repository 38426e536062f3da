"""What `load_policy` gives: a run that can take a seat, and be asked how it would play."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hagglegym.baselines.networks.actor import Actor
from hagglegym.baselines.policies.runs import load_run
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import View
from hagglegym.envs.core.records import Array
from hagglegym.envs.core.source import Source


@dataclass(frozen=True, eq=False)
class LoadedPolicy:
    name: str
    source: Source
    network: Any  # the user's own, if the run was trained with one
    make_game: Callable[[], Game[Any]]  # which a plugin may not have registered yet

    def probabilities(
        self,
        observation: ArrayLike,
        action_mask: ArrayLike,
        *,
        seat: ArrayLike | None = None,
        memory: Sequence[dict[str, Any]] | None = None,
    ) -> Array:
        """The chance with which it plays each action, in a row for each decision.

        Unless it samples, the likeliest legal action has a chance of 1. A run with a network
        for each seat needs the `seat`. One with a memory needs a dict for each decision, which is empty at the start
        of an episode, and which this call moves on.
        """
        game, actor = self._opened
        observations = _rows("observation", observation, game.features.size, np.float32)
        masks = _rows("action_mask", action_mask, len(game.actions), bool)
        shape = np.shape(action_mask)
        if np.shape(observation)[:-1] != shape[:-1]:
            raise UsageError(f"Give a mask for each observation. Their shapes are {shape} and {np.shape(observation)}.")
        if not masks.any(axis=1).all() or not np.isfinite(observations).all():
            raise UsageError("Every decision needs a legal action, and an observation of finite numbers.")
        if seat is None and len(actor.reward_scales) > 1:
            raise UsageError(f"{self.name} has a network for each seat, so give `seat`.")
        seats = np.asarray(0 if seat is None else seat)
        if not np.isin(seats, range(game.players)).all() or seats.shape not in ((), shape[:-1]):
            raise UsageError(f"Give one seat from 0 to {game.players - 1}, or one for each decision, not {seat!r}.")
        if actor.network.memory_size and (memory is None or len(memory) != len(masks)):
            raise UsageError(f"{self.name} has a memory, so give `memory`: a list with a dict for each decision.")
        seats = np.broadcast_to(seats.astype(int), shape[:-1]).ravel()
        view = View(observations, masks, np.zeros(len(masks)), memory or (), game.features, seats)
        return actor.odds(view).reshape(shape) if len(masks) else np.zeros(shape)

    @cached_property
    def _opened(self) -> tuple[Game[Any], Actor]:
        game = self.make_game()
        actor = load_run(game, self.source, self.name, self.network).act
        if not isinstance(actor, Actor):
            raise UsageError(f"{self.name} searches the game's state, so an observation doesn't tell how it plays.")
        return game, actor


def _rows(name: str, given: Any, size: int, kind: type) -> Array:
    if isinstance(given, Mapping):
        raise UsageError(f"Give the {name} as an array, not a dict.")
    try:
        array: Array = np.asarray(given, kind)
    except (TypeError, ValueError):
        raise UsageError(f"The {name} should be an array of numbers.") from None
    if array.shape[-1:] != (size,):
        raise UsageError(f"The {name} should have {size} numbers for each decision, and has the shape {array.shape}.")
    return array.reshape(-1, size)
