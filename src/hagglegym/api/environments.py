"""Environments by game name. Keywords that are not the adapter's are the game's settings."""

from typing import TYPE_CHECKING, Any

from hagglegym import catalogue

if TYPE_CHECKING:
    from hagglegym.envs.adapters.aec import AECGame
    from hagglegym.envs.adapters.arrays import Batch
    from hagglegym.envs.adapters.gym import GymEnv
    from hagglegym.envs.adapters.gym_vector import GymVectorEnv
    from hagglegym.envs.adapters.parallel import ParallelGame
    from hagglegym.envs.adapters.sb3 import SB3VecEnv
    from hagglegym.envs.engine.position import Position

_EVERYWHERE = ("max_cycles", "illegal")
_ONE_SEAT = (*_EVERYWHERE, "render_mode", "seat", "skip_forced")


def env(game: str, **keywords: Any) -> "AECGame":
    """A PettingZoo AEC environment. Takes `max_cycles`, `illegal`, `render_mode` and game settings."""
    from hagglegym.envs.adapters.aec import AECGame

    options = _take(keywords, *_EVERYWHERE, "render_mode")
    return AECGame(catalogue.make_game(game, keywords), **options)


def parallel_env(game: str, **keywords: Any) -> "ParallelGame":
    """A PettingZoo Parallel environment. Takes `max_cycles`, `illegal`, `render_mode` and game settings."""
    from hagglegym.envs.adapters.parallel import ParallelGame

    options = _take(keywords, *_EVERYWHERE, "render_mode")
    return ParallelGame(catalogue.make_game(game, keywords), **options)


def batch(game: str, num_envs: int = 1, **keywords: Any) -> "Batch":
    """All seats of many games, as arrays. Takes `max_cycles`, `illegal` and game settings."""
    from hagglegym.envs.adapters.arrays import Batch

    options = _take(keywords, *_EVERYWHERE)
    return Batch(catalogue.make_game(game, keywords), num_envs=num_envs, **options)


def vec_env(game: str, num_envs: int = 1, **keywords: Any) -> "SB3VecEnv":
    """One seat of many games, as a Stable-Baselines3 `VecEnv`.

    Takes `against` or `scenario`, `seat`, `skip_forced`, `max_cycles`, `illegal`, `render_mode` and game settings.
    """
    from hagglegym.envs.adapters.sb3 import SB3VecEnv

    return _one_seat(SB3VecEnv, game, keywords, num_envs=num_envs)


def seat_env(game: str, **keywords: Any) -> "GymEnv":
    """What `gymnasium.make` calls."""
    from hagglegym.envs.adapters.gym import GymEnv

    return _one_seat(GymEnv, game, keywords)


def seat_vector_env(game: str, num_envs: int = 1, **keywords: Any) -> "GymVectorEnv":
    """What `gymnasium.make_vec` calls."""
    from hagglegym.envs.adapters.gym_vector import GymVectorEnv

    return _one_seat(GymVectorEnv, game, keywords, num_envs=num_envs)


def _one_seat(adapter: Any, game: str, keywords: dict[str, Any], **options: Any) -> Any:
    options |= _take(keywords, *_ONE_SEAT)
    against, scenario = keywords.pop("against", None), keywords.pop("scenario", None)
    matchup, _ = catalogue.make_matchup(game, against, scenario, keywords)
    return adapter(matchup.game, matchup.against, **options)


def _take(keywords: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: keywords.pop(name) for name in names if name in keywords}


def position(game: str, seed: int = 0, **settings: Any) -> "Position":
    """The start of a game, to copy and to play on by hand. It is the deal that `reset(seed=seed)` gives."""
    from hagglegym.envs.engine.position import Position

    return Position(catalogue.make_game(game, settings), seed)
