"""Do learners collude? Train all eight robots together, and compare their prices with the scripted market's.

python examples/collusion.py runs/collusion
"""

import argparse

import numpy as np

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.evaluate.deals import DealRange
from hagglegym.evaluate.intervals import interval

DEALS = 300
RECIPE = {
    "steps": 3_000_000,
    "envs": 512,
    "epochs": 2,
    "gae_lambda": 0.95,
    "checks": 4,
    "check_deals": 8,
    "compare_with": ["sniper"],
}


def prices_and_profit(fleet: list[str]) -> np.ndarray:
    """For each fresh deal: prices as a share of rewards, and the profit of a robot."""
    game = catalogue.make_game("market", {})
    policies = catalogue.Resolver(game).policies(fleet)
    tables = Tables(game, DEALS, policies[0], policies[1:])
    tables.start(0, DealRange.FINAL + np.arange(DEALS))
    return np.array(
        [game.statistics(tables.states)["market_price_to_reward"][:, 0], tables.seats["total"].mean(axis=1)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Do learners collude?")
    parser.add_argument("out", nargs="?", default="runs/collusion", help="the run folder; a stopped run goes on")
    out = parser.parse_args().out
    hagglegym.train_policy("market", out, all_seats="shared", recipe=RECIPE, resume=True)
    learner = f"{out}:sample=true"  # as they played in training
    scripted = prices_and_profit(list(catalogue.roster("market").default_scenario.against))
    for name, ours, theirs in zip(
        ("price / reward", "profit a robot"), prices_and_profit([learner]), scripted, strict=True
    ):
        low, high = interval(ours - theirs)
        print(f"{name}: learners {ours.mean():.3f}, scripted {theirs.mean():.3f}, difference {low:+.3f} to {high:+.3f}")
    print("\nWould a lone robot gain by breaking ranks?")
    print(hagglegym.evaluate_policies("market", ["last_tick", "trained", learner], against=learner, deals=DEALS))


if __name__ == "__main__":
    main()
