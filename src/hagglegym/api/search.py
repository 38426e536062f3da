"""What a user's own search needs."""

from typing import TYPE_CHECKING, Any

from hagglegym import catalogue

if TYPE_CHECKING:
    from hagglegym.envs.engine.position import Position


def position(game: str, seed: int = 0, **settings: Any) -> "Position":
    """The start of a game, to copy and to play on by hand. It is the deal that `reset(seed=seed)` gives."""
    from hagglegym.envs.engine.position import Position

    return Position(catalogue.make_game(game, settings), seed)
