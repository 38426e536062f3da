"""Learned policies by name."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hagglegym import catalogue
from hagglegym.api.registration import game_name
from hagglegym.baselines.policies.loaded import LoadedPolicy
from hagglegym.baselines.policies.names import run_source
from hagglegym.baselines.runs.folder import Run
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false
from hagglegym.envs.core.files import as_path


def load_policy(
    folder: str | Path,
    network: Any = None,
    *,
    sample: bool | None = None,
    game: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> LoadedPolicy:
    """A run as a policy. If it was trained with a `network` of your own, give that again: only weights are stored.

    Given a `game`, it also takes the name of a shipped policy, whose run is then chosen by the `settings`.
    """
    if settings is not None and game is None:
        raise UsageError("`settings` choose among a shipped policy's runs, so they need its `game`.")
    source = run_source(as_path("folder", folder))
    if game is not None and network is None:
        chosen = catalogue.make_game(game_name(game), by_name("settings", settings))
        source = catalogue.Resolver(chosen).policy(folder).source or source
    if source.folder is None:
        raise UsageError(f"{folder} is not a learned policy. To ask a baseline, make it an environment's `teacher`.")
    if game is None and str(folder).isidentifier() and not Path(folder).exists():
        raise UsageError(f"There is no run folder at {folder}. For a shipped policy, give its `game`.")
    run = Run.read(source.folder)
    if sample is not None:
        source = replace(source, options=source.options | {"sample": true_or_false("sample", sample)})
    return LoadedPolicy(str(folder), source, network, partial(catalogue.make_game, run.game, run.settings))
