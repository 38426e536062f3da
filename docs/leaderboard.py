"""Write docs/leaderboard.md: every baseline and shipped policy, on every frozen scenario."""

from pathlib import Path

import hagglegym
from hagglegym import catalogue
from hagglegym.baselines.learned.run_folder import Run
from hagglegym.evaluate.output.text import figure, span

SEED = 2026
DEALS = {"market": 300, "dilemma": 5000, "trading": 50, "ultimatum": 5000, "auction": 50_000, "farm": 40}
HEAD = f"""# Leaderboard

This page ranks every baseline and shipped policy on every scenario, so that you can see where your own policy stands.
To reproduce a table, or to add your policy to it, run this command with the number of deals given above that table:
`hagglegym evaluate GAME POLICY... --scenario S --seed {SEED} --deals N`.

The intervals are 95% confidence intervals. The [score](glossary.md) rescales a game's metric so that `random` gets 0
and the scenario's yardstick, a strong scripted policy, gets 1. A scenario is marked as held out if no shipped recipe
trains against its opponents.

Each game's section begins with the training runs that it ships. Their times were measured on a two-core machine, and
are approximate. If a game ships several runs, `trained` is the one whose settings are closest to the scenario's.
`python docs/leaderboard.py` writes this page.
"""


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


def standings(game: str, scenario: dict, policies: list[str]) -> str:
    e = hagglegym.evaluate_policies(game, policies, scenario=scenario["name"], deals=DEALS[game], seed=SEED)
    results = sorted(e.results, key=lambda result: -result.mean)
    rows = [[f"`{r.policy}`", figure(r.mean), span(r.ci), figure(r.score)] for r in results]
    optimum = "" if e.optimum is None else f" The exact best reply earns {figure(e.optimum)} on average."
    title = f"### {game}: {e.scenario}{' (held out)' * scenario['held_out']}"
    body = table(["Policy", e.metric.replace("_", " ").capitalize(), "Interval", "Score"], rows)
    return f"{title}\n\nEach policy played {e.deals:,} deals.{optimum}\n\n{body}"


def main() -> None:
    parts = [HEAD.rstrip()]
    for game in (entry["name"] for entry in hagglegym.list_games()):
        about = hagglegym.describe_game(game)
        policies = [baseline["name"] for baseline in about["baselines"]]
        policies += [version["name"] for version in about["shipped"] if not version["alias"]]
        parts += [f"## {game}", shipped_runs(game), *(standings(game, s, policies) for s in about["scenarios"])]
    Path(__file__).with_suffix(".md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
