"""Users' own Stable-Baselines3 models in a seat: each plays as its `predict` does, or is refused."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from hagglegym.baselines.networks.actor import LIBRARIES, seat_actor
from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.policies.sb3.players import ModelActor, Normalizer, Predictor, is_plain, without_training
from hagglegym.envs.adapters.common import action_space
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import BatchPolicy, Policy

PREDICTING = ("predict", "_predict", "get_distribution")
ON_THE_WAY = (*PREDICTING, "forward", "__call__", "obs_to_tensor", "extract_features", "_get_action_dist_from_latent")
SLACK = 1e-4  # on the bounds of an observation


def seat_model(
    game: Game[Any], model: Any, label: str, sample: bool, wrappers: Sequence[VecNormalize] | None = None
) -> Policy:
    """`wrappers` are those that the user named. By default they are the model's own."""
    policy = without_training(model.policy)
    if policy.observation_space.shape != (game.features.size,) or policy.action_space != action_space(game):
        raise UsageError(
            f"Policy {label!r} was made for other spaces: {policy.observation_space.shape} and {policy.action_space}, "
            f"where this game has ({game.features.size},) and {action_space(game)}."
        )
    normalize = Normalizer(_own_wrappers(game, model, label) if wrappers is None else wrappers)
    if any(wrapper.observation_space.shape != (game.features.size,) for wrapper in normalize.wrappers):
        raise UsageError(f"The statistics of policy {label!r} are of other observations than this game's.")
    exploration, own_predict = getattr(model, "exploration_rate", 0.0), _is_users(model, "predict")
    if not own_predict and _follows_its_logits(policy):
        padded = is_plain(policy)  # another network may mix the rows of a batch
        return seat_actor(label, ModelActor(policy, sample, padded, normalize=normalize, exploration=exploration))
    skips_forward = isinstance(policy, ActorCriticPolicy | MaskableActorCriticPolicy)
    if skips_forward and _is_users(policy, "forward") and not (own_predict or _is_users(policy, *PREDICTING)):
        warnings.warn(
            f"Policy {label!r} was trained through a `forward` of its own, which its `predict` never calls. It plays "
            "as `predict` does. If `forward` changes its actions, make the same change in `get_distribution`.",
            stacklevel=1,
        )
    player = policy
    if own_predict:
        player = without_training(model)
        player.policy = policy
    predictor = Predictor(player, policy, sample, normalize, exploration)
    return BatchPolicy(label, predictor, sampling=sample, odds=None if sample else predictor.odds)


def _is_users(thing: Any, *names: str) -> bool:
    """Whether any of these methods comes from outside the libraries."""
    makers = [kind for kind in type(thing).__mro__ if not kind.__module__.startswith((*LIBRARIES, "builtins"))]
    return any(name in vars(owner) for owner in (thing, *makers) for name in names)


def _follows_its_logits(policy: Any) -> bool:
    if _is_users(policy, *ON_THE_WAY):
        return False
    if isinstance(policy, DQNPolicy):
        return type(policy.q_net) is QNetwork and not _is_users(policy.q_net, *ON_THE_WAY)
    stock = ActorCriticPolicy._predict, MaskableActorCriticPolicy._predict
    return isinstance(policy, ActorCritic) or (
        type(policy)._predict in stock and type(policy.action_dist).__module__.startswith(LIBRARIES)
    )


def _own_wrappers(game: Game[Any], model: Any, label: str) -> list[VecNormalize]:
    """Innermost first. A model that shows signs of other observations than the game's needs one."""
    wrappers, env = list[VecNormalize](), getattr(model, "env", None)
    while isinstance(env, VecEnvWrapper):
        if isinstance(env, VecNormalize):
            wrappers.insert(0, env)
        env = env.venv
    seen, raw = getattr(model, "_last_obs", None), getattr(model, "_last_original_obs", None)
    if any(wrapper.norm_obs for wrapper in wrappers):
        changed = len(wrappers) == 1 and raw is not None and _out_of_bounds(game, raw)
    elif seen is not None:
        changed = _out_of_bounds(game, seen)
    elif hasattr(model, "exploration_rate"):  # these keep `raw` with or without the wrapper
        changed = raw is not None and _out_of_bounds(game, raw)
    else:
        changed = raw is not None and not wrappers
    if changed:
        raise UsageError(
            f"Policy {label!r} was trained under VecNormalize or another wrapper that changes observations, and would "
            "play wrongly without it. Load the model with its VecNormalize as `env`, or name the saved statistics: "
            "model.zip:unpickle=true,normalize=FILE. If observations were left as they are, say normalize=none. "
            "For another wrapper, write a function of a View that does the same."
        )
    return wrappers


def _out_of_bounds(game: Game[Any], observations: Any) -> bool:
    return bool(np.any((observations < game.features.low - SLACK) | (observations > game.features.high + SLACK)))
