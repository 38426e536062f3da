"""All that is known of earlier formats. What a release stored passes through here, and comes out in today's form."""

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


def manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """The contents of a `run.json`."""
    run = {"latest": FIRST_VERSIONS, "sources": stored["against"], **stored}
    if run.get("scenario") in RESCORED_SCENARIOS.get(run["game"], ()) and not run.get("scenario_version"):
        run["scenario_version"] = 1
    return run
