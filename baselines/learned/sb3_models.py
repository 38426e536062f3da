"""Users' own Stable-Baselines3 models in a seat."""

import json
import zipfile
from pathlib import Path
from typing import Any

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.learned.actor import seat_network
from hagglegym.baselines.learned.actor_critic import ActorCritic
from hagglegym.baselines.learned.networks import own_generator
from hagglegym.envs.adapters.common import action_space
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy


def load_policy(path: Path) -> BasePolicy:
    """This unpickles. PPO's loader reads A2C's files too, since the two share their policy."""
    try:
        with zipfile.ZipFile(path) as archive:
            module = json.loads(archive.read("data"))["policy_class"]["__module__"]
        if module == ActorCritic.__module__:
            data, weights, _ = load_from_zip_file(path, device="cpu")
            return _our_policy(data or {}, weights["policy"])
        algorithm: Any = MaskablePPO if "maskable" in module else DQN if "dqn" in module else PPO
        return algorithm.load(path, device="cpu").policy
    except Exception as error:
        raise UsageError(f"{path} is not a model of PPO, MaskablePPO, A2C or DQN: {error}") from error


def _our_policy(data: dict[str, Any], weights: Any) -> ActorCritic:
    with own_generator():
        policy = ActorCritic(
            data["observation_space"], data["action_space"], **data["policy_kwargs"] | data["_described"]
        )
    policy.load_state_dict(weights)
    return policy


def seat_policy(game: Game[Any], policy: BasePolicy, label: str, sample: bool) -> Policy:
    if not isinstance(policy, ActorCriticPolicy | MaskableActorCriticPolicy | DQNPolicy | ActorCritic):
        raise UsageError(f"Policy {label!r} is a {type(policy).__name__}. Wrap it in a function of a View.")
    if policy.observation_space.shape != (game.features.size,) or policy.action_space != action_space(game):
        raise UsageError(
            f"Policy {label!r} was made for other spaces: {policy.observation_space.shape} and {policy.action_space}, "
            f"where this game has ({game.features.size},) and {action_space(game)}."
        )
    policy.set_training_mode(False)
    return seat_network(label, policy, sample)
