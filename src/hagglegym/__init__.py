"""Multi-agent environments in which agents bid, bargain and cooperate. Importing this registers them."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from hagglegym.api.built_in import register_built_in_games
from hagglegym.api.datasets import collect, load_dataset
from hagglegym.api.environments import batch, env, parallel_env, position, vec_env
from hagglegym.api.language import language_policy
from hagglegym.api.listing import check_game, describe_game, list_games
from hagglegym.api.registration import load_plugins, register_game, register_policy, register_scenario
from hagglegym.api.training import load_policy, train_policy
from hagglegym.api.viewing import load_replay, play, record, watch
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import View
from hagglegym.envs.core.text_policy import text_policy

if TYPE_CHECKING:
    from hagglegym.api.experiments import compare_settings, evaluate_policies, exploit
    from hagglegym.api.populations import evolve, tournament

_LOADED_ON_FIRST_USE = {  # since they need numba, or torch
    "compare_settings": "api.experiments",
    "evaluate_policies": "api.experiments",
    "exploit": "api.experiments",
    "evolve": "api.populations",
    "tournament": "api.populations",
    "PPO": "train.ppo.algorithm",  # not in `__all__`, so that `import *` loads no torch
}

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
    if name not in _LOADED_ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LOADED_ON_FIRST_USE[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


register_built_in_games()
load_plugins()  # last, since a plugin imports the names above
