"""How a game brings a network or a way of learning of its own. Its `Roster` names them. Nothing here loads torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy, Script
from hagglegym.envs.core.records import Array
from hagglegym.envs.core.settings import Settings
from hagglegym.envs.engine.tables import Tables


class NetworkDesign(Protocol):
    """A torch module from observations to `(logits, values)`. A recipe asks for it with `network.design = GAME`."""

    spaces: ClassVar[tuple[int, int]]  # the numbers of inputs and of actions

    def __init__(self, width: int, depth: int, activation: Any) -> None: ...

    def forward(self, observations: Any) -> tuple[Any, Any]: ...

    def forward_actor(self, observations: Any) -> Any: ...

    def forward_critic(self, observations: Any) -> Any: ...


class Round(NamedTuple):
    """What one round of a `Trainer` works with. The sizes are the recipe's."""

    game: Game[Any]
    done: float  # the share of the run that lies behind
    rng: np.random.Generator
    envs: int
    epochs: int
    minibatches: int
    gae_lambda: float


class Trainer(ABC):
    """A way of learning that a recipe picks with `algo`. `train` measures, saves and resumes it between rounds."""

    options: ClassVar[Settings] = Settings()  # set by the recipe's `network` table, and after the policy's name
    continuing: bool = False  # set if the model began with the weights of a run that the recipe imitates

    @abstractmethod
    def make_model(self, options: Any) -> Any:
        """A torch module, whose weights the run folder stores."""

    @abstractmethod
    def learn(self, model: Any, optimizer: Any, options: Any, this: Round) -> tuple[int, float]:
        """Play and fit once. Returns the number of decisions and the loss."""

    @abstractmethod
    def seat(self, game: Game[Any], label: str, weights: Mapping[str, Array], options: Any) -> Policy:
        """The policy that these weights stand for."""


class SelfPlay:
    """Games in which one script has every seat. A trainer may look at each position, and change the script's moves."""

    def __init__(self, game: Game[Any], script: Script, count: int, seed: int) -> None:
        self._tables = tables = Tables(game, count, teacher=script)
        tables.reset(seed)
        self.states, self.masks, self.returns = tables.states, tables.seats["mask"], tables.seats["total"]

    def __iter__(self) -> Iterator[tuple[Array, Array, Array]]:
        """For each step: the moves to be played and who has a choice, as `[game, seat]`, and which games go on."""
        tables = self._tables
        while (playing := tables.records["status"] == 0).any():
            actions = tables.advice().reshape(tables.count, -1)
            yield actions, tables.seats["choices"] > 1, playing
            tables.step(actions.ravel())
