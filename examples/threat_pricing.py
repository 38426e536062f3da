"""Does a trader charge the leader more? Prints the table of docs/traders.md.

The policy plays every seat, but each turn opens with a random offer to everyone. So the leader and the last seat
make like offers, and any difference lies in the answers. Many random offers do the proposer no good. With --useful,
it asks only for a resource that it lacks, and gives only cards that it can spare.
"""

import argparse

import numpy as np
from scipy import stats

import hagglegym

LEAST_LEAD = 2  # public points between the best and the worst of the answering seat's rivals
CARDS_OFFERED = (1, 2)  # for one card
LEADER = 0
LAST = 1
RESOURCES = ("wood", "brick", "sheep", "wheat", "ore")


def cards_in(action: str) -> list[list[int]]:
    """How many of each resource are given, and how many got, as in terms_wood+wood_for_ore."""
    gives, _, gets = action.partition("_for_") if action.startswith("terms") else ("", "", "")
    return [[side.count(resource) for resource in RESOURCES] for side in (gives, gets)]


def is_useful(hands: np.ndarray, gives: np.ndarray, gets: np.ndarray) -> np.ndarray:
    """For each hand and action: it holds none of what it gets, and runs out of nothing that it gives."""
    hands = hands.round()[..., None, :]
    return (((hands == 0) | (gets == 0)) & ((hands > gives) | (gives == 0))).all(axis=-1)


def count_answers(policy: str, games: int, seed: int, useful: bool) -> np.ndarray:
    """For each game, and for offers from the leader and from the last seat: how many it could pay, and accepted."""
    env = hagglegym.batch("trading", games, teacher=policy, offers=1)
    rng = np.random.default_rng(seed)
    actions = env.game.actions
    features = env.game.features
    gives, gets = np.array([cards_in(action) for action in actions]).swapaxes(0, 1)
    offerable = np.isin(gives.sum(axis=1), CARDS_OFFERED) & (gets.sum(axis=1) == 1)
    accept, end_turn, everyone = map(actions.index, ("accept", "end_turn", "ask_rival1+rival2+rival3"))
    observations, masks = env.reset(seed=seed * games)  # table i gets seed + i
    counts = np.zeros((games, 2, 2))
    playing = np.ones(games, bool)
    while playing.any():  # a finished table restarts, and we ignore its next game
        moves = env.teacher_action.copy()
        open_terms = masks & offerable & masks[..., [end_turn]]
        if useful:
            on_turn = open_terms.any(axis=2)
            open_terms[on_turn] &= is_useful(features.real(observations[on_turn])["hand"], gives, gets)
        offering = open_terms.any(axis=2)
        moves[offering] = (open_terms[offering] * rng.random(open_terms[offering].shape)).argmax(axis=1)
        moves[masks[..., everyone]] = everyone
        for game, seat in zip(*np.nonzero(masks[..., accept] & playing[:, None]), strict=True):
            rivals = features.real(observations[game, seat])["seats"][1:]
            points = rivals["points"].round()
            proposer = rivals["on_turn"].argmax()
            others = np.delete(points, proposer)
            if np.ptp(points) >= LEAST_LEAD and not others.min() <= points[proposer] <= others.max():
                whose = LEADER if points[proposer] > others.max() else LAST
                counts[game, whose] += 1, moves[game, seat] == accept
        step = env.step(moves)
        observations = step.observation
        masks = step.action_mask
        playing &= ~(step.terminated | step.truncated)
    return counts


def acceptance(counts: np.ndarray) -> np.ndarray:
    """In percent, of the leader's offers and of the last seat's."""
    asked, accepted = counts.sum(axis=0).T
    return 100 * accepted / asked


def row(policy: str, counts: np.ndarray) -> str:
    def difference(games: np.ndarray) -> float:
        return np.subtract(*acceptance(counts[games]))

    games = np.arange(len(counts))
    low, high = stats.bootstrap((games,), difference, n_resamples=2000, method="percentile", rng=0).confidence_interval
    leader, last = acceptance(counts)
    return f"| `{policy}` | {leader:.1f} | {last:.1f} | {difference(games):+.1f} | {low:+.1f} to {high:+.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["searcher", "bargainer", "trained:rollouts=0", "network"])
    parser.add_argument("--useful", action="store_true", help="offer only spare cards, for one that the seat lacks")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.games < 10:
        parser.error("--games should be at least 10")
    print("| Policy | % accepted from the leader | From the last seat | Difference | 95% interval |")
    print("|---" * 5 + "|")
    for policy in arguments.policies:
        try:
            print(row(policy, count_answers(policy, arguments.games, arguments.seed, arguments.useful)), flush=True)
        except hagglegym.UsageError as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
