"""Training settings. Each game's are data, in the TOML file that it was registered with."""

from collections.abc import Mapping
from typing import Any, Literal

from hagglegym.baselines.resolve import split_policies
from hagglegym.baselines.roster import own_roster
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError, look_up
from hagglegym.envs.core.settings import Settings, read_toml, setting

ALGORITHMS = ("maskable_ppo", "ppo", "a2c", "dqn")


class Recipe(Settings):
    preset: str = setting("", "start from another recipe of the game, in `GAME.PRESET.toml`")
    algo: str = setting("maskable_ppo", "the learning algorithm, as for `--algo`, or the name of a game's own trainer")
    against: tuple[str, ...] = setting((), "opponents, unless others are named; the default scenario's if empty")
    seats: Literal["one", "self_play", "shared", "separate"] = setting("one", "who learns, and against whom")
    pool: int = setting(4, "past checkpoints that `self_play` keeps as opponents", 1, 64)
    pool_share: float = setting(0.5, "the rough share of the opponents' seats that past checkpoints take", 0.01, 0.9)
    imitate: str = setting("", "a policy to copy before learning begins")
    imitation_steps: int = setting(300_000, "how many of the teacher's decisions to copy", 1, 10**12)
    imitation_rate: float = setting(0.0, "the learning rate while copying, which decays; 0 uses `learning_rate`", 0, 1)
    steps: int = setting(1_000_000, "decisions to learn from", 1, 10**12)
    envs: int = setting(256, "tables played at once", 1, 65_536)
    rollout: int = setting(32, "decisions at each table between updates", 2, 65_536)
    minibatches: int = setting(4, "parts into which an update's data is cut", 1, 4096)
    epochs: int = setting(4, "passes over an update's data", 1, 100)
    learning_rate: float = setting(1e-3, "at the start; it falls linearly to 0", 0, 1)
    gamma: float = setting(1.0, "the discount for each decision, however many joint steps it lasts", 0, 1)
    gae_lambda: float = setting(0.9, "of generalised advantage estimation", 0, 1)
    clip_range: float = setting(0.2, "PPO's clipping", 0, 10)
    entropy: float = setting(0.01, "weight of the entropy bonus", 0, 10)
    reward_scale: float = setting(1.0, "the learner's rewards are multiplied by this", 1e-9, 1e9)
    threads: int = setting(1, "threads that torch uses; small networks gain little from more", 1, 1024)
    checks: int = setting(20, "times that the policy is measured and the best so far is kept", 1, 10_000)
    check_deals: int = setting(64, "deals in each such measurement", 1, 100_000)
    final_deals: int = setting(200, "fresh deals in the closing comparison", 2, 1_000_000)
    compare_with: tuple[str, ...] = setting((), "baselines in the closing comparison; all of them if empty")
    network: dict[str, Any] = setting(
        {},
        "`width`, `depth`, `activation`, `head` (`bell` suits amounts), and `design`: a game with its own",
    )
    game_settings: dict[str, Any] = setting({}, "game settings for the training tables alone, such as shaping")


def recipe_for(game: str, changes: Mapping[str, Any]) -> Recipe:
    """The game's recipe, or the defaults where it has none. A change may name a part, as in `network.width`."""
    path = registry.find(game).recipe
    if preset := str(changes.get("preset", "")).strip():
        beside = path.parent.glob(f"{path.stem}.*.toml") if path else ()
        path = look_up(f"{game} preset", preset, {other.suffixes[-2][1:]: other for other in beside})
    values = read_toml(path) if path else {}
    for key, value in changes.items():
        table, dot, part = key.partition(".")
        if dot and not isinstance(values.get(table, {}), Mapping):
            raise UsageError(f"Bad recipe setting: {key} names a part of {table}, which is {values[table]!r}.")
        values[table] = {**values.get(table, {}), part: value} if dot else value
    for key in "against", "compare_with":
        if isinstance(values.get(key), str):
            values[key] = split_policies(values[key])
    recipe = Recipe().updated(values, "recipe")
    algos = {name: name for name in (*ALGORITHMS, *own_roster(game).trainers)}
    return recipe.model_copy(update={"algo": look_up(f"{game} algo", recipe.algo.lower(), algos)})
