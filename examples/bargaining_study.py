"""What is bargaining worth? Prints the figures of docs/bargaining.md and a few more, and draws its plot."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import hagglegym

MECHANISMS = ("threat", "proposals", "asks", "refusals")
PARTNERS = ("searcher", "stubborn")
PAR = 25
RESAMPLES = 2000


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
        self.deals = deals
        self.seed = seed
        self.workers = workers

    def wins(self, policy: str, against: list[str], deals: int, seed: int) -> np.ndarray:
        """Whether the policy won, as `[deal, seat]`."""
        evaluation = hagglegym.evaluate_policies(
            "trading", policy, against=against, deals=deals, seed=seed, workers=self.workers
        )
        won = np.zeros((deals, 4))
        for game in evaluation.games():
            won[game["deal"], game["seat"]] = game["win_rate"]
        return won

    def two_and_two(self, policy: str, partner: str, seed: int) -> np.ndarray:
        """The win rate of each of the policy's two seats, deal by deal.

        A deal shuffles any three opponents alike, so these three orders give it every way to seat two and two.
        """
        orders = [[policy, partner, partner], [partner, policy, partner], [partner, partner, policy]]
        return np.mean([self.wins(policy, against, self.deals, seed) for against in orders], axis=(0, 2))

    def seat_effect(self) -> None:
        wins = self.wins("searcher", ["searcher"], 18 * self.deals, self.seed)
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
    """The mean and its 95% interval, in points of win rate. The bootstrap is widened for small samples."""
    count = len(by_deal)
    reach = np.sqrt(count / (count - 1)) * stats.t.ppf(0.975, count - 1)
    level = min(2 * stats.norm.cdf(reach) - 1, 1 - 1 / RESAMPLES)
    resampled = stats.bootstrap(
        (by_deal,), np.mean, n_resamples=RESAMPLES, batch=100, confidence_level=level, method="percentile", rng=0
    )
    return 100 * np.array([by_deal.mean(), *resampled.confidence_interval])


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
        places = np.arange(len(rates)) + shift
        reach = np.abs([low - mean, high - mean])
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
