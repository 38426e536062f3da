"""Best-first search over the lines that one seat can play in its turn.

A seat may stop anywhere, so the best line is the one to the best node. A move of chance ends its line with the
average over its outcomes: the seat searches again once it has seen the card.
"""

import numpy as np

from hagglegym.baselines.trading.search.leaf import WIN
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.moves import list_moves
from hagglegym.envs.games.trading.actions import DETAIL_OF, MOVE_OF, Move
from hagglegym.envs.games.trading.pieces import CARDS, MAX_PLAYERS, NOTHING, RESOURCES
from hagglegym.envs.games.trading.rules import apply_move
from hagglegym.envs.games.trading.state import Phase, public_points, seat_at
from hagglegym.envs.kit import Record, derive, rule

ROOT = 0
CLOSED = -np.inf
UNFINISHED = 1000.0  # added urgency, so that a card's effect is played out before it is judged
VICTIM_POINT = 0.6  # leaf points for each point of the seat that is robbed


@rule
def best_line(mind: Mind, seat: int, budget: int) -> int:
    """Search from the state at `ROOT` until `budget` leaves are scored. Gives the node where the best line ends."""
    tree = mind.desk["tree"]
    root = tree["states"][ROOT]
    tree["size"] = 1
    tree["spent"] = 1
    tree["keys"][ROOT] = 0
    tree["openings"][ROOT] = NOTHING
    may_stop = root["phase"] in (Phase.MAIN, Phase.ROLL)
    tree["values"][ROOT] = mind.leaf(root, mind.config, seat, mind.judge) if may_stop else CLOSED
    node = best = ROOT
    while True:
        first_child = tree["size"]
        _expand(mind, seat, node)
        for child in range(first_child, tree["size"]):
            if tree["values"][child] > tree["values"][best]:
                best = child
        node = _most_urgent(tree)
        if tree["urgency"][node] == CLOSED or tree["spent"] >= budget or tree["values"][best] >= WIN:
            return best


@rule
def _most_urgent(tree: Record) -> int:
    found = ROOT
    most = CLOSED
    for node in range(tree["size"]):
        if tree["urgency"][node] > most:
            found = node
            most = tree["urgency"][node]
    return found


@rule
def _expand(mind: Mind, seat: int, node: int) -> None:
    tree = mind.desk["tree"]
    state = tree["states"][node]
    moves = tree["moves"]
    tree["urgency"][node] = CLOSED
    laid = state["seats"][seat]["network"] & ~tree["states"][ROOT]["seats"][seat]["network"]
    list_moves(state, mind.config, seat, node == ROOT, laid, moves)
    for index in range(moves["count"]):
        action = moves["actions"][index]
        key = np.add(tree["keys"][node], derive(np.uint64(0), action))
        if _is_new(tree, key):
            child = tree["size"]
            tree["size"] += 1
            tree["keys"][child] = key
            tree["parents"][child] = node
            tree["actions"][child] = action
            tree["openings"][child] = action if node == ROOT else tree["openings"][node]
            _score_child(mind, seat, node, action, child)


@rule
def _is_new(tree: Record, key: np.uint64) -> bool:
    seen = False
    for node in range(tree["size"]):
        seen |= tree["keys"][node] == key
    return not seen


@rule
def _score_child(mind: Mind, seat: int, node: int, action: int, child: int) -> None:
    tree = mind.desk["tree"]
    move = MOVE_OF[action]
    before = tree["states"][node]
    after = tree["states"][child]
    by_chance = move in (Move.BUY_CARD, Move.STEAL)
    total = 0.0
    all_ways = 0
    for outcome in range(max(CARDS, RESOURCES) if by_chance else 1):
        ways = _ways(before, mind.config, seat, action, outcome) if by_chance else 1
        if ways:
            tree["states"][child] = before
            apply_move(after, mind.config, action, outcome)
            total += ways * mind.leaf(after, mind.config, seat, mind.judge)
            all_ways += ways
            tree["spent"] += 1
    value = total / all_ways
    if move == Move.STEAL:  # the leaf score ignores rivals' hands, so that it can't tell trading partners apart
        value += VICTIM_POINT * public_points(before, seat_at(mind.config, seat, DETAIL_OF[action]))
    tree["values"][child] = value
    if by_chance or before["phase"] in (Phase.SETUP_ROAD, Phase.DISCARD):  # another seat may be next
        tree["urgency"][child] = CLOSED
    else:
        tree["urgency"][child] = value if after["phase"] == Phase.MAIN else value + UNFINISHED


@rule
def _ways(state: Record, config: Record, seat: int, action: int, outcome: int) -> int:
    """How many cards give this outcome. Any development card that the seat hasn't seen may be the next one."""
    if MOVE_OF[action] == Move.STEAL:
        return int(state["seats"][seat_at(config, seat, DETAIL_OF[action])]["hand"][outcome])
    unseen = int(state["deck"][outcome])
    for rival in range(MAX_PLAYERS):
        unseen += int(state["seats"][rival]["cards"][outcome]) if rival != seat else 0
    return unseen
