"""What earlier releases stored, in today's form."""

from collections.abc import Mapping
from typing import Any

RELEASED_DILEMMA_SETTINGS = {
    "rounds", "both_share", "both_snatch", "snatcher", "sharer", "noise", "end_chance", "history", "show_round",
    "hide_length",
}  # fmt: skip


def settings(game_name: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """A game's stored settings, or a recipe's `game_settings` or `vary`, which hold what the user typed."""
    if game_name != "dilemma":
        return dict(stored)
    current = {key: value for key, value in stored.items() if key.strip().lower() != "hide_length"}
    for key in stored.keys() - current.keys():
        if isinstance(stored[key], list):
            current["show_round"] = [not _is_on(choice) for choice in stored[key]]
        elif _is_on(stored[key]):
            current["show_round"] = False
    return current


def if_stored(game_name: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Settings that come back as a whole set were stored, as in a result's JSON or a Minari dataset's `EnvSpec`."""
    return settings(game_name, given) if given.keys() >= RELEASED_DILEMMA_SETTINGS else given


def _is_on(value: Any) -> bool:
    return value == 1 or str(value).strip().lower() in ("1", "on", "t", "true", "y", "yes")
