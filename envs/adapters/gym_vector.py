"""One seat at many tables, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hagglegym.envs.adapters import common
from hagglegym.envs.adapters.interface import Interface
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game, Status
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.actions import as_actions
from hagglegym.envs.engine.lineup import Varied


class GymVectorEnv(Interface, VectorEnv):
    """Plays exactly as `SyncVectorEnv` over `GymEnv` would: a finished table restarts in the next step."""

    metadata = {  # noqa: RUF012
        "render_modes": common.RENDER_MODES,
        "render_fps": common.RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(self, game: Game[Any], against: Sequence[Policy | Varied], **options: Any) -> None:
        Interface.__init__(self, game, against, **options)
        self.num_envs = self.tables.count
        self.single_observation_space = common.observation_box(game)
        self.single_action_space = common.action_space(game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._finished = np.zeros(0, int)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        """`seed` may be a list with one for each table, and `options["reset_mask"]` picks the tables to reset."""
        self._refuse_options(options)
        rows = self._rows_to_reset(options.get("reset_mask") if isinstance(options, Mapping) else None)
        self.tables.reset(seed, self._fixed_seats, rows)
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        self._finished = np.setdiff1d(self._finished, rows)
        return self._observe(np.zeros(self.num_envs, bool), np.zeros(self.num_envs, int), rows)

    def _rows_to_reset(self, mask: Any) -> Array:
        if mask is None:
            return np.arange(self.num_envs)
        self.tables.require_started()
        if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != bool:
            raise UsageError(f"reset_mask must be {self.num_envs} booleans, not {mask!r}.")
        return np.flatnonzero(mask)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        reward, illegal, status, elapsed = self.tables.step(as_actions(actions, (self.num_envs,)))
        if len(self._finished):
            self.tables.deal(self._finished)
            status[self._finished] = Status.PLAYING
        self._finished = np.flatnonzero(status)
        observations, info = self._observe(illegal, elapsed)
        if len(self._finished):
            info |= self._statistics()
        return observations, reward, status == Status.FINISHED.value, status == Status.CUT_OFF.value, info

    def action_masks(self) -> Array:
        return self.tables.observe()[1]

    def render(self) -> Any:
        return tuple(self._render(row, self.render_mode) for row in range(self.num_envs))

    def close(self, **options: Any) -> None:
        Interface.close(self)
        VectorEnv.close(self, **options)

    def _observe(self, illegal: Array, elapsed: Array, asking: Array | None = None) -> tuple[Array, dict[str, Any]]:
        observations, masks = self.tables.observe()
        info = {
            "action_mask": masks.view(np.int8),
            "illegal_action": illegal,
            "elapsed": elapsed,
            "seat": self.tables.caller_seats[:, 0].copy(),
            **self._infos.about(),
            **self._infos.advice(asking),
        }
        return observations, _for_every_table(info, self.num_envs)

    def _statistics(self) -> dict[str, Any]:
        """In Gymnasium's form: beside each key, one with an underscore says which tables have it."""
        ended, figures = self._finished, dict[str, Array]()
        for name, known in self._infos.statistics(ended).items():
            spread = np.full(self.num_envs, np.nan)
            spread[ended] = known
            if (has := ~np.isnan(spread)).any():
                figures |= {name: np.where(has, spread, 0.0), f"_{name}": has}
        return {"statistics": figures, "_statistics": self.tables.records["status"] != Status.PLAYING.value}

    @property
    def _shape(self) -> tuple[int, ...]:
        return (self.num_envs,)


def _for_every_table(info: dict[str, Any], count: int) -> dict[str, Any]:
    inner = {key: _for_every_table(value, count) if isinstance(value, dict) else value for key, value in info.items()}
    return inner | {f"_{key}": np.ones(count, bool) for key in info}
