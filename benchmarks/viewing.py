"""The size of a whole game's page, and how soon a browser shows it."""

import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser

import hagglegym
from benchmarks.browser import LAPTOP, chromium, find_chromium
from benchmarks.measure import Figure, ratio
from benchmarks.workloads import one_seat_steps, parallel_episodes

SEEDS, OPENINGS = 5, 5
# The game, its seats, and the most megabytes and seconds. Random seats make the longest trading games.
PAGES = ("trading", "bargainer", 2, 1), ("trading", "random", 2, 1), ("market", None, None, None)
FIRST_DRAWN = (
    "document.querySelector('#position').value && new Promise(requestAnimationFrame).then(() => performance.now())"
)


def opening_seconds(browser: Browser, path: Path) -> float:
    """In a new tab, from the start of navigation until the first step is drawn."""
    with browser.new_page(viewport=LAPTOP) as page:
        page.goto(path.as_uri(), wait_until="commit")
        page.wait_for_selector("#position", state="attached")
        return page.wait_for_function(FIRST_DRAWN).json_value() / 1000


def unrendered() -> Iterator[Figure]:
    for game in hagglegym.list_games():
        for name, steps in (
            ("vector", partial(one_seat_steps, game["id"])),
            ("Parallel", partial(parallel_episodes, game["name"], 3)),
        ):
            title = f"{game['name']}, {name}: rgb_array / no mode"
            yield ratio(title, steps(render_mode="rgb_array"), steps(), 0.9, rounds=15, seconds=0.1)


def figures() -> Iterator[Figure]:
    yield from unrendered()
    if not find_chromium():
        print("viewing   SKIPPED the pages: they need Chromium on the PATH")
        return
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for game, against, most_megabytes, most_seconds in PAGES:
            games = (hagglegym.watch(game, against=against, seed=seed) for seed in range(SEEDS))
            longest, path = max(games, key=lambda watched: watched.to_dict()["steps"]), Path(folder) / "game.html"
            longest.save(path, overwrite=True)
            name, steps = f"{game}, {against or 'default'} seats", longest.to_dict()["steps"]
            detail = f"{steps:,} steps, the longest of {SEEDS} games"
            yield Figure(f"{name}: page", path.stat().st_size / 1e6, "MB", at_most=most_megabytes, detail=detail)
            times = [opening_seconds(browser, path) for _ in range(OPENINGS)]
            detail = f"from {min(times):.2f} to {max(times):.2f}"
            yield Figure(f"{name}: opening", statistics.median(times), "s", at_most=most_seconds, detail=detail)
