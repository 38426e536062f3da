"""All that is known of earlier formats. What a release stored passes through here, and comes out in today's form."""

from collections.abc import Mapping
from typing import Any

# In a file from before shipped policies had versions, their names mean the first.
FIRST_VERSIONS = {"trained": "trained_v0", "network": "network_v0"}

# Version 0 of these flattered policies that do nothing. Version 1 has the same opponents and settings.
RESCORED_SCENARIOS = {
    "auction": ("first_price", "second_price", "jar", "cursed"),
    "dilemma": ("field", "noisy", "open_ended", "strangers"),
    "farm": ("homestead", "remote", "scattered"),
    "ultimatum": ("mixed", "proud", "repeated", "secretive"),
}

DILEMMA_SETTINGS = {
    "rounds", "both_share", "both_snatch", "snatcher", "sharer", "noise", "end_chance", "history", "show_round",
    "hide_length",
}  # fmt: skip


def manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """The contents of a `run.json`."""
    run = {"latest": FIRST_VERSIONS, "sources": stored["against"], **stored}
    game = run["game"]
    if run.get("scenario") in RESCORED_SCENARIOS.get(game, ()) and not run.get("scenario_version"):
        run["scenario_version"] = 1
    run["settings"] = settings(game, run["settings"])
    recipe = run["recipe"] = dict(run["recipe"])
    for table in recipe.keys() & {"game_settings", "vary"}:
        recipe[table] = settings(game, recipe[table])
    return run


def env_spec(game: str, stored: str) -> str:
    """A dataset's `EnvSpec`, as JSON."""
    for name in RESCORED_SCENARIOS.get(game, ()):
        stored = stored.replace(f'"scenario": "{name}-v0"', f'"scenario": "{name}-v1"')
    return stored


def settings(game: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """A game's stored settings, or a recipe's `game_settings` or `vary`, which hold what the user typed."""
    if game != "dilemma":
        return dict(stored)
    current = {key: value for key, value in stored.items() if key.strip().lower() != "hide_length"}
    for key in stored.keys() - current.keys():
        if isinstance(stored[key], list):
            current["show_round"] = [not _is_on(choice) for choice in stored[key]]
        elif _is_on(stored[key]):
            current["show_round"] = False
    return current


def if_stored(game: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Settings that come back as a whole set were stored, as in a result's JSON or a Minari dataset's `EnvSpec`."""
    return settings(game, given) if given.keys() >= DILEMMA_SETTINGS else given


def _is_on(value: Any) -> bool:
    return value == 1 or str(value).strip().lower() in ("1", "on", "t", "true", "y", "yes")
