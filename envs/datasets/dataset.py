"""A dataset's arrays, how they are put together, and their `.npz` file."""

import json
import zipfile
import zlib
from collections.abc import Iterator, KeysView
from pathlib import Path
from typing import Any, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike, DTypeLike

from hagglegym.envs.core.errors import UsageError, true_or_false
from hagglegym.envs.core.files import as_path, drafted, make_folder
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import Array
from hagglegym.envs.datasets.minari_export import write_minari

DATASET_FORMAT = 1
MAX_BYTES = 4 * 2**30
MAX_HEADER_BYTES = 2**26  # what a file may hold beside its arrays

Layout = dict[str, tuple[DTypeLike, tuple[int, ...]]]  # the type and the shape of one row of each array


class About(pydantic.BaseModel):
    """What a dataset is of. Its file holds this as JSON."""

    game: str
    game_version: int
    settings: dict[str, Any]  # those that all episodes share
    features: list[str]
    low: list[float]
    high: list[float]
    actions: list[str]
    env_spec: str | None = None  # of a Gymnasium environment with the same table, where names can describe one

    @classmethod
    def of(cls, game: Game[Any], env_spec: str | None = None) -> Self:
        return cls(
            game=game.name,
            game_version=game.version,
            settings=game.settings.model_dump(mode="json"),
            features=list(game.features.names),
            low=game.features.low.tolist(),
            high=game.features.high.tolist(),
            actions=list(game.actions),
            env_spec=env_spec,
        )


def _layouts(about: About) -> tuple[Layout, Layout]:
    """Of the arrays with a row for each decision, and of those with a row for each episode."""
    observation = np.float32, (len(about.low),)
    mask = np.bool_, (len(about.actions),)
    number = np.int64, ()
    flag = np.bool_, ()
    decisions: Layout = {
        "observation": observation,
        "action_mask": mask,
        "action": number,
        "reward": (np.float64, ()),
        "elapsed": number,
        "terminated": flag,
        "truncated": flag,
        "episode": number,
        "deal": number,
        "seat": number,
    }
    episodes: Layout = {
        "final_observation": observation,
        "final_action_mask": mask,
        "episode_seed": (np.uint64, ()),
        "episode_policy": (np.str_, ()),
    }
    return decisions, episodes


class Dataset:
    """Decisions in episode order. Each array is an attribute and a key, and the length counts the decisions."""

    observation: Array
    action_mask: Array
    action: Array
    reward: Array
    elapsed: Array
    terminated: Array
    truncated: Array
    episode: Array
    deal: Array
    seat: Array
    final_observation: Array
    final_action_mask: Array
    episode_seed: Array
    episode_policy: Array

    def __init__(self, about: About, arrays: dict[str, Array]) -> None:
        self._about = about
        self._names = dict.fromkeys(arrays)
        vars(self).update(arrays)

    @property
    def about(self) -> dict[str, Any]:
        return self._about.model_dump()

    def keys(self) -> KeysView[str]:
        return self._names.keys()

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str) or name not in self._names:
            raise KeyError(f"A dataset has no array {name!r}. Choose from: {', '.join(self._names)}.")
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self.action)

    def __repr__(self) -> str:
        game = f"{self._about.game}-v{self._about.game_version}"
        return f"<Dataset of {game}: {len(self):,} decisions in {len(self.final_observation):,} episodes>"

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """As a compressed `.npz`, which `load_dataset` and `numpy.load` open without pickles."""
        path = as_path("path", path)
        if path.suffix.lower() != ".npz":
            raise UsageError(f"A dataset's file ends in .npz, and {path} does not. For Minari, use save_minari().")
        if not true_or_false("overwrite", overwrite) and path.exists():
            raise UsageError(f"{path} already exists. Choose another name, or ask to overwrite it.")
        make_folder(path.parent)
        contents: dict[str, Any] = {"format": DATASET_FORMAT, "about": json.dumps(self.about), **self}
        try:
            with drafted(path) as file:
                np.savez_compressed(file, **contents)
        except OSError as error:
            raise UsageError(f"Can't write {path}: {error.strerror}.") from None

    def save_minari(self, dataset_id: str, **details: Any) -> Any:
        """Add it to Minari's local datasets, and return it as a `MinariDataset`. `details` are such as `author`."""
        return write_minari(dataset_id, dict(self), self.about, details)


class Builder:
    """Gathers episodes, and refuses those past the limit."""

    def __init__(self, about: About) -> None:
        self.about = about
        self.limit = MAX_BYTES
        self.bytes = 0
        self._episodes = 0
        self._decision_layout, self._episode_layout = _layouts(about)
        self._parts: list[dict[str, Array]] = []
        self.decision_bytes = _bytes(_blank(self._decision_layout, 1))

    def bytes_of(self, decisions: int, episodes: int, policy: str) -> int:
        return decisions * self.decision_bytes + episodes * _bytes(self._blank_episodes(1, policy))

    def _blank_episodes(self, count: int, policy: str) -> dict[str, Array]:
        return _blank(self._episode_layout, count) | {"episode_policy": np.full(count, policy)}

    def require_room(self, decisions: int, more_bytes: int = 0) -> None:
        if self.bytes + decisions * self.decision_bytes + more_bytes > self.limit:
            raise UsageError(
                f"The dataset is past the limit of {self.limit:,} bytes, at {self.decision_bytes:,} for a decision. "
                "Make several smaller ones."
            )

    def add(
        self, lengths: Array, observations: Array, masks: Array, seeds: ArrayLike, deals: ArrayLike, policy: str
    ) -> dict[str, Array]:
        """Add episodes that end in these observations. Returns their decisions' rows, for the caller to fill."""
        episodes = self._blank_episodes(len(lengths), policy)
        episodes["final_observation"][:] = observations
        episodes["final_action_mask"][:] = masks
        episodes["episode_seed"][:] = seeds
        self.require_room(lengths.sum(), _bytes(episodes))
        decisions = _blank(self._decision_layout, lengths.sum())
        decisions["episode"][:] = np.repeat(self._episodes + np.arange(len(lengths)), lengths)
        decisions["deal"][:] = np.repeat(deals, lengths)
        self._parts.append(decisions | episodes)
        self.bytes += _bytes(self._parts[-1])
        self._episodes += len(lengths)
        return decisions

    def finish(self) -> Dataset:
        parts = self._parts or [_blank(self._decision_layout | self._episode_layout, 0)]
        return Dataset(self.about, {name: _join([part.pop(name) for part in parts]) for name in list(parts[0])})


def _blank(layout: Layout, rows: int) -> dict[str, Array]:
    return {name: np.zeros((rows, *shape), dtype) for name, (dtype, shape) in layout.items()}


def _bytes(arrays: dict[str, Array]) -> int:
    return sum(array.nbytes for array in arrays.values())


def _join(parts: list[Array]) -> Array:
    """Lets go of each part once it is copied, where `np.concatenate` would hold everything twice."""
    if len(parts) == 1:
        return parts[0]
    end = sum(map(len, parts))
    joined = np.empty((end, *parts[0].shape[1:]), np.result_type(*{part.dtype for part in parts}))
    while parts:
        start = end - len(parts[-1])
        joined[start:end] = parts.pop()
        end = start
    return joined


def read_dataset(path: Path) -> tuple[About, dict[str, Array]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES + MAX_HEADER_BYTES:
                raise UsageError(f"{path} is past a dataset's limit of {MAX_BYTES:,} bytes.")
            if (version := int(stored["format"])) > DATASET_FORMAT:
                raise UsageError(f"{path} has format {version}, from a newer hagglegym. Upgrade to open it.")
            about = About.model_validate(json.loads(str(stored["about"])))
            arrays = {name: np.asarray(stored[name]) for layout in _layouts(about) for name in layout}
        _check(about, arrays)
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Can't read the dataset {path}: {error.strerror or error}.") from None
    except (ValueError, TypeError, KeyError, EOFError, RuntimeError, MemoryError, zipfile.error, zlib.error) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise UsageError(f"{path} is damaged, or not a dataset: {cause}.") from None
    return about, arrays


def _check(about: About, arrays: dict[str, Array]) -> None:
    for layout, rows in zip(_layouts(about), (len(arrays["action"]), len(arrays["episode_seed"])), strict=True):
        for name, (dtype, shape) in layout.items():
            if arrays[name].shape != (rows, *shape) or not np.issubdtype(arrays[name].dtype, dtype):
                raise ValueError(f"{name} has the wrong shape or type")
    ends = arrays["terminated"] | arrays["truncated"]
    in_order = np.array_equal(arrays["episode"], ends.cumsum() - ends) and ends[-1:].all()
    if not in_order or ends.sum() != len(arrays["episode_seed"]):
        raise ValueError("its episodes don't agree with their ends")
