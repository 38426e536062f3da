"""The move in a reply. Where there is doubt there is no move, since a misread one would go unnoticed."""

from collections.abc import Collection
from typing import NamedTuple, Self

from hagglegym.envs.core.replies.marks import last_marked_answer
from hagglegym.envs.core.replies.names import move_named, plain_text
from hagglegym.envs.core.replies.reasoning import without_reasoning


class CutOff(str):
    """A reply that the token limit cut off. It has no move, since `offer 1` may be the start of `offer 15`."""

    def __new__(cls, text: str | None) -> Self:
        return super().__new__(cls, text or "")


class Answer(NamedTuple):
    move: str | None
    problem: str | None = None  # why there is none, as the model is told


def read_move(reply: str, legal: Collection[str]) -> Answer:
    """Outside its reasoning, a reply counts by its last marked answer. With none, it must be nothing but a move."""
    if isinstance(reply, CutOff):
        return Answer(None, "It was cut off by the token limit.")
    text = without_reasoning(reply)
    if text is None:
        return Answer(None, "It was cut off in its reasoning, perhaps by the token limit.")

    # A name as the game spells it needs no reading, even one that looks like markup.
    ending = f"\n{text.strip()}".rpartition("\nMOVE:")[2].strip()
    if ending in legal:
        return Answer(ending)

    text = plain_text(text)
    marked = last_marked_answer(text)
    move = move_named(text if marked is None else marked, legal)
    if move is not None:
        return Answer(move)
    if marked is None:
        return Answer(None, "It marks no final answer, and is not just a legal move.")
    return Answer(None, "Its final answer is not just one legal move.")
