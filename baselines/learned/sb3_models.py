"""Users' own Stable-Baselines3 models in a seat."""

import json
import zipfile
from pathlib import Path
from typing import Any

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.learned.actor import seat_network
from hagglegym.baselines.learned.actor_critic import ActorCritic
from hagglegym.envs.adapters.common import action_space
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy


def load_model(path: Path) -> BaseAlgorithm:
    """This unpickles. PPO's loader reads A2C's files too, since the two share their policy."""
    try:
        with zipfile.ZipFile(path) as archive:
            module = json.loads(archive.read("data"))["policy_class"]["__module__"]
        algorithm: Any = MaskablePPO if "maskable" in module else DQN if "dqn" in module else PPO
        return algorithm.load(path, device="cpu")
    except Exception as error:
        raise UsageError(f"{path} is not a model of PPO, MaskablePPO, A2C or DQN: {error}") from error


def seat_model(game: Game[Any], model: BaseAlgorithm, label: str, sample: bool) -> Policy:
    if not isinstance(model.policy, ActorCriticPolicy | MaskableActorCriticPolicy | DQNPolicy | ActorCritic):
        raise UsageError(f"Policy {label!r} is a {type(model.policy).__name__}. Wrap it in a function of a View.")
    if model.observation_space.shape != (game.features.size,) or model.action_space != action_space(game):
        raise UsageError(
            f"Policy {label!r} was made for other spaces: {model.observation_space.shape} and {model.action_space}, "
            f"where this game has ({game.features.size},) and {action_space(game)}."
        )
    model.policy.set_training_mode(False)
    return seat_network(label, model.policy, sample)
