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
    recipe: Mapping[str, Any] = {}  # the value of each of the trainer's `recipe_entries`


class Trainer(ABC):
    """A way of learning that a recipe picks with `algo`. `train` measures, saves and resumes it between rounds."""

    options: ClassVar[Settings] = Settings()  # of play: set by the recipe's `network` table, and after a policy's name
    training_options: ClassVar[Settings | None] = None  # extends `options` with those that only that table can set
    # What it heeds of a recipe, beside the entries that `train` applies to every trainer. Any other is refused.
    recipe_entries: ClassVar[tuple[str, ...]] = ("envs", "epochs", "minibatches", "gae_lambda")
    continuing: bool = False  # set if the model began with another run's weights, by `init`

    def read_options(self, table: Mapping[str, Any], algo: str) -> tuple[Settings, Settings]:
        """From a recipe's `network` table: the options for `make_model` and `learn`, and those for `seat`."""
        training = (self.training_options or self.options).updated(table, algo)
        playing = {name: getattr(training, name) for name, _ in self.options}
        return training, self.options.updated(playing, algo)

    @abstractmethod
    def make_model(self, options: Any) -> Any:
        """A torch module, whose weights the run folder stores."""

    @abstractmethod
    def learn(self, model: Any, optimizer: Any, options: Any, this: Round) -> tuple[int, float]:
        """Play and fit once. Returns the number of decisions and the loss."""

    @abstractmethod
    def seat(self, game: Game[Any], label: str, weights: Mapping[str, Array], options: Any) -> Policy:
        """The policy that these weights stand for."""

    def state_arrays(self) -> dict[str, Array]:
        """What a checkpoint should hold beside the model and the optimiser, such as a replay buffer."""
        return {}

    def load_state_arrays(self, arrays: Mapping[str, Array]) -> None:  # noqa: B027 (optional)
        """Take back what `state_arrays` gave, before the first round of a resumed run. There may be none."""


class SelfPlay:
    """Games in which one script has every seat. A trainer may look at each position, and change the script's moves.

    With a `rival`, the script has one seat of each game, and the rival has the rest. `own` marks the script's seats.
    """

    def __init__(self, game: Game[Any], script: Script, count: int, seed: int, rival: Script | None = None) -> None:
        self.own = np.eye(game.players, dtype=bool)[np.arange(count) % game.players] | (rival is None)
        # Tables have one teacher, so the rival advises at twins of them.
        self._sides = [(Tables(game, count, teacher=script), self.own.ravel())]
        if rival is not None:
            self._sides.append((Tables(game, count, teacher=rival), ~self.own.ravel()))
        for tables, _ in self._sides:
            tables.reset(seed)
        self.states = tables.states
        self.masks = tables.seats["mask"]
        self.returns = tables.seats["total"]
        self._status = tables.records["status"]
        self._choices = tables.seats["choices"]

    def __iter__(self) -> Iterator[tuple[Array, Array, Array]]:
        """For each step: the moves to be played and who has a choice, as `[game, seat]`, and which games go on."""
        while (playing := self._status == 0).any():
            actions = np.zeros(self.own.size, np.int64)
            for tables, seats in self._sides:
                np.copyto(actions, tables.advice(seats), where=seats)
            yield actions.reshape(self.own.shape), self._choices > 1, playing
            for tables, _ in self._sides:
                tables.step(actions)
