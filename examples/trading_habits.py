"""How do these policies trade? Prints the table of docs/traders.md."""

import argparse
from collections import Counter

import numpy as np

import hagglegym

SEATS = 4
ANSWERS = {"accept": "accepts", "terms": "counters", "decline": "declines"}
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


def habits_shown(action: str, can_accept: bool, seats: np.ndarray) -> list[str]:
    """What one decision counts as. `seats` is that part of the observation."""
    move = action.split("_")[0]
    if can_accept:
        proposer = seats["on_turn"].argmax()
        leads = seats["points"][proposer] > np.delete(seats["points"], proposer).max()
        whose = "leader" if leads else "other"
        return ["asked", ANSWERS[move], f"asked {whose}", f"{ANSWERS[move]} {whose}"]
    if move == "terms" and seats["on_turn"][0]:
        gives, gets = action.split("_for_")  # as in terms_wood+wood_for_ore
        return ["offers", "steep"] if gets.count("+") > gives.count("+") else ["offers"]
    return ["swaps"] if move == "close" else []


def count_habits(policy: str, against: str, deals: int, seed: int) -> Counter:
    """The policy is the teacher, and we follow its advice through the same deals from each seat."""
    counts = Counter()
    for seat in range(SEATS):
        env = hagglegym.batch("trading", deals, against=against, seat=seat, teacher=policy)
        actions = env.game.actions
        features = env.game.features
        observations, masks = env.reset(seed=seed * deals)  # table i gets seed + i
        playing = np.ones(deals, bool)  # a finished table restarts, and we ignore its next game
        while playing.any():
            seats = features.named(observations)["seats"]
            can_accept = masks[..., actions.index("accept")]
            for row in np.flatnonzero(playing & env.acting[:, 0]):
                counts.update(habits_shown(actions[env.teacher_action[row, 0]], can_accept[row, 0], seats[row, 0]))
            step = env.step(env.teacher_action)
            observations = step.observation
            masks = step.action_mask
            ended = step.terminated | step.truncated
            counts["turns"] += (features.real(step.final_observation[playing[ended]])["turns"] + 1).sum() / SEATS
            playing &= ~ended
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
    except hagglegym.UsageError as error:
        parser.error(str(error))
    print("| |", " | ".join(f"`{name}`" for name in arguments.policies), "|")
    print("|---" * (1 + len(habits)) + "|")
    for title, (part, whole) in ROWS.items():
        cells = (f"{100 * counts[part] / counts[whole]:.0f}" if counts[whole] else "" for counts in habits)
        print(f"| {title} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
