"""The run folder: JSON and plain tensors, so that opening a stranger's run executes nothing."""

import hashlib
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pydantic
import safetensors.numpy

from hagglegym.baselines.roster import Matchup
from hagglegym.baselines.runs import migrate
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import write_atomically
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy, source_text
from hagglegym.envs.core.records import Array
from hagglegym.envs.core.source import Kind

RUN_FORMAT = 2
OUR_PPO = "fast_ppo"  # as a recipe's `algo`
MANIFEST = "run.json"
WEIGHTS = "policy.safetensors"
CHECKPOINT = "checkpoint.safetensors"
AN_OBJECT = "the Python object "  # begins the identity of an opponent that no text can seat again
LIBRARIES = ("hagglegym", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


class Run(pydantic.BaseModel):
    """The contents of `run.json`."""

    format: int = RUN_FORMAT
    game: str
    game_version: int
    settings: dict[str, Any]
    defaulted: list[str] = []  # the settings that were not given, whose defaults may follow those that a recipe varies
    against: list[str]
    sources: list[str | None] = []  # the text that seats each opponent again, which a label does not
    identities: list[str] = []  # of those opponents, since a name may come to mean another
    weights: list[float] = []  # of the opponents, if they have any
    latest: dict[str, str] = {}  # the version that each name like `trained` meant at the start
    scenario: str | None = None
    scenario_version: int | None = None
    scenarios: list[str] = []  # if its episodes drew from several. The entries above are then those of the first
    seed: int
    first_seed: int | None = None  # if it is one of several seeds
    command: str | None = None  # if it came from the command line
    recipe: dict[str, Any]
    network: dict[str, Any]
    observation: list[str]
    actions: list[str]
    versions: dict[str, str]
    imitation_steps: int = 0  # imitated so far
    steps: int = 0  # trained so far
    stopped: bool = False  # on purpose, by a user's callback
    chosen_step: int = 0  # when the stored weights were taken
    seconds: float = 0.0
    curve: list[tuple[int, float]] = []  # steps, and the metric on the selection deals or else the `exploitability`
    exploitability: Literal["exact", "challengers"] | None = None  # how a run that seeks an equilibrium is measured
    sample: bool = False  # whether it plays by drawing its actions, unless it is told otherwise

    @classmethod
    def starting(cls, matchup: Matchup, seed: int, recipe: dict[str, Any], latest: dict[str, str]) -> Self:
        """Its `network` is left for the learner to fill in."""
        game = matchup.game
        return cls(
            game=game.name,
            game_version=game.version,
            settings=game.settings.model_dump(),
            defaulted=[name for name, _ in game.settings if name not in game.settings.model_fields_set],
            against=[opponent.name for opponent in matchup.against],
            sources=list(map(source_text, matchup.against)),
            identities=list(map(identity_of, matchup.against)),
            weights=getattr(matchup.against, "weights", []),
            latest=latest,
            scenario=matchup.scenario.name if matchup.scenario else None,
            scenario_version=matchup.scenario.version if matchup.scenario else None,
            seed=seed,
            recipe=recipe,
            network={},
            observation=list(game.features.names),
            actions=list(game.actions),
            versions={library: version(library) for library in LIBRARIES},
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > RUN_FORMAT:
                raise UsageError(f"{path} has format {content['format']}, from a newer hagglegym. Upgrade to open it.")
            return cls.from_stored(content)
        except UsageError:
            raise
        except OSError as error:
            raise UsageError(f"{folder} is not a run folder: can't read {MANIFEST} ({error.strerror}).") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} is damaged: {briefly(error)}") from None

    @classmethod
    def from_stored(cls, content: dict[str, Any]) -> Self:
        if content["format"] == 1:
            content = migrate.manifest(content)
        return cls.model_validate({**content, "format": RUN_FORMAT})

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.model_dump_json(indent=1).encode())

    @property
    def scenario_label(self) -> str | None:
        """The full name of the scenario that it was trained on, whatever versions have come out since."""
        return self.scenario if self.scenario_version is None else f"{self.scenario}-v{self.scenario_version}"

    @property
    def algo(self) -> str:
        return str(self.recipe.get("algo"))

    @property
    def target(self) -> int:
        """The steps that it was asked to train for."""
        steps = self.recipe.get("steps")
        return steps if isinstance(steps, int) else 0

    @property
    def finished(self) -> bool:
        return self.stopped or self.steps >= self.target

    @property
    def reward_scale(self) -> float:
        scale = self.recipe.get("reward_scale")
        return scale if isinstance(scale, int | float) and scale > 0 else 1.0

    def has_spaces_of(self, game: Game[Any]) -> bool:
        return (tuple(self.observation), tuple(self.actions)) == (game.features.names, game.actions)

    def require_fit(self, game: Game[Any], label: str) -> None:
        """Refuse a game whose observations or actions mean something else to this policy."""
        made_for = f"{self.game}-v{self.game_version}"
        asked = f"{game.name}-v{game.version}"
        if made_for != asked:
            raise UsageError(f"Policy {label!r} was trained on {made_for}, not {asked}.")
        if self.network.get("seats", 1) not in (1, game.players):
            raise UsageError(
                f"Policy {label!r} has a network for each of {self.network['seats']} seats, not {game.players}."
            )
        if not self.has_spaces_of(game):
            now = game.settings.model_dump()
            changed = ", ".join(f"{key}={value}" for key, value in self.settings.items() if now.get(key) != value)
            raise UsageError(
                f"Policy {label!r} was made for other spaces: {len(self.observation)} inputs and "
                f"{len(self.actions)} actions, where this game has {game.features.size} and {len(game.actions)}."
                + (f" It was trained with {changed}." if changed else "")
            )


def identity_of(opponent: Policy) -> str:
    """What tells an opponent from another of its name. For a run, that is its weights."""
    source = opponent.source
    if source is None:
        return AN_OBJECT + re.sub(r"#\d+$", "", opponent.name)
    if source.kind is Kind.RUN:
        return hashlib.sha256(Path(source.name, WEIGHTS).read_bytes()).hexdigest()[:16]
    return source.text


def briefly(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def seed_folders(folder: Path) -> list[Path]:
    """The runs that `train --seeds` made there, in the order of their seeds."""
    runs = [path.parent for path in folder.glob(f"seed_*/{MANIFEST}")]
    return sorted(runs, key=lambda run: (len(run.name), run.name))


def read_arrays(folder: Path) -> dict[str, Array]:
    """The stored weights, for a policy that plays without torch."""
    path = folder / WEIGHTS
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except (OSError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise UsageError(f"{path} is missing or damaged: {briefly(error)}") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise UsageError(f"{path} holds weights that are not finite.")
    return migrate.arrays(arrays)
