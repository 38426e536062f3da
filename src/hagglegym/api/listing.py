"""What there is, as plain data."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import by_name

if TYPE_CHECKING:
    from hagglegym.envs.core.features import Feature
    from hagglegym.envs.core.settings import Settings


def list_games() -> list[dict[str, str]]:
    """Warns of each plugin that failed to load."""
    for failure in registry.BROKEN_PLUGINS:
        warnings.warn(failure, stacklevel=2)
    return [{"name": entry.name, "id": entry.id, "summary": entry.summary} for entry in registry.GAMES.values()]


def describe_game(game: str, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A game's settings, baselines, scenarios, observation fields and actions."""
    entry, roster = registry.find(game), catalogue.roster(game)
    chosen = catalogue.make_game(game, by_name("settings", settings))
    return {
        "name": entry.name,
        "id": entry.id,
        "summary": entry.summary,
        "metric": chosen.metric,
        "settings": _settings(chosen.settings),
        "baselines": [
            {"name": b.name, "summary": b.summary, "options": _settings(b.options)} for b in roster.baselines.values()
        ]
        + [{"name": name, "summary": "another shipped learned policy", "options": []} for name in roster.named_runs]
        + [{"name": name, "summary": guest.summary, "options": []} for name, guest in roster.guests.items()]
        + ([{"name": "trained", "summary": "the shipped learned policy", "options": []}] if roster.shipped else []),
        "scenarios": [asdict(scenario) for scenario in roster.scenarios.values()],
        "observation": list(_fields(chosen.features.fields, "")),
        "observation_names": list(chosen.features.names),
        "actions": list(chosen.actions),
    }


def _settings(settings: "Settings") -> list[dict[str, Any]]:
    schema = type(settings).model_json_schema()["properties"]
    return [
        {
            "name": name,
            "value": value,
            "low": schema[name].get("minimum"),
            "high": schema[name].get("maximum"),
            "choices": schema[name].get("enum"),
            "fixed": schema[name].get("fixed", False),
            "meaning": schema[name].get("description", ""),
        }
        for name, value in settings
    ]


def _fields(features: Sequence["Feature"], prefix: str) -> Iterator[dict[str, str]]:
    for feature in features:
        name = prefix + feature.name + "".join(f"[{size}]" for size in feature.shape)
        yield {"name": name, "meaning": feature.meaning}
        yield from _fields(feature.parts, f"{name}.")
