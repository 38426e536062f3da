"""The trading game's settings."""

import pydantic

from hagglegym.envs.games.trading.board import read_board
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS
from hagglegym.envs.kit import Settings, fixed, setting


class TradingSettings(Settings):
    players: int = setting(MAX_PLAYERS, "seats at the table", 2, MAX_PLAYERS)
    points: int = fixed(10, "points that win", 3, 15)
    offers: int = setting(3, "offers that a seat may make in a turn; 0 turns off player trades and requests", 0, 100)
    turns: int = setting(1000, "turns of all seats together, after which the game is cut off", 1, 1_000_000)
    board: str = setting(
        "", "19 hexes such as `ore8` or `desert`, then 9 ports such as `ore` or `any`; random if empty"
    )
    point_reward: float = setting(0.0, "shaping: a seat's reward for each point that it gains", 0, 10)
    pip_reward: float = setting(0.0, "shaping: its reward for each card in 36 rolls that a new building adds", 0, 10)

    @pydantic.field_validator("board")
    @classmethod
    def _is_a_board(cls, text: str) -> str:
        if text:
            read_board(text)
        return text
