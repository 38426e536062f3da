"""Write docs/leaderboard.md: every baseline and shipped policy, on every frozen scenario.

`python docs/leaderboard.py GAME...` plays only those games, and keeps the figures that the page has for the others.
"""

import re
import sys
import time
from dataclasses import replace
from pathlib import Path

import hagglegym
from hagglegym import catalogue
from hagglegym.baselines.runs.folder import Run
from hagglegym.evaluate.compare import compare, optimum_of
from hagglegym.evaluate.output.text import figure, span

PAGE = Path(__file__).with_suffix(".md")
SEED = 2026
DEALS = {"market": 300, "dilemma": 5000, "trading": 5000, "ultimatum": 5000, "auction": 50_000, "farm": 40}
PRECISION = {"trading": 0.02}  # each policy stops as soon as it has this, and `DEALS` is only the cap
HEAD = """# Leaderboard

This page ranks every baseline and shipped policy on every scenario, so that you can see where your own policy stands.
It begins with one short table for each game, and the [full rankings](#how-to-read-the-full-rankings) follow.

The intervals are 95% confidence intervals. The [score](glossary.md) rescales a game's metric so that the better of
`random` and doing nothing gets 0, and the scenario's yardstick, a strong scripted policy, gets 1. A scenario is marked
as held out if no shipped recipe trains against its opponents."""
METHOD = f"""## How to read the full rankings

To reproduce a table, or to add your policy to it, run this command with the number of deals given above that table:
`hagglegym evaluate GAME POLICY... --scenario S --seed {SEED} --deals N`. Where a table gives a precision, each policy
was evaluated alone with that `--precision`, so the scores there compare means over different numbers of deals.

Each game's section begins with the training runs that it ships. Their times were measured on a two-core machine, and
are approximate. Default recipes change, so to repeat a run, take the recipe from its `run.json`.
If a game ships several runs, `trained` is the one that was trained at the nearest table.
`python docs/leaderboard.py` writes this page. Name games after it to play only those, and keep the others' figures."""


def table(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))


def shipped_runs(game: str) -> str:
    runs = map(Run.read, catalogue.roster(game).shipped)
    rows = [[f"`{run.command}`", str(run.seed), f"{run.steps:,}", f"{run.seconds:.0f}"] for run in runs]
    return (
        table(["A shipped policy was made by", "Seed", "Decisions", "Seconds"], rows)
        if rows
        else "No trained policy ships."
    )


def standings(game: str, scenario: str, names: list[str]) -> str:
    """Each policy plays alone, and only once: `evaluate` would play the yardsticks again beside each."""
    matchup, resolver = catalogue.make_matchup(game, None, scenario, {})
    bare, precision = replace(matchup, yardsticks=(), quick_reply=None), PRECISION.get(game)
    results = {}
    for policy in dict.fromkeys([*resolver.policies(names), *matchup.yardsticks]):
        (results[policy],) = compare(bare, [policy], deals=DEALS[game], seed=SEED, precision=precision).results
    *floors, yardstick = (results[policy].mean for policy in matchup.yardsticks)
    floor, ranked = max(floors), sorted(results.values(), key=lambda result: -result.mean)
    headers = ["Policy", matchup.game.metric.replace("_", " ").capitalize(), "Interval", "Score"]
    rows = [
        [f"`{r.policy}`", figure(r.mean), span(r.ci), figure((r.mean - floor) / (yardstick - floor))] for r in ranked
    ]
    played = f"Each policy played {DEALS[game]:,} deals."
    if precision:
        played = f"Each policy played to a precision of {precision}, with a cap of {DEALS[game]:,} deals."
        headers.append("Deals")
        rows = [[*row, f"{r.games // matchup.game.players:,}"] for row, r in zip(rows, ranked, strict=True)]
    if (optimum := optimum_of(matchup)) is not None:
        played += f" The exact best reply earns {figure(optimum)} on average."
    title = f"### {game}: {matchup.scenario.label}{' (held out)' if matchup.scenario.held_out else ''}"
    return f"{title}\n\n{played}\n\n{table(headers, rows)}"


def full_rankings(game: str) -> str:
    about = hagglegym.describe_game(game)
    names = [baseline["name"] for baseline in about["baselines"]]
    names += [version["name"] for version in about["shipped"] if not version["alias"]]
    scripted, playable = [*catalogue.roster(game).baselines], catalogue.scenarios_for_one_network(game)
    tables = (standings(game, s["name"], names if s["name"] in playable else scripted) for s in about["scenarios"])
    return "\n\n".join([shipped_runs(game), *tables])


def short_table(game: str, rankings: str) -> str:
    """Read off the full rankings, so that the page is the only store of figures."""
    scripted, rows = {*catalogue.roster(game).baselines}, []
    for scenario, text in re.findall(rf"^### {game}: (.+?)\n(.*?)(?=^### |\Z)", rankings, re.S | re.M):
        headers, _, *ranked = (line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| "))
        best = next(row for row in ranked if row[0].strip("`").partition(":")[0] in scripted)
        shipped = next((row for row in ranked if row[0] == "`trained`"), None)
        learned = [f"{shipped[1]} ({shipped[2]})", shipped[3]] if shipped else ["-", "-"]
        rows.append([scenario, *learned, best[0], f"{best[1]} ({best[2]})"])
    metric = headers[1].lower()
    return table(["Scenario", f"`trained`: {metric}", "Its score", "Best scripted policy", f"Its {metric}"], rows)


def sections_of(page: str) -> dict[str, str]:
    """Each game's full rankings."""
    return {game: text.strip() for game, text in re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", page, re.S | re.M)}


def page_of(sections: dict[str, str]) -> str:
    games = [entry["name"] for entry in hagglegym.list_games() if entry["name"] in sections]
    short = [f"**[{game}](#{game})**\n\n{short_table(game, sections[game])}" for game in games]
    return "\n\n".join([HEAD, *short, METHOD, *(f"## {game}\n\n{sections[game]}" for game in games)]) + "\n"


def main(games: list[str]) -> None:
    if unknown := [game for game in games if game not in DEALS]:
        sys.exit(f"Unknown game {unknown[0]!r}. Choose from: {', '.join(DEALS)}.")
    for game in games or DEALS:
        began, rankings = time.process_time(), full_rankings(game)
        sections = sections_of(PAGE.read_text(encoding="utf-8")) if PAGE.exists() else {}
        PAGE.write_text(page_of({**sections, game: rankings}), encoding="utf-8")
        print(f"{game}: {time.process_time() - began:.0f} CPU seconds")


if __name__ == "__main__":
    main(sys.argv[1:])
