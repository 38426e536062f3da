"""The first settlements and roads. A site's worth depends on what the others take, so the setup is played out."""

import numpy as np

from hagglegym.baselines.trading.search.leaf import leaf_score
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.moves import list_moves
from hagglegym.baselines.trading.search.tree import ROOT, best_line
from hagglegym.baselines.trading.trader.strength import winning_odds
from hagglegym.baselines.trading.trader.thumb import by_thumb, fitting_bonuses
from hagglegym.envs.games.trading.geometry import take_lowest
from hagglegym.envs.games.trading.pieces import NOTHING
from hagglegym.envs.games.trading.rules import apply_move
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.kit import Record, count_bits, derive, rule

NODES_PER_DRAFT = 32  # of the node budget. With less, the seat places as it makes any other move
CANDIDATES = 6
WHIM = 16.0  # leaf points by which a rival may overrate a move, since it has tastes of its own,
THUMB_WHIM = 2.0  # or pips, if it goes by the rule of thumb
DRAFT, TRIAL = ROOT, ROOT + 1  # where in the tree the states are kept


@rule
def best_placing(mind: Mind) -> int:
    """Of the moves that look best at once, the one that ends best on average. All of them meet the same whims."""
    tree, world, options = mind.desk["tree"], mind.desk["world"], mind.options.options
    tree["states"][ROOT] = world
    best_line(mind, mind.seat, 1)  # scores each move, and no more
    values, openings = tree["values"][: tree["size"]], tree["openings"]
    bonuses = fitting_bonuses(world, mind.seat) if options["reads_rivals"] else 0
    best, best_total = NOTHING, -np.inf
    for _ in range(min(CANDIDATES, tree["size"] - 1)):
        node, total = values.argmax(), 0.0
        values[node] = -np.inf
        for draft in range(options["nodes"] // NODES_PER_DRAFT):
            tree["states"][DRAFT] = world
            total += _played_out(mind, openings[node], draft, _bonus_in(world, bonuses, draft))
        if total > best_total:
            best, best_total = openings[node], total
    return best


@rule
def _bonus_in(state: Record, bonuses: int, draft: int) -> int:
    """Each in turn, or `NOTHING` for the tuned score. A few settlements may fit by chance, so that keeps a share."""
    fitted = count_bits(state["occupied"] & ~state["seats"][state["turn"]]["settlements"])
    if not bonuses or (draft + 1) % (fitted + 2) == 0:  # Laplace's rule of succession
        return NOTHING
    for _ in range(draft % count_bits(bonuses)):
        bonuses = take_lowest(bonuses)[1]
    return take_lowest(bonuses)[0]


@rule
def _played_out(mind: Mind, action: int, draft: int, bonus: int) -> float:
    state = mind.desk["tree"]["states"][DRAFT]
    apply_move(state, mind.config, action, NOTHING)
    while state["phase"] != Phase.ROLL:
        apply_move(state, mind.config, _likely_move(mind, state, draft, bonus), NOTHING)
    return winning_odds(state, mind.config, mind.seat, mind.options)


@rule
def _likely_move(mind: Mind, state: Record, draft: int, bonus: int) -> int:
    """Rivals are taken to follow the rule of thumb or the tuned score, both many times quicker than the learned one."""
    tree, seat = mind.desk["tree"], state["turn"]
    moves, trial, best, best_value = tree["moves"], tree["states"][TRIAL], NOTHING, -np.inf
    list_moves(state, mind.config, seat, True, 0, moves)
    for action in moves["actions"][: moves["count"]]:
        tree["states"][TRIAL] = state
        apply_move(trial, mind.config, action, NOTHING)
        bits = derive(state["scratch"]["counter"], draft * len(moves["actions"]) + action)
        whim = float(bits >> np.uint64(11)) * 2.0**-53
        if seat == mind.seat:
            value = winning_odds(trial, mind.config, seat, mind.options)
        elif bonus != NOTHING and state["phase"] == Phase.SETUP_SETTLEMENT:
            value = by_thumb(trial, trial["seats"][seat]["settlements"], bonus) + THUMB_WHIM * whim
        else:
            value = leaf_score(trial, mind.config, seat, mind.options.options) + WHIM * whim
        if value > best_value:
            best, best_value = action, value
    return best
