"""Multi-agent environments in which agents bid, bargain and cooperate. Importing this registers them."""

from importlib.metadata import version
from typing import Any

from hagglegym.api.built_in import register_built_in_games
from hagglegym.api.datasets import collect, load_dataset
from hagglegym.api.environments import batch, env, parallel_env, position, vec_env
from hagglegym.api.experiments import compare_settings, evaluate_policies, exploit
from hagglegym.api.language import language_policy
from hagglegym.api.listing import check_game, describe_game, list_games
from hagglegym.api.populations import evolve, tournament
from hagglegym.api.registration import load_plugins, register_game, register_policy, register_scenario
from hagglegym.api.training import load_policy, train_policy
from hagglegym.api.viewing import load_replay, play, record, watch
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import View
from hagglegym.envs.core.text_policy import text_policy

__version__ = version("hagglegym")
__all__ = [
    "UsageError",
    "View",
    "batch",
    "check_game",
    "collect",
    "compare_settings",
    "describe_game",
    "env",
    "evaluate_policies",
    "evolve",
    "exploit",
    "language_policy",
    "list_games",
    "load_dataset",
    "load_policy",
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


def __getattr__(name: str) -> Any:
    """`PPO` is left out of `__all__` and loads on first use, since it needs torch."""
    if name == "PPO":
        from hagglegym.train.ppo.sb3.model import PPO

        return PPO
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


register_built_in_games()
load_plugins()  # last, since a plugin imports the names above
