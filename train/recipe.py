"""Training settings. Each game's are data, in the TOML file that it was registered with."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from hagglegym.baselines.policies.names import split_policies
from hagglegym.baselines.roster import own_roster
from hagglegym.baselines.runs.folder import OUR_PPO
from hagglegym.baselines.runs.migrate import REMOVED
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import T, UsageError, look_up
from hagglegym.envs.core.settings import Settings, read_toml, setting
from hagglegym.train.ppo.hyperparameters import SB3_NAMES, Hyperparameters

SB3_ALGORITHMS = ("maskable_ppo", "ppo", "a2c", "dqn")
SB3_PRESET = "sb3"
OTHER_NAMES = {**SB3_NAMES, "n_envs": "envs", "total_timesteps": "steps", "n_timesteps": "steps"}


class Recipe(Hyperparameters):
    preset: str = setting("", "start from another recipe of the game, in `GAME.PRESET.toml`")
    algo: str = setting(OUR_PPO, "the learning algorithm, as for `--algo`, or the name of a game's own trainer")
    against: tuple[str, ...] = setting((), "opponents, unless others are named; the default scenario's if empty")
    seats: Literal["one", "self_play", "shared", "separate"] = setting("one", "who learns, and against whom")
    learners: int = setting(1, "seats that learn at each table, among the opponents", 1, 255)
    pool: int = setting(4, "past checkpoints that `self_play` keeps as opponents", 1, 64)
    pool_share: float = setting(0.5, "the rough share of the opponents' seats that past checkpoints take", 0.01, 0.9)
    imitate: str = setting("", "a policy to copy before learning begins")
    imitation_steps: int = setting(300_000, "how many of the teacher's decisions to copy", 1, 10**12)
    imitation_rate: float = setting(0.0, "the learning rate while copying, which decays; 0 uses `learning_rate`", 0, 1)
    shaping: str = setting("", "a policy whose values of positions [shape the rewards](#shaping)")
    steps: int = setting(1_000_000, "decisions to learn from", 1, 10**12)
    envs: int = setting(256, "learning seats that play at once", 1, 65_536)
    early_steps: int = setting(0, "over so many decisions, the tables in play grow from an eighth to all", 0, 10**12)
    decay: float = setting(1.0, "the rate follows the share of the run that is left, to this power", 0, 10)
    checks: int = setting(20, "times that the policy is measured and the best so far is kept", 1, 10_000)
    check_deals: int = setting(64, "deals in each such measurement", 1, 100_000)
    final_deals: int = setting(200, "fresh deals in the closing comparison", 2, 1_000_000)
    compare_with: tuple[str, ...] = setting((), "baselines in the closing comparison; all of them if empty")
    network: dict[str, Any] = setting(
        {},
        "the [network's](#networks) shape",
    )
    game_settings: dict[str, Any] = setting({}, "game settings for the training tables alone, such as shaping")
    vary: dict[str, Any] = setting({}, "settings that each training episode draws, from a list or `{low, high}`")

    def share_in_play(self, steps: int) -> float:
        """Few tables finish games sooner, which teaches the basics. Many are quicker, and finish better."""
        return max(steps / self.early_steps, 1 / 8) if steps < self.early_steps else 1.0

    def minibatch_size(self, share_in_play: float = 1.0) -> int:
        return math.ceil(share_in_play * self.envs * self.rollout / self.minibatches)


def recipe_for(game: str, changes: Mapping[str, Any], resumed: Mapping[str, Any] | None = None) -> Recipe:
    """The game's recipe, or else that of the run that is `resumed`. A change may name a part, as in `network.width`."""
    changes = _in_our_names(changes)
    values = _in_our_names(_starting_point(game, changes) if resumed is None else resumed)
    if "minibatches" in changes:
        values.pop("batch_size", None)
    for key, value in changes.items():
        table, dot, part = key.partition(".")
        if dot and not isinstance(values.get(table, {}), Mapping):
            raise UsageError(f"Bad recipe setting: {key} names a part of {table}, which is {values[table]!r}.")
        values[table] = {**values.get(table, {}), part: value} if dot else value
    for key in "against", "compare_with":
        if isinstance(values.get(key), str):
            values[key] = split_policies(values[key])
    if isinstance(values.get("vary"), Mapping):
        values["vary"] = {name: _storable(given) for name, given in values["vary"].items()}
    batch_size = values.pop("batch_size", None)
    recipe = Recipe().updated(values, "recipe")
    algos = {name: name for name in (OUR_PPO, *SB3_ALGORITHMS, *own_roster(game).trainers)}
    settled: dict[str, Any] = {"algo": _look_up(f"{game} algo", recipe.algo.lower(), algos)}
    if batch_size is not None:
        size = _BatchSize().updated({"batch_size": batch_size}, "recipe").batch_size
        settled["minibatches"] = math.ceil(recipe.envs * recipe.rollout / size)
    return recipe.updated(settled, "recipe")


class _BatchSize(Settings):
    batch_size: int = setting(1, "in place of `minibatches`", 1)


def _starting_point(game: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    """What only Stable-Baselines3's own algorithms do starts from the recipe that is tuned for them."""
    path = registry.find(game).recipe
    presets = {other.suffixes[-2][1:]: other for other in path.parent.glob(f"{path.stem}.*.toml")} if path else {}
    algo, seats = (str(changes.get(key, "")).strip().lower() for key in ("algo", "seats"))
    needs_sb3 = algo in SB3_ALGORITHMS or (not algo and seats == "separate")
    preset = str(changes.get("preset", "")).strip() or (SB3_PRESET if needs_sb3 else "")
    if preset == SB3_PRESET:
        path = presets.get(preset, path)
        values = {"threads": 1, **(read_toml(path) if path else {}), "algo": SB3_ALGORITHMS[0]}
        if algo == "dqn":  # a game's own network gives no Q-values
            values.get("network", {}).pop("design", None)
        return values
    path = _look_up(f"{game} preset", preset, presets) if preset else path
    return read_toml(path) if path else {}


def _look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    if replacement := REMOVED.get(f"{kind} {name}"):
        raise UsageError(f"The {kind} {name!r} was removed. Use {replacement}.")
    return look_up(kind, name, known)


def _in_our_names(entries: Mapping[str, Any]) -> dict[str, Any]:
    ours: dict[str, Any] = {}
    for key, value in entries.items():
        name = OTHER_NAMES.get(key.strip().lower(), key.strip().lower())
        if name in ours or {name, *ours} >= {"batch_size", "minibatches"}:
            raise UsageError(f"Bad recipe setting: {key} sets what another entry has set already. Give only one.")
        ours[name] = value
    return ours


def _storable(given: Any) -> Any:
    """One of `vary`'s entries as JSON keeps it. On the command line it is `a,b,c` or `low..high`."""
    if isinstance(given, str):
        given = tuple(given.split("..")) if ".." in given else given.split(",")
    if isinstance(given, tuple) and len(given) == 2:
        return {"low": given[0], "high": given[1]}
    return list(given) if isinstance(given, range) else given
