"""Multi-agent environments in which agents bid, bargain and cooperate. Importing this registers them."""

from importlib.metadata import version

from hagglegym.api import (
    batch,
    describe_game,
    env,
    evaluate_policies,
    evolve,
    exploit,
    list_games,
    load_replay,
    parallel_env,
    play,
    position,
    record,
    tournament,
    train_policy,
    vec_env,
    watch,
)
from hagglegym.envs.errors import UsageError

__version__ = version("hagglegym")
__all__ = [
    "UsageError",
    "batch",
    "describe_game",
    "env",
    "evaluate_policies",
    "evolve",
    "exploit",
    "list_games",
    "load_replay",
    "parallel_env",
    "play",
    "position",
    "record",
    "tournament",
    "train_policy",
    "vec_env",
    "watch",
]
