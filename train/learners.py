"""The learner that a recipe describes, with its training tables."""

import copy
import math
import os
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

import torch
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from hagglegym.baselines.networks.actor import seat_network
from hagglegym.baselines.networks.actor_critic import Architecture
from hagglegym.baselines.roster import Matchup, own_roster
from hagglegym.baselines.runs.folder import OUR_PPO
from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.adapters.sb3 import SB3VecEnv
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.settings import Settings
from hagglegym.envs.core.variants import Variants
from hagglegym.envs.engine.lineup import Varied, Weighted
from hagglegym.envs.engine.tables import Potential
from hagglegym.train.all_seats import AllSeatsVecEnv
from hagglegym.train.ppo.sb3.model import PPO
from hagglegym.train.recipe import Recipe
from hagglegym.train.rounds import RoundLearner
from hagglegym.train.sb3_learners import make_sb3_learner, network_for

ONLY_FOR_OUR_PPO = ("learners", "critic", "muon_ratio", "decay", "early_steps", "shaping")
FILLED_IN = ("entities", "hidden", "module")


class Practice(NamedTuple):
    """The tables that a run trains at: those of its matchup, under the recipe's `game_settings` and `vary`."""

    game: Game[Any]
    against: Sequence[Policy | Varied]
    variants: Variants
    teacher: Policy | Varied | None = None
    potential: Potential | None = None


class Learner(NamedTuple):
    model: Any
    network: Settings  # what `run.json` needs to build the policy again
    pool: list[Any]  # networks for past checkpoints, which are seated as opponents


def make_learner(matchup: Matchup, practice: Practice, recipe: Recipe, seed: int, device: str, network: Any) -> Learner:
    """`network` is a user's own, or `None`."""
    if recipe.algo != OUR_PPO:
        asked = [key for key in ONLY_FOR_OUR_PPO if getattr(recipe, key) != Recipe.model_fields[key].default]
        if asked or network is not None:
            raise UsageError(f"`{(asked or ['network'])[0]}` needs algo={OUR_PPO}, and this run has {recipe.algo}.")
    if trainer := own_roster(matchup.game.name).trainers.get(recipe.algo):
        model = RoundLearner(trainer(), recipe, seed, device)
        if practice.teacher:
            model.begin_as(practice.game, practice.teacher, recipe)
        return Learner(model, model.options, [])
    _require_room(practice, recipe)
    if recipe.algo == OUR_PPO:
        return _make_ours(practice, recipe, seed, _checked_device(device), network)
    game, shape = practice.game, network_for(recipe, practice.game.players)
    pool = [shape.build(observation_box(game), action_space(game)) for _ in range(_pool_size(recipe))]
    env: VecEnv
    if recipe.seats in ("shared", "separate"):
        env = AllSeatsVecEnv(game, recipe.envs, shape.inputs(observation_box(game)), practice.variants)
    else:
        against = _with_past_selves(practice, recipe, pool, sample=shape.head != "q")
        env = SB3VecEnv(game, against, num_envs=recipe.envs, variants=practice.variants)
    return Learner(make_sb3_learner(VecMonitor(env), recipe, shape, seed, _checked_device(device)), shape, pool)


def _make_ours(practice: Practice, recipe: Recipe, seed: int, device: torch.device, network: Any) -> Learner:
    if recipe.seats == "separate":
        raise UsageError(f"{OUR_PPO} shares one network among its seats. For separate ones, use preset=sb3.")
    if filled := [key for key in FILLED_IN if key in recipe.network]:
        raise UsageError(f"Bad network setting: {filled[0]} is filled in by the learner.")
    shared, game = recipe.seats == "shared", practice.game
    tables = math.ceil(recipe.envs / (game.players if shared else recipe.learners))
    options = {"num_envs": tables, "learners": recipe.learners, "skip_forced": True, "variants": practice.variants}
    env = Batch(game, () if shared else practice.against, **options)
    env.tables.potential = practice.potential
    shape = dict(Architecture().updated(recipe.network, "network"))
    if network is not None:
        maker = network if hasattr(network, "__qualname__") else type(network)
        shape |= {"network": network, "module": f"{maker.__module__}:{maker.__qualname__}"}
    rate = recipe.learning_rate  # a saved model pickles its schedule, which should not bring the recipe along
    decay = recipe.decay
    model = PPO(
        "MlpPolicy",
        env,
        lambda left: rate * left**decay,
        recipe.rollout,
        recipe.minibatch_size(),
        n_epochs=recipe.epochs,
        ent_coef=recipe.entropy,
        policy_kwargs=shape,
        seed=seed,
        device=device,
        **recipe.model_dump(
            include={
                *[
                    "gamma",
                    "gae_lambda",
                    "clip_range",
                    "vf_coef",
                    "max_grad_norm",
                    "muon_ratio",
                    "reward_scale",
                    "critic",
                    "threads",
                ]
            }
        ),
    )
    pool = [copy.deepcopy(model.policy) for _ in range(_pool_size(recipe))]
    if pool:
        env.tables.set_opponents(_with_past_selves(practice, recipe, pool, sample=True))
    return Learner(model, model.policy.architecture, pool)


def _pool_size(recipe: Recipe) -> int:
    return recipe.pool if recipe.seats == "self_play" else 0


def _with_past_selves(practice: Practice, recipe: Recipe, pool: list[Any], sample: bool) -> Sequence[Policy | Varied]:
    """A share of the seats that a deal draws from go to the pool."""
    against = practice.against
    if not pool:
        return against
    selves = [seat_network(f"past self {place}", past, sample, padded=False) for place, past in enumerate(pool)]
    odds = recipe.pool_share / (1 - recipe.pool_share)
    if isinstance(against, Weighted):
        each = sum(against.weights) * odds / len(selves)
        return Weighted.of([*against, *selves], [*against.weights, *[each] * len(selves)])
    others = max(len(against), math.ceil(len(selves) / odds), practice.game.players - 1)
    return [*islice(cycle(against), others), *islice(cycle(selves), round(others * odds))]


def _require_room(practice: Practice, recipe: Recipe) -> None:
    """Memory is handed out lazily, so a rollout that is too large would otherwise be killed minutes later."""
    game = practice.game
    inputs = game.critic_size if recipe.critic else game.features.size
    copies, scalars = 2, 12  # a rollout is copied once as it is put together
    needed = recipe.envs * recipe.rollout * copies * 4 * (inputs + len(game.actions) + scalars)
    if hasattr(os, "sysconf") and needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise UsageError(
            f"envs={recipe.envs:,} and rollout={recipe.rollout:,} need about {needed / 2**30:,.0f} GiB of memory, "
            f"and this machine has {memory / 2**30:,.0f}. Lower one of them."
        )


def _checked_device(name: str) -> torch.device:
    """Stable-Baselines3 would fall back to the CPU without a word."""
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"Can't use device {name!r}: {str(error).splitlines()[0]}") from None
