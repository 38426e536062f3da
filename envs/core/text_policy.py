"""Policies that read words and answer with a move's name, as a language model does."""

import functools
import string
from collections.abc import Callable

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import View

AROUND_A_NAME = string.whitespace + "\"'`*."


def text_policy(choose: Callable[[str, list[str]], str]) -> Callable[[View], list[int]]:
    """Make a policy of `choose(text, moves)`, which is given one seat's view in words and its legal moves' names.

    Letter case, and quotes or a full stop around the answer, are ignored. A masked move counts as an illegal one.
    """

    @functools.wraps(choose)
    def act(view: View) -> list[int]:
        answers = map(choose, view.text, view.moves)
        return [_action_named(answer, view.actions, moves) for answer, moves in zip(answers, view.moves, strict=True)]

    return act


def _action_named(answer: object, actions: tuple[str, ...], moves: list[str]) -> int:
    if isinstance(answer, str):
        if answer in actions:
            return actions.index(answer)
        for action, name in enumerate(actions):
            if name.lower() == answer.strip(AROUND_A_NAME).lower():
                return action
    raise UsageError(f"it answered {answer!r:.200}, which names no move. The legal ones: {', '.join(moves)}.")
