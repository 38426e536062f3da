"""Multi-agent environments in which agents bid, bargain and cooperate. Importing this registers them."""

from importlib.metadata import version

from hagglegym.api import (
    batch,
    check_game,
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
    register_game,
    register_policy,
    register_scenario,
    tournament,
    train_policy,
    vec_env,
    watch,
)
from hagglegym.api.built_in import register_built_in_games
from hagglegym.api.registration import load_plugins
from hagglegym.envs.errors import UsageError
from hagglegym.envs.text_policy import text_policy

__version__ = version("hagglegym")
__all__ = [
    "UsageError",
    "batch",
    "check_game",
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
    "register_game",
    "register_policy",
    "register_scenario",
    "text_policy",
    "tournament",
    "train_policy",
    "vec_env",
    "watch",
]

register_built_in_games()
load_plugins()  # last, since a plugin imports the names above
