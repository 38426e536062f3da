"""How well the language models of an evaluation answered."""

from collections.abc import Sequence
from dataclasses import dataclass

from hagglegym.evaluate.output.tables import Cell, Table

SPOILING_SHARE = 0.05


@dataclass(frozen=True)
class ModelUse:
    """In the deals that count."""

    model: str
    policy: str  # the focal policy of those games, which is the model itself unless it was an opponent
    decisions: int
    replies: int
    default_moves: int
    default_share: float  # of the decisions


def use_tables(uses: Sequence[ModelUse]) -> list[Table]:
    headers = ["model", "in the games of", "decisions", "replies", "default moves", "share"]
    rows: list[list[Cell]] = [
        [use.model, use.policy, use.decisions, use.replies, use.default_moves, f"{use.default_share:.1%}"]
        for use in uses
    ]
    note = "default moves: decisions that were made for the model, as no reply had a move. They count as illegal too."
    return [Table("models", "Language models", headers, rows, [note])] if uses else []


def spoiled(uses: Sequence[ModelUse]) -> list[str]:
    """A sentence for each figure that default moves may have spoiled."""
    return [
        f"{use.model} gave no usable answer in {use.default_share:.1%} of its decisions "
        f"({use.default_moves:,} of {use.decisions:,}), so the figure for {use.policy} "
        f"{'only ' if use.default_share == 1 else 'partly '}reflects the default move. "
        "Look at the replies in a transcript."
        for use in uses
        if use.default_share >= SPOILING_SHARE
    ]
