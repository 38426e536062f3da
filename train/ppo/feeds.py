"""Where the learner's decisions come from. A slot is one learner at one table, and need not act in every step."""

from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.vec_env import VecEnv

from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.adapters.common import Renderer
from hagglegym.envs.adapters.sb3 import SB3Batch
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Status
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.joint import JointTables
from hagglegym.envs.engine.tables import Tables


class Asked(NamedTuple):
    """A row for each slot that has to act."""

    slots: Array
    observations: Array
    masks: Array
    hidden: Array  # what only the critic sees, which may be nothing


class Paid(NamedTuple):
    """What a step led to, for every slot. A reward belongs to that slot's latest decision."""

    rewards: Array
    dones: Array
    returns: Array  # of the episodes that ended, in the order of their slots
    cut_off: Asked | None  # the last view of the episodes that a limit ended
    infos: list[dict[str, Any]] | None = None


class Feed(Protocol):
    slots: int

    def ask(self) -> Asked: ...

    def step(self, slots: Array, actions: Array) -> Paid: ...


class TableFeed:
    """Some of our own tables, without the dicts of a `VecEnv`. Feeds of different tables can step at the same time."""

    def __init__(self, tables: Tables, rows: Array, critic: bool) -> None:
        self._tables, self._rows, self._critic = tables, rows, critic
        self._row_of = np.repeat(rows, tables.learners)
        self.slots, self._playing = len(self._row_of), rows

    def play_only(self, share: float) -> None:
        """Of all the tables, the first ones play. While they are few, one feed has them all, which is quicker."""
        self._playing = self._rows[self._rows < share * self._tables.count]

    def ask(self) -> Asked:
        seated = slice(len(self._playing) * self._tables.learners)
        return self._look(np.flatnonzero(self._tables.seats["choices"][self._row_of[seated], self._seats()] > 1))

    def step(self, slots: Array, actions: Array) -> Paid:
        tables, seats = self._tables, self._seats()
        rewards, dones, seated = np.zeros(self.slots), np.zeros(self.slots, bool), slice(len(seats))
        moves = tables.records["actions"][self._row_of[seated], seats]  # forced moves are filled in
        moves[slots] = actions
        rewards[seated], _, status, _ = tables.step(moves, self._playing)
        by_slot = np.repeat(status, tables.learners)
        dones[seated], cut = by_slot != Status.PLAYING.value, np.flatnonzero(by_slot == Status.CUT_OFF.value)
        returns = tables.seats["total"][self._row_of[dones], seats[dones[seated]]]
        paid = Paid(rewards, dones, returns, self._look(cut) if len(cut) else None)
        if len(returns):
            tables.deal(self._playing[status != Status.PLAYING.value])
        return paid

    def _seats(self) -> Array:
        return self._tables.caller_seats[self._playing].ravel()

    def _look(self, slots: Array) -> Asked:
        rows, seats = self._row_of[slots], self._seats()[slots]
        observations, masks = self._tables.observe_seats(rows, seats)
        hidden = self._tables.hidden_from(rows, seats) if self._critic else observations[:, :0]
        return Asked(slots, observations, masks, hidden)


class VecEnvFeed:
    """Any other `VecEnv`, such as one of ours inside wrappers. Masks are used if it has them."""

    def __init__(self, env: VecEnv, observations: Any) -> None:
        self._env, self.observations, self.slots = env, observations, env.num_envs
        self._has_masks, self._returns = is_masking_supported(env), np.zeros(env.num_envs)

    def ask(self) -> Asked:
        asked = self._look(np.arange(self.slots), self.observations)
        return asked._replace(masks=get_action_masks(self._env).astype(bool)) if self._has_masks else asked

    def step(self, slots: Array, actions: Array) -> Paid:
        self.observations, rewards, dones, infos = self._env.step(actions)
        self._returns += rewards
        ended = np.flatnonzero(dones)
        returns = np.array([infos[slot].get("episode", {}).get("r", self._returns[slot]) for slot in ended])
        self._returns[ended] = 0
        cut = [slot for slot in ended if infos[slot].get("TimeLimit.truncated")]
        last = self._look(np.array(cut), [infos[slot]["terminal_observation"] for slot in cut]) if cut else None
        return Paid(rewards, dones, returns, last, infos)

    def _look(self, slots: Array, observations: Any) -> Asked:
        observations = np.array(observations, np.float32)
        masks = np.ones((len(slots), int(cast(Any, self._env.action_space).n)), bool)
        return Asked(slots, observations, masks, observations[:, :0])


class BatchAsVecEnv(SB3Batch):
    """Stable-Baselines3 keeps its environment as a `VecEnv`. This one is stepped only through its tables."""

    def __init__(self, batch: Batch) -> None:
        if isinstance(batch.tables, JointTables):
            raise UsageError("To learn in every seat, make the batch with skip_forced=True.")
        self.batch, self.game, self.tables, self.render_mode = batch, batch.game, batch.tables, None
        self.num_envs, self.set_opponents, self._render = (
            batch.num_envs,
            batch.set_opponents,
            Renderer(batch.tables, None),
        )
        VecEnv.__init__(self, batch.num_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> Array:
        observations, _ = self.batch.reset(self._seeds[0])
        self._reset_seeds()
        return observations[:, 0]

    def step_wait(self) -> Any:
        raise UsageError("Several learners at a table can't be stepped as a VecEnv. Step the batch itself.")
