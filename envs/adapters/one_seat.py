"""What the three one-seat adapters have in common."""

from collections.abc import Sequence
from typing import Any

from hagglegym.envs.adapters import common
from hagglegym.envs.core.errors import UsageError, true_or_false, whole_number
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.tables import Tables


class OneSeat:
    """The caller plays one seat, drawn anew each episode unless `seat` fixes it. Opponents fill the rest."""

    def __init__(
        self,
        game: Game[Any],
        against: Sequence[Policy],
        num_envs: int = 1,
        *,
        seat: int | None = None,
        skip_forced: bool = True,
        max_cycles: int | None = None,
        illegal: str = "replace",
        render_mode: str | None = None,
        teacher: Policy | None = None,
    ) -> None:
        if not against:
            raise UsageError("A one-seat environment needs at least one opponent.")
        self.game, skip_forced = game, true_or_false("skip_forced", skip_forced)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, game.players - 1)
        self.tables = Tables(
            game,
            num_envs,
            None,
            against,
            skip_forced=skip_forced,
            max_cycles=max_cycles,
            illegal=illegal,
            teacher=teacher,
        )
        self.render_mode, self._render = render_mode, common.Renderer(self.tables, render_mode)

    def close(self) -> None:
        self._render.close()

    def seats(self) -> Array:
        return self.tables.records["focal_seat"].astype(int)
