"""Write docs/leaderboard.csv, with every baseline and shipped policy on every scenario, and its page.

`python docs/leaderboard.py GAME...` plays only those games, and keeps the file's figures for the others.
"""

import csv
import itertools
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import hagglegym
from hagglegym import catalogue
from hagglegym.evaluate.experiments.evaluate import Options, evaluate_at, optimum_of
from hagglegym.evaluate.report.tables import figure

PAGE = Path(__file__).with_suffix(".md")
RANKINGS = Path(__file__).with_suffix(".csv")
COLUMNS = ["game", "scenario", "policy", "metric", "mean", "low", "high", "score", "deals", "optimum"]
SEED = 2026
DEALS = {"market": 300, "dilemma": 5000, "trading": 5000, "ultimatum": 5000, "auction": 50_000, "farm": 40}
PRECISION = {"trading": 0.02}  # each policy stops as soon as it has this, and `DEALS` is only the cap
HEAD = f"""# Leaderboard

These tables show where the shipped policy and the best scripted one stand in every scenario. The [full
rankings](leaderboard.csv) have every baseline and shipped policy. To see where your own policy stands, play it on
the same deals, as this does for `joss`:

```sh
hagglegym evaluate dilemma joss --scenario field --seed {SEED} --deals {DEALS["dilemma"]}
```

Brackets hold 95% intervals. The [score](glossary.md) puts the better of `random` and doing nothing at 0, and the
scenario's yardstick at 1. A scenario is held out if no shipped recipe trains against its opponents."""
FOOT = """## The full rankings

[`leaderboard.csv`](leaderboard.csv) has a row for each `game`, `scenario` and `policy`, with the best policy first.
It gives the `mean` of the game's `metric`, the `low` and `high` ends of its interval, the `score` and the number of
`deals`. Where the exact best reply is quick to find, `optimum` is what it expects. Where policies played to a
precision, each was evaluated alone, so their scores compare means over different numbers of deals.

Each shipped run's `run.json`, under `baselines/GAME/trained/`, has the command, seed and recipe that made it, its
number of decisions, and the seconds that it took on two cores. Default recipes change, so take the recipe from
there to repeat a run.

`python docs/leaderboard.py` writes both files. Name games after it to play only those, and keep the others' figures."""

Row = dict[str, str]


def standings(game: str, scenario: str, names: list[str]) -> Iterator[Row]:
    """Each policy plays alone, and only once: `evaluate` would play the yardsticks again beside each."""
    matchup, resolver = catalogue.make_matchup(game, None, scenario, {})
    bare = replace(matchup, yardsticks=(), quick_reply=None)
    options = Options(DEALS[game], precision=PRECISION.get(game))
    results = {}
    for policy in dict.fromkeys([*resolver.policies(names), *matchup.yardsticks]):
        (results[policy],) = evaluate_at(bare, [policy], SEED, options).results
    *floors, yardstick = (results[policy].mean for policy in matchup.yardsticks)
    optimum = optimum_of(matchup)
    for result in sorted(results.values(), key=lambda result: -result.mean):
        score = (result.mean - max(floors)) / (yardstick - max(floors))
        cells = [game, matchup.scenario.label, result.policy, matchup.game.metric]
        cells += map(figure, [result.mean, *result.ci, score])
        cells += [str(result.games // matchup.game.players), "" if optimum is None else figure(optimum)]
        yield dict(zip(COLUMNS, cells, strict=True))


def full_rankings(game: str) -> Iterator[Row]:
    about = hagglegym.describe_game(game)
    names = [baseline["name"] for baseline in about["baselines"]]
    names += [version["name"] for version in about["shipped"] if not version["alias"]]
    playable = catalogue.scenarios_for_one_network(game)
    for scenario in about["scenarios"]:
        entrants = names if scenario["name"] in playable else list(catalogue.roster(game).baselines)
        yield from standings(game, scenario["name"], entrants)


def section(game: str, rows: list[Row]) -> str:
    def with_interval(row: Row) -> str:
        return f"{row['mean']} ({row['low']} to {row['high']})"

    roster = catalogue.roster(game)
    metric = rows[0]["metric"].replace("_", " ")
    lines = [["Scenario", f"`trained`: {metric}", "Its score", "Best scripted policy", f"Its {metric}"], ["---"] * 5]
    for scenario, group in itertools.groupby(rows, key=lambda row: row["scenario"]):
        ranked = {row["policy"]: row for row in group}
        best = next(name for name in ranked if name.partition(":")[0] in roster.baselines)
        trained = [with_interval(ranked["trained"]), ranked["trained"]["score"]] if "trained" in ranked else ["-", "-"]
        held_out = " (held out)" if roster.every_scenario[scenario].held_out else ""
        lines.append([scenario + held_out, *trained, f"`{best}`", with_interval(ranked[best])])
    played = f"Each policy played {max(int(row['deals']) for row in rows):,} deals."
    if game in PRECISION:
        played = f"Each policy played to a precision of {PRECISION[game]}, with a cap of {DEALS[game]:,} deals."
    return "\n".join([f"## {game}\n\n{played}\n", *(f"| {' | '.join(line)} |" for line in lines)])


def page_of(rows: list[Row]) -> str:
    sections = (section(game, list(group)) for game, group in itertools.groupby(rows, key=lambda row: row["game"]))
    return "\n\n".join([HEAD, *sections, FOOT]) + "\n"


def read_rankings() -> list[Row]:
    return list(csv.DictReader(RANKINGS.read_text(encoding="utf-8").splitlines())) if RANKINGS.exists() else []


def write(rows: list[Row]) -> None:
    with RANKINGS.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    PAGE.write_text(page_of(rows), encoding="utf-8")


def main(games: list[str]) -> None:
    if unknown := [game for game in games if game not in DEALS]:
        sys.exit(f"Unknown game {unknown[0]!r}. Choose from: {', '.join(DEALS)}.")
    for game in games or DEALS:
        began = time.process_time()
        played = list(full_rankings(game))
        kept = [row for row in read_rankings() if row["game"] != game]
        write(sorted(kept + played, key=lambda row: list(DEALS).index(row["game"])))
        print(f"{game}: {time.process_time() - began:.0f} CPU seconds")


if __name__ == "__main__":
    main(sys.argv[1:])
