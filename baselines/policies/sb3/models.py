"""Users' own Stable-Baselines3 models in a seat: each plays as its `predict` does, or is refused."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from hagglegym.baselines.networks.actor import seat_actor
from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.networks.modules import LIBRARIES, TorchNetwork, actor_for
from hagglegym.baselines.policies.sb3.players import ModelActor, Predictor, is_plain, without_training
from hagglegym.baselines.policies.sb3.wrappers import NORMALIZED, TRANSFORMED, Normalizer, changes_made, vec_wrappers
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
    """`wrappers` are those that the user named, and by default the model's own. Naming none vouches for the model."""
    policy = without_training(model.policy)
    if policy.observation_space.shape != (game.features.size,) or policy.action_space != action_space(game):
        raise UsageError(
            f"Policy {label!r} was made for other spaces: {policy.observation_space.shape} and {policy.action_space}, "
            f"where this game has ({game.features.size},) and {action_space(game)}."
        )
    used = vec_wrappers(getattr(model, "env", None)) if wrappers is None else wrappers
    normalize = Normalizer(used)
    if any(wrapper.observation_space.shape != (game.features.size,) for wrapper in normalize.wrappers):
        raise UsageError(f"The statistics of policy {label!r} are of other observations than this game's.")
    if wrappers != [] and _saw_other_observations(game, model, used):
        raise UsageError(
            f"Policy {label!r} was trained under VecNormalize or another wrapper that changes "
            "observations or actions, and would play wrongly without it. For VecNormalize, load the model with that as "
            "its `env`, or name the saved statistics: model.zip:unpickle=true,normalize=FILE. For another wrapper, "
            "write a function of a View that does the same. If nothing was changed, save the model and say "
            "model.zip:unpickle=true,normalize=none."
        )
    exploration = getattr(model, "exploration_rate", 0.0)
    own_predict = _is_users(model, "predict")
    if not own_predict and _follows_its_logits(policy):
        padded = is_plain(policy)  # another network may mix the rows of a batch
        network = TorchNetwork(policy, padded)
        actor = ModelActor(network=network, normalize=normalize, exploration=exploration, **actor_for(policy, sample))
        return seat_actor(label, actor)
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


def _saw_other_observations(game: Game[Any], model: Any, wrappers: Sequence[Any]) -> bool:
    """Than a seat would show it, which applies each `VecNormalize` among `wrappers`."""
    box = model.policy.observation_space
    if not isinstance(box, Box) or not np.array_equal([box.low, box.high], [game.features.low, game.features.high]):
        return True
    normalizers = len(Normalizer(wrappers).wrappers)
    if (noted := getattr(model, "_observation_changes", None)) is not None:  # by our own PPO, as it learnt
        return noted != [NORMALIZED] * normalizers
    seen = getattr(model, "_last_obs", None)
    if getattr(model, "env", None) is not None and TRANSFORMED in changes_made(model.env, seen):
        return True
    raw = getattr(model, "_last_original_obs", None)  # from within the outermost `VecNormalize`
    if normalizers:
        return normalizers == 1 and _out_of_bounds(game, raw)
    if seen is not None:
        return _out_of_bounds(game, seen)
    if hasattr(model, "exploration_rate"):  # these keep `raw` with or without the wrapper
        return _out_of_bounds(game, raw)
    return raw is not None and not any(isinstance(wrapper, VecNormalize) for wrapper in wrappers)


def _out_of_bounds(game: Game[Any], observations: Any) -> bool:
    if observations is None:
        return False
    return bool(np.any((observations < game.features.low - SLACK) | (observations > game.features.high + SLACK)))
