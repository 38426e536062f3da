"""Self-play: past checkpoints of the learner, among its opponents."""

import copy
from collections.abc import Sequence
from typing import Any

from torch import nn

from hagglegym.baselines.networks.modules import seat_network
from hagglegym.envs.engine.lineup import Varied, Weighted
from hagglegym.train.plan import Plan


def seat_pool(plan: Plan, model: Any) -> list[nn.Module]:
    """Copies of the policy, from which each draw of an opponent takes one with the chance `pool_share`."""
    recipe = plan.recipe
    if recipe.seats != "self_play":
        return []
    pool = [copy.deepcopy(model.policy) for _ in range(recipe.pool)]
    selves = [seat_network("past self", past, sample=recipe.algo != "dqn", padded=False, follow=True) for past in pool]
    against = plan.tables.against
    weights = getattr(against, "weights", [1] * len(against))
    # The variants in which an opponent sits tell its scenario. In each, the weights add up to the same.
    homes = [tuple(map(bool, each.by_variant)) if isinstance(each, Varied) else () for each in against]
    totals = dict.fromkeys(homes, 0.0)
    for home, weight in zip(homes, weights, strict=True):
        totals[home] += weight
    chances = [(1 - recipe.pool_share) * weight / totals[home] for home, weight in zip(homes, weights, strict=True)]
    chances += [recipe.pool_share / recipe.pool] * recipe.pool
    mix = Weighted.of([*against, *selves], chances, whole_table=recipe.draw == "table")
    model.env.get_attr("tables")[0].set_opponents(mix)
    return pool


def refresh_pool(pool: Sequence[nn.Module], policy: nn.Module, earlier_checks: int) -> None:
    """The first check fills it, and each later one replaces its oldest member."""
    for place, past in enumerate(pool):
        if not earlier_checks or place == earlier_checks % len(pool):
            past.load_state_dict(policy.state_dict())
