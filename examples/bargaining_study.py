"""What is bargaining worth? Prints the tables of docs/bargaining.md, and draws its plot."""

import argparse
import itertools
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.evaluate.deals import DealRange
from hagglegym.evaluate.intervals import interval
from hagglegym.evaluate.workers import map_in_order

MECHANISMS = ("threat", "proposals", "asks", "refusals")
PARTNERS = ("searcher", "stubborn")
PAIRINGS = [np.isin(range(4), pair) for pair in itertools.combinations(range(4), 2)]  # every way to seat two and two
PAR = 25
DEALS_AT_ONCE = 20


def with_only(*mechanisms: str) -> str:
    return "bargainer:" + ",".join(f"{name}={name in mechanisms}" for name in MECHANISMS)


# A row's policy, and the row that its change is measured from.
ROWS = {
    "searcher": ("searcher", None),
    "bargainer": ("bargainer", "searcher"),
    **{f"only {name}": (with_only(name), "searcher") for name in MECHANISMS},
    **{f"without {name}": (f"bargainer:{name}=false", "bargainer") for name in MECHANISMS},
}


class Study:
    def __init__(self, deals: int, seed: int, workers: int | None) -> None:
        self.deals, self.seed, self.workers = deals, seed, workers
        self.game = catalogue.make_game("trading", {})

    def wins(self, names: list[str], seatings: np.ndarray, deals: int, seed: int) -> np.ndarray:
        """Who won, as `[deal, seating, seat]`. A seating names each seat's policy by its place in `names`."""
        first, *others = catalogue.Resolver(self.game).policies(names)

        def play(numbers: np.ndarray) -> np.ndarray:
            tables = Tables(self.game, len(numbers) * len(seatings), first, others)
            tables.start_seated(seed, np.repeat(numbers, len(seatings)), np.tile(seatings, (len(numbers), 1)))
            return self.game.scores(tables.states, tables.seats["total"]).reshape(len(numbers), *seatings.shape)

        chunks = np.array_split(DealRange.FINAL + np.arange(deals), -(-deals // DEALS_AT_ONCE))
        return np.concatenate(list(map_in_order(play, zip(chunks), self.workers)))

    def two_and_two(self, policy: str, partner: str, seed: int) -> np.ndarray:
        """The win rate of each of the policy's two seats, deal by deal."""
        seatings = np.array(PAIRINGS, int)
        return (self.wins([partner, policy], seatings, self.deals, seed) * seatings).sum(axis=2).mean(axis=1) / 2

    def seat_effect(self) -> None:
        wins = self.wins(["searcher"], np.zeros((1, 4), int), 18 * self.deals, self.seed)[:, 0]
        heading("Four searchers", *(f"Seat {seat}" for seat in range(4)), "Seat 0 less seat 1")
        row("Win rate", *map(percent, wins.T), change(wins[:, 0] - wins[:, 1]))

    def mechanisms(self) -> dict[str, dict[str, np.ndarray]]:
        heading("Two seats of", *(title for name in PARTNERS for title in (f"Against two `{name}`", "Change")))
        rates: dict[str, dict[str, np.ndarray]] = {}
        for label, (policy, base) in ROWS.items():
            rates[label] = {partner: self.two_and_two(policy, partner, self.seed) for partner in PARTNERS}
            changes = {name: change(rate - rates[base][name]) if base else "" for name, rate in rates[label].items()}
            row(label, *(cell for name in PARTNERS for cell in (percent(rates[label][name]), changes[name])))
        return rates

    def builders_share(self) -> None:
        heading("Two builders against two of", "A builder's win rate", "Change")
        rates = {name: self.two_and_two("builder", name, self.seed) for name in ("searcher", "bargainer")}
        row("searcher", percent(rates["searcher"]), "")
        row("bargainer", percent(rates["bargainer"]), change(rates["bargainer"] - rates["searcher"]))

    def confirmation(self) -> None:
        fresh = self.seed + 1
        heading("Bargainer, on fresh deals", "Win rate")
        for partner in PARTNERS:
            row(f"two against two `{partner}`", percent(self.two_and_two("bargainer", partner, fresh)))
        alone = hagglegym.evaluate_policies(
            "trading", "bargainer", against="searcher", deals=5 * self.deals, seed=fresh, workers=self.workers
        ).results[0]
        row(
            "one against three `searcher`",
            f"{100 * alone.mean:.1f} ({100 * alone.ci[0]:.1f} to {100 * alone.ci[1]:.1f})",
        )


def estimate(by_deal: np.ndarray) -> np.ndarray:
    """The mean and its 95% interval, in points of win rate."""
    return 100 * np.array([by_deal.mean(), *interval(by_deal)])


def percent(by_deal: np.ndarray) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(*estimate(by_deal))


def change(by_deal: np.ndarray) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*estimate(by_deal))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def draw(rates: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for partner, shift, marker in zip(PARTNERS, (-0.15, 0.15), "os", strict=True):
        mean, low, high = np.array([estimate(rate[partner]) for rate in rates.values()]).T
        places, reach = np.arange(len(rates)) + shift, np.abs([low - mean, high - mean])
        axes.errorbar(mean, places, xerr=reach, fmt=marker, capsize=2, label=f"against two {partner} seats")
    axes.axvline(PAR, color="grey", linewidth=1, zorder=0)
    axes.set_yticks(range(len(rates)), list(rates))
    axes.invert_yaxis()
    axes.set_xlabel(f"win rate of each of two such seats, % (par is {PAR}), with 95% intervals")
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(PARTNERS), frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=400, help="for each figure of two against two; others get more")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, help="threads, one a core by default")
    parser.add_argument("--plot", type=Path, default=Path("bargaining.png"))
    arguments = parser.parse_args()
    if arguments.deals < 2 or not arguments.plot.parent.is_dir():
        parser.error("--deals must be at least 2, and --plot must lie in a folder that exists")

    study = Study(arguments.deals, arguments.seed, arguments.workers)
    draw(study.mechanisms(), arguments.plot)
    study.seat_effect()
    study.builders_share()
    study.confirmation()


if __name__ == "__main__":
    main()
