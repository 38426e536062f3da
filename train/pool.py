"""Self-play: past checkpoints of the learner, among its opponents."""

import copy
from collections.abc import Sequence
from typing import Any

from torch import nn

from hagglegym.baselines.networks.actor import seat_network
from hagglegym.envs.engine.lineup import Weighted
from hagglegym.train.plan import Plan


def seat_pool(plan: Plan, model: Any) -> list[nn.Module]:
    """Copies of the policy, from which each opponent's seat draws with the chance `pool_share`."""
    recipe = plan.recipe
    if recipe.seats != "self_play":
        return []
    pool = [copy.deepcopy(model.policy) for _ in range(recipe.pool)]
    selves = [seat_network("past self", past, sample=recipe.algo != "dqn", padded=False) for past in pool]
    against = plan.tables.against
    weights = getattr(against, "weights", [1] * len(against))
    each = sum(weights) * recipe.pool_share / (1 - recipe.pool_share) / recipe.pool
    model.env.get_attr("tables")[0].set_opponents(Weighted.of([*against, *selves], [*weights, *[each] * recipe.pool]))
    return pool


def refresh_pool(pool: Sequence[nn.Module], policy: nn.Module, earlier_checks: int) -> None:
    """The first check fills it, and each later one replaces its oldest member."""
    for place, past in enumerate(pool):
        if not earlier_checks or place == earlier_checks % len(pool):
            past.load_state_dict(policy.state_dict())
