"""Asking a scripted seat what it would do in a staged position."""

import numpy as np

from hagglegym import catalogue
from hagglegym.baselines.trading.search.explanation import explain
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.actions import ACTIONS


def taught_by(game, policy, count=1, seed=0):
    tables = Tables(game, count, teacher=catalogue.Resolver(game).policy(policy))
    tables.reset(seed)
    return tables


def explanation(tables, row, seat):
    tables.seats["entry"][row, seat] = len(tables.lineup) - 1  # the notes are the teacher's
    notes = tables.notes(row, seat)
    tables.seats["entry"][row, seat] = 0
    return explain(notes)


def consult(stage, policy, seat=0):
    """The seat's move by name, and its explanation."""
    tables = taught_by(stage.game, policy)
    tables.records[:] = stage.tables.records
    return ACTIONS[tables.advice()[seat]], explanation(tables, 0, seat)


def play_turn(stage, policy):
    """The moves of the seat on turn, up to the end of its turn or the answers to its offer."""
    tables, seat, moves = taught_by(stage.game, policy), stage.state["turn"], []
    while stage.acting == [seat]:
        tables.records[:] = stage.tables.records
        moves.append(ACTIONS[tables.advice()[seat]])
        stage.play(moves[-1])
    return moves


def advised_steps(tables):
    """Play the teacher's advice to the end, and give each step's advice as `[table, seat]` before it is played."""
    while not tables.records["status"].all():
        advice = tables.advice()
        yield np.reshape(advice, (tables.count, -1))
        tables.step(advice)


def decisions_of(game, policy, count):
    """The states, seats, observations and masks of all decisions in some games of this policy against itself."""
    tables, found = taught_by(game, policy, count), []
    for _ in advised_steps(tables):
        rows, seats = np.divmod(np.flatnonzero(tables.seats["choices"] > 1), game.players)
        found.append((tables.states[rows], seats, *tables.observe_seats(rows, seats)))
    return [np.concatenate(each, dtype=each[0].dtype) for each in zip(*found, strict=True)]
