"""The public functions. Each imports what it needs when called, so that `import hagglegym` stays light."""

from hagglegym.api.checking import check_game
from hagglegym.api.environments import batch, env, parallel_env, seat_env, seat_vector_env, vec_env
from hagglegym.api.experiments import evaluate_policies, exploit
from hagglegym.api.listing import describe_game, list_games
from hagglegym.api.populations import evolve, tournament
from hagglegym.api.registration import register_game, register_policy, register_scenario
from hagglegym.api.search import position
from hagglegym.api.training import train_policy
from hagglegym.api.viewing import load_replay, play, record, watch

__all__ = [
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
    "seat_env",
    "seat_vector_env",
    "tournament",
    "train_policy",
    "vec_env",
    "watch",
]
