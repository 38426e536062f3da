"""Do learners collude? Train all eight robots together, and compare their prices with the scripted market's.

python examples/collusion.py runs/collusion
"""

import argparse

import numpy as np
from scipy import stats

import hagglegym

DEALS = 300
SCRIPTED = ["courier", "steady", "learner", "hauler", "sniper", "miser", "gambler", "aggressor"]
RECIPE = {
    "algo": "maskable_ppo",
    "steps": 3_000_000,
    "envs": 512,
    "epochs": 2,
    "gae_lambda": 0.95,
    "checks": 4,
    "check_deals": 8,
    "compare_with": ["sniper"],
}


def prices_and_profit(games: list[dict]) -> np.ndarray:
    """For each deal: prices as a share of rewards, and the profit of a robot."""
    deals = [game["deal"] for game in games]
    prices = [game["market_price_to_reward"] for game in games]
    profits = [game["total_welfare"] / len(SCRIPTED) for game in games]
    return np.array([np.bincount(deals, figures) / np.bincount(deals) for figures in (prices, profits)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Do learners collude?")
    parser.add_argument("out", nargs="?", default="runs/collusion", help="the run folder; a stopped run goes on")
    out = parser.parse_args().out
    hagglegym.train_policy("market", out, all_seats="shared", recipe=RECIPE, resume=True)
    learner = f"{out}:sample=true"  # as they played in training
    learners = hagglegym.evaluate_policies("market", learner, team=True, deals=DEALS).games()
    scripted = hagglegym.evaluate_policies("market", SCRIPTED[0], against=SCRIPTED[1:], deals=DEALS).games()
    for name, ours, theirs in zip(
        ("price / reward", "profit a robot"), prices_and_profit(learners), prices_and_profit(scripted), strict=True
    ):
        low, high = stats.ttest_rel(ours, theirs).confidence_interval()
        print(f"{name}: learners {ours.mean():.3f}, scripted {theirs.mean():.3f}, difference {low:+.3f} to {high:+.3f}")
    print("\nWould a lone robot gain by breaking ranks?")
    print(hagglegym.evaluate_policies("market", ["last_tick", "trained_v0", learner], against=learner, deals=DEALS))


if __name__ == "__main__":
    main()
