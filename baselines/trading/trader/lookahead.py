"""Search past the seat's own turn. Lines that score about the same race in rollouts with the same dice."""

import math

import numpy as np

from hagglegym.baselines.trading.search.leaf import WIN
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.search.script import stopping_move
from hagglegym.baselines.trading.search.tree import ROOT
from hagglegym.baselines.trading.trader.rollout import TURNS, chance_from, roll_out, shuffle_dice
from hagglegym.baselines.trading.trader.strength import forget_boards
from hagglegym.envs.games.trading.hidden import resample
from hagglegym.envs.games.trading.pieces import THROWS
from hagglegym.envs.games.trading.state import STATE, Phase
from hagglegym.envs.kit import Record, derive, layout, rule

MAX_ROLLOUTS = 10 * THROWS
MOST_LINES = 4
NEAR = 8.0  # leaf points behind the best line, within which another is worth its rollouts
SCORE_SHARE = 0.3  # of a line's worth comes from its own score, since rollouts are noisy and their play is crude
FIRST_CUT = 8  # rollouts
CUT_EVERY = 4
DOUBT = 1.3  # standard errors behind the leader, at which a line drops out
TRIFLE = 0.001  # a chance of winning that is not worth more rollouts

LINE = layout(
    opening=np.int64,
    last_move=np.int64,
    before=STATE,  # its last move, which alone may be one of chance
    score=np.float64,
    racing=np.bool_,
    total=np.float64,
    chances=(np.float64, MAX_ROLLOUTS),
)
RACE = layout(start=STATE, count=np.int64, leader=np.int64, lines=(LINE, MOST_LINES), dice=(np.int64, (THROWS, TURNS)))


@rule
def enter_lines(mind: Mind, race: Record) -> None:
    """From the tree of the search that has just ended: the best line, and the best of other openings that are near."""
    tree = mind.desk["tree"]
    phase = mind.desk["world"]["phase"]
    values = tree["values"][: tree["size"]]
    top = values.max()
    in_turn = phase not in (Phase.SETUP_SETTLEMENT, Phase.SETUP_ROAD, Phase.DISCARD)
    places = MOST_LINES if in_turn and top < WIN and mind.options["rollouts"] else 1
    race["count"] = race["leader"] = 0
    while race["count"] < places and values.max() >= top - NEAR:
        node = values.argmax()
        line = race["lines"][race["count"]]
        race["count"] += 1
        line["score"] = values[node]
        line["total"] = 0.0
        line["racing"] = True
        if node == ROOT:
            line["opening"] = line["last_move"] = stopping_move(mind.desk["world"])
            line["before"] = mind.desk["world"]
        else:
            line["opening"] = tree["openings"][node]
            line["last_move"] = tree["actions"][node]
            line["before"] = tree["states"][tree["parents"][node]]
        for other in range(tree["size"]):
            if tree["openings"][other] == tree["openings"][node]:
                values[other] = -np.inf


@rule
def best_opening(mind: Mind, race: Record) -> int:
    """That of the line which wins the race. Only the first call runs it."""
    if race["count"] > 1:
        race["start"] = mind.desk["world"]
        _run(mind, race)
        mind.desk["world"] = race["start"]
        race["count"] = 1
        forget_boards(mind.judge)
    return int(race["lines"][race["leader"]]["opening"])


@rule
def _run(mind: Mind, race: Record) -> None:
    lines = race["lines"]
    luck = race["start"]["scratch"]
    for rollout in range(mind.options["rollouts"]):
        if rollout % THROWS == 0:
            shuffle_dice(race["dice"], luck)
        for index in range(race["count"]):
            line = lines[index]
            if line["racing"]:
                mind.desk["world"] = line["before"]
                resample(mind.desk["world"], mind.config, mind.seat, derive(luck["counter"], rollout))
                chance = roll_out(mind, line["last_move"], race["dice"][rollout % THROWS])
                line["chances"][rollout] = SCORE_SHARE * chance_from(line["score"]) + (1 - SCORE_SHARE) * chance
                line["total"] += line["chances"][rollout]
        for index in range(race["count"]):
            if lines[index]["racing"] and lines[index]["total"] > lines[race["leader"]]["total"]:
                race["leader"] = index
        played = rollout + 1
        if played >= FIRST_CUT and played % CUT_EVERY == 0 and not _cut_stragglers(race, played):
            return


@rule
def _cut_stragglers(race: Record, played: int) -> bool:
    """Says whether any line can still catch the leader."""
    leader = race["lines"][race["leader"]]
    contested = False
    for index in range(race["count"]):
        line = race["lines"][index]
        if line["racing"] and index != race["leader"]:
            gap = (leader["total"] - line["total"]) / played
            squares = 0.0
            for rollout in range(played):
                squares += (leader["chances"][rollout] - line["chances"][rollout] - gap) ** 2
            line["racing"] = gap + TRIFLE <= DOUBT * math.sqrt(squares / played / (played - 1))
            contested |= line["racing"]
    return contested
