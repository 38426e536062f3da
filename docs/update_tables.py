"""Rewrite the tables between `<!-- GAME:TABLE -->` and `<!-- end -->` in the docs, from the code."""

import json
import re
from pathlib import Path

import hagglegym
from hagglegym.cli.listing import tables_about
from hagglegym.train.recipe import Recipe

MARKED = re.compile(r"(<!-- (\w+):(\w+) -->\n).*?(<!-- end -->)", re.S)


def markdown_table(game: str, name: str) -> str:
    if game == "recipe":
        entries = Recipe.model_fields.items()
        headers = ["entry", "default", "meaning"]
        rows = [[key, f"`{json.dumps(field.default)}`", field.description] for key, field in entries]
    else:
        headers, rows = tables_about(hagglegym.describe_game(game))[name]
    lines = [[header.capitalize() for header in headers], ["---"] * len(headers)]
    lines += [[f"`{first}`", *rest] for first, *rest in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def refreshed(text: str) -> str:
    return MARKED.sub(lambda match: match[1] + markdown_table(match[2], match[3]) + match[4], text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
