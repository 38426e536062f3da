"""Training and evaluation by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import PolicyLike
    from hagglegym.evaluate.results import Evaluation


def evaluate_policies(
    game: str,
    policies: "PolicyLike | Sequence[PolicyLike]",
    *,
    against: "PolicyLike | Sequence[PolicyLike] | None" = None,
    scenario: str | None = None,
    settings: Mapping[str, Any] | None = None,
    deals: int = 200,
    seed: int = 0,
    workers: int | None = None,
) -> "Evaluation":
    """Play each policy from every seat of the same deals, and compare each with the last one."""
    from hagglegym.evaluate.compare import compare

    matchup, seating = catalogue.make_matchup(game, against, scenario, settings or {})
    return compare(matchup, seating.policies(policies), deals=deals, seed=seed, workers=workers)


def train_policy(
    game: str,
    out: str | Path,
    *,
    against: "PolicyLike | Sequence[PolicyLike] | None" = None,
    scenario: str | None = None,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    seed: int = 0,
    recipe: Mapping[str, Any] | None = None,
    device: str = "cpu",
    workers: int | None = None,
) -> "Evaluation":
    """Train a policy into the new run folder `out`, and compare it with the baselines on fresh deals.

    `recipe` changes entries of the game's own recipe. `workers` serve the closing comparison.
    """
    from hagglegym.train.recipe import recipe_for

    matchup, seating = catalogue.make_matchup(game, against, scenario, settings or {})
    chosen = recipe_for(game, {**(recipe or {}), **({} if steps is None else {"steps": steps})})
    rivals = seating.policies(chosen.compare_with or list(catalogue.roster(game).baselines))
    from hagglegym.train.run import train  # last, so that mistakes above need not wait for torch

    return train(matchup, chosen, rivals, Path(out), seed=seed, device=device, workers=workers)
