"""Policies that read words and answer with a move's name, as a language model does."""

import functools
from collections.abc import Callable

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import View
from hagglegym.envs.core.replies.reader import read_move


def text_policy(choose: Callable[[str, list[str]], str]) -> Callable[[View], list[int]]:
    """Make a policy of `choose(text, moves)`, which is given one seat's view in words and its legal moves' names.

    Its answer is read as a language model's reply is. A masked move counts as an illegal one.
    """

    @functools.wraps(choose)
    def act(view: View) -> list[int]:
        answers = map(choose, view.text, view.moves)
        return [_action_named(answer, view.actions, moves) for answer, moves in zip(answers, view.moves, strict=True)]

    return act


def _action_named(answer: object, actions: tuple[str, ...], moves: list[str]) -> int:
    if isinstance(answer, str):
        for names in actions, moves:  # a bare number may be clear only among the legal moves
            move = read_move(answer, names).move
            if move is not None:
                return actions.index(move)
    raise UsageError(f"it answered {answer!r:.200}, which names no move. The legal ones: {', '.join(moves)}.")
