"""Training and evaluation by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue
from hagglegym.envs.errors import UsageError

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import PolicyLike
    from hagglegym.evaluate.exploitation import Exploit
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


def exploit(
    game: str,
    policy: "PolicyLike",
    *,
    settings: Mapping[str, Any] | None = None,
    deals: int = 1000,
    seed: int = 0,
    workers: int | None = None,
) -> "Exploit":
    """What the best reply earns with `policy` in every other seat, beside what the policy earns there itself."""
    from hagglegym.evaluate.compare import compare
    from hagglegym.evaluate.exploitation import exact_exploit

    matchup, _ = catalogue.make_matchup(game, [policy], None, settings or {})
    if matchup.best_reply is None:
        raise UsageError(f"{game} is too large for an exact best reply.")
    reply = matchup.best_reply(matchup.game, matchup.against)
    (own,) = compare(
        replace(matchup, best_reply=None), matchup.against, deals=deals, seed=seed, workers=workers
    ).results
    return exact_exploit(matchup.game, matchup.against[0], reply, own, seed)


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
