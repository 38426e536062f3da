"""Importing this registers everything. Code is named by strings, so it loads only when it is used."""

from pathlib import Path

import hagglegym

hagglegym.register_game(
    "kuhn",
    "hagglegym_kuhn.game:Kuhn",
    summary="poker with three cards and one bet",
    recipe=Path(__file__).with_name("recipe.toml"),
)
hagglegym.register_policy("kuhn", "honest", "hagglegym_kuhn.scripted:honest", summary="never bluffs")
hagglegym.register_policy("kuhn", "reader", "hagglegym_kuhn.reader:reader", summary="plays from the text alone")
hagglegym.register_scenario("kuhn", "club", ["honest", "random"], yardstick="reader", summary="a mixed table")
