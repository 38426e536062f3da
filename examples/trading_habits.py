"""How do these policies trade? Prints the table of docs/traders.md."""

import argparse
from collections import Counter

import numpy as np

from hagglegym import UsageError, catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.actions import DETAIL_OF, MOVE_OF, Move
from hagglegym.envs.games.trading.state import Phase, public_points
from hagglegym.envs.games.trading.terms import GET_COUNT, GIVE_COUNT
from hagglegym.evaluate.deals import DealRange

SEATS = 4
ANSWERS = {Move.ACCEPT: "accepts", Move.TERMS: "counters", Move.DECLINE: "declines"}
ROWS = {  # a count, and what it is a share of
    "Offers in 100 turns": ("offers", "turns"),
    "Of its offers, % that ask for more cards than they give": ("steep", "offers"),
    "Of its offers, % that end in a swap": ("swaps", "offers"),
    "Of offers that it could pay, % accepted": ("accepts", "asked"),
    "% countered": ("counters", "asked"),
    "% declined": ("declines", "asked"),
    "% declined, from the sole leader": ("declines leader", "asked leader"),
    "% declined, from any other seat": ("declines other", "asked other"),
}


def count_habits(policy: str, against: str, deals: int, seed: int) -> Counter:
    matchup, resolver = catalogue.make_matchup("trading", against, None, {})
    tables = Tables(
        matchup.game, SEATS * deals, None, matchup.against, skip_forced=True, teacher=resolver.policy(policy)
    )
    tables.start(seed, np.repeat(DealRange.FINAL + np.arange(deals), SEATS), np.tile(np.arange(SEATS), deals))
    counts, accept = Counter(), matchup.game.actions.index("accept")
    while (playing := tables.records["status"] == 0).any():
        actions, masks = tables.advice(), tables.observe()[1]
        moves = MOVE_OF[actions]
        offered = DETAIL_OF[actions[playing & (moves == Move.TERMS) & (tables.states["phase"] == Phase.MAIN)]]
        steep, swaps = GET_COUNT[offered] > GIVE_COUNT[offered], playing & (moves == Move.CLOSE)
        counts.update(offers=len(offered), steep=steep.sum(), swaps=swaps.sum())
        for row in np.flatnonzero(playing & masks[:, accept]):
            points = [public_points(tables.states[row], seat) for seat in range(SEATS)]
            proposer = "leader" if points.pop(tables.states["turn"][row]) > max(points) else "other"
            answer = ANSWERS[moves[row]]
            counts.update(["asked", answer, f"asked {proposer}", f"{answer} {proposer}"])
        tables.step(actions)
    counts["turns"] = (tables.states["turns"] + 1).sum() / SEATS
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["searcher", "bargainer", "network", "trained"])
    parser.add_argument("--against", default="bargainer")
    parser.add_argument("--deals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        habits = [count_habits(name, arguments.against, arguments.deals, arguments.seed) for name in arguments.policies]
    except UsageError as error:
        parser.error(str(error))
    print("| |", " | ".join(f"`{name}`" for name in arguments.policies), "|")
    print("|---" * (1 + len(habits)) + "|")
    for title, (part, whole) in ROWS.items():
        cells = (f"{100 * counts[part] / counts[whole]:.0f}" if counts[whole] else "" for counts in habits)
        print(f"| {title} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
