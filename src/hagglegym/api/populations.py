"""Tournaments and evolution by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hagglegym import catalogue
from hagglegym.envs.core.errors import by_name
from hagglegym.envs.core.files import holding

if TYPE_CHECKING:
    from hagglegym.baselines.policies.names import Policies
    from hagglegym.envs.core.game import Game
    from hagglegym.envs.core.policy import Policy
    from hagglegym.evaluate.evolution import Evolution
    from hagglegym.evaluate.tournament import Tournament

Result = TypeVar("Result", "Tournament", "Evolution")


@holding(folders=["out"])
def tournament(
    game: str,
    policies: "Policies | None" = None,
    *,
    settings: Mapping[str, Any] | None = None,
    repetitions: int = 100,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: str | Path | None = None,
) -> "Tournament":
    """A round robin of these policies, or of all baselines. `out` is a new folder for JSON, CSV and a heat map."""
    from hagglegym.evaluate.tournament import play_tournament
    from hagglegym.evaluate.workers import choose_workers

    chosen, field = _prepare(game, policies, settings, out)
    result = play_tournament(chosen, field, repetitions=repetitions, seed=seed, workers=choose_workers(workers, ray))
    return _saved(result, out)


@holding(folders=["out"])
def evolve(
    game: str,
    policies: "Policies | None" = None,
    *,
    shares: Sequence[float | str] | None = None,
    generations: int = 200,
    settings: Mapping[str, Any] | None = None,
    repetitions: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: str | Path | None = None,
) -> "Evolution":
    """Replicator dynamics from a mix of policies, even by default. `out` is a new folder for JSON, CSV and a plot."""
    from hagglegym.evaluate import evolution
    from hagglegym.evaluate.workers import choose_workers

    chosen, field = _prepare(game, policies, settings, out)
    result = evolution.evolve(
        chosen,
        field,
        shares,
        generations=generations,
        repetitions=repetitions,
        seed=seed,
        workers=choose_workers(workers, ray),
    )
    return _saved(result, out)


def _prepare(
    game: str, policies: "Policies | None", settings: Mapping[str, Any] | None, out: str | Path | None
) -> tuple["Game[Any]", Sequence["Policy"]]:
    from hagglegym.envs.core.files import require_new_folder

    if out is not None:
        require_new_folder(Path(out))
    chosen = catalogue.make_game(game, by_name("settings", settings))
    return chosen, catalogue.Resolver(chosen).policies(policies or catalogue.roster(game).field)


def _saved(result: Result, out: str | Path | None) -> Result:
    from hagglegym.evaluate.results import save_each

    if out is not None:
        save_each(result, lambda: result.save(out))
    return result
