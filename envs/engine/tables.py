"""A batch of games in play. Every adapter, and evaluation, is a thin layer over `Tables`."""

import math
import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hagglegym.envs.core.errors import UsageError, unknown, whole_number
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import BatchPolicy, Policy, Script, View
from hagglegym.envs.core.records import Array, unpack
from hagglegym.envs.engine.binding import Engine
from hagglegym.envs.engine.layouts import ALL_FINE, BATCH_SETTINGS, DRAWN, GIVEN
from hagglegym.envs.engine.observers import ActionLog, Observer, Observers
from hagglegym.envs.engine.seating import opponent_pool

MAX_TABLES = 2**20
MAX_BYTES = 8 * 2**30
MAX_SEED = 2**63 - 1
MAX_STEPS = 2**62
ILLEGAL_MODES = ("replace", "raise")


class Outcome(NamedTuple):
    """What the caller's last actions led to."""

    reward: Array  # for each of the caller's seats
    illegal: Array  # for each of the caller's seats
    status: Array  # for each table
    elapsed: Array  # joint steps at each table


class Tables:
    """`count` tables at which `focal` meets opponents from `against`.

    A focal policy of `None` is the caller, who plays through `step`. With no opponents the focal policy takes every
    seat. Arrays for the caller have a row for each of its seats, table by table.
    """

    def __init__(
        self,
        game: Game[Any],
        count: int,
        focal: Policy | None = None,
        against: Sequence[Policy] = (),
        *,
        skip_forced: bool = False,
        max_cycles: int | None = None,
        illegal: str = "replace",
        teacher: Policy | None = None,
    ) -> None:
        if illegal not in ILLEGAL_MODES:
            raise unknown("choice of illegal", illegal, ILLEGAL_MODES)
        max_steps = MAX_STEPS if max_cycles is None else whole_number("max_cycles", max_cycles, 1, MAX_STEPS)
        self.count = whole_number("num_envs", count, 1, MAX_TABLES)
        self.game, self.max_steps = game, max_steps
        self.lineup = (focal, *against, *filter(None, [teacher]))
        self.strict = illegal == "raise"
        self.started = False
        self._engine = Engine(game, self.lineup)
        self._batch_settings = np.zeros(1, BATCH_SETTINGS)
        self._batch_settings[0] = game.players, max_steps, skip_forced, self.strict, False, ALL_FINE, (0,)

        memory_bytes = max((p.memory.itemsize for p in self.lineup if isinstance(p, Script)), default=0)
        most = MAX_BYTES // (self._engine.table.itemsize + game.players * memory_bytes)
        whole_number("With these settings, num_envs", count, 1, most)
        self.records = np.zeros(count, self._engine.table)
        self._script_memory = np.zeros((count, game.players, math.ceil(memory_bytes / 8)), np.uint64)
        self._batch_memory: defaultdict[int, defaultdict[int, dict[str, Any]]] = defaultdict(_new_table_memory)
        self._batch_entries = {p: self.lineup.index(p) for p in self.lineup if isinstance(p, BatchPolicy)}
        self._first_entries = np.array([self.lineup.index(policy) for policy in self.lineup])

        self._pool = opponent_pool(len(against), game.players - 1)
        self._observers, self._log = Observers(), ActionLog(count, game.players, length=0)
        self._all_seats = not against
        self._every_row = np.arange(count)
        seats_each = game.players if self._all_seats else 1
        self._rows = np.repeat(self._every_row, seats_each)
        self._numbers = np.tile(np.arange(seats_each), count)

    @property
    def states(self) -> Array:
        return self.records["state"]

    @property
    def seats(self) -> Array:
        """The seat records, as `[table, seat]`."""
        return self.records["seats"][:, : self.game.players]

    def dealt(self, row: int) -> tuple[int, int]:
        """The seed and the deal of this table's game."""
        return int(self.records["seed"][row]), int(self.records["next_deal"][row]) - 1

    def names(self, row: int) -> list[str]:
        """Of the policies at this table. The caller's seats go by their agents' names."""
        seated = (self.lineup[entry] for entry in self.seats["entry"][row])
        return [policy.name if policy else agent for policy, agent in zip(seated, self.game.agents, strict=True)]

    def legal(self, row: int, number: int) -> list[int]:
        """There are none for a seat that need not act."""
        seat = self.seats[row, number]
        return seat["mask"].nonzero()[0].tolist() if seat["choices"] else []

    def add_observer(self, observer: Observer) -> None:
        self._observers.append(observer)
        self._batch_settings["observed"] = True

    def keep_log(self) -> None:
        """Call this before the first deal."""
        self._log = ActionLog(self.count, self.game.players)

    def logged(self, row: int) -> Array:
        """The actions of this table's game so far, as `[step, seat]`."""
        return self._log.actions[row, : self.records["steps"][row]]

    def start(self, seeds: ArrayLike, deals: ArrayLike = 0, seats: ArrayLike | None = None) -> None:
        """Begin these deals, with the focal policy in these seats, or wherever each deal puts it."""
        self._choose_focal_seats(seats)
        self._begin(seeds, deals)

    def start_seated(self, seeds: ArrayLike, deals: ArrayLike, seating: ArrayLike) -> None:
        """Begin these deals with `seating[table, seat]` naming who sits where, by index into the lineup."""
        self.records["focal_seat_wanted"] = GIVEN
        self.seats["entry"] = np.arange(len(self.lineup))[np.asarray(seating)]
        self._begin(seeds, deals)

    def _choose_focal_seats(self, seats: ArrayLike | None) -> None:
        self.records["focal_seat_wanted"] = 0 if self._all_seats else DRAWN if seats is None else seats

    def _begin(self, seeds: ArrayLike, deals: ArrayLike) -> None:
        self.records["seed"], self.records["next_deal"] = seeds, deals
        self.started = True
        self.deal(self._every_row)

    def reset(self, seed: int | list[int] | None, seat: int | None = None, rows: Array | None = None) -> None:
        """Reset as Gymnasium does: table `i` starts over from `seed + i` or `seed[i]`, or moves on to its next deal.

        Once all have started, `rows` may pick some.
        """
        rows = self._every_row if rows is None else rows
        if seed is not None or not self.started:
            self.records["seed"][rows], self.records["next_deal"][rows] = self._seeds_from(seed)[rows], 0
            self._choose_focal_seats(seat)
        self.started = True
        self.deal(rows)

    def _seeds_from(self, seed: int | list[int] | None) -> Array:
        if isinstance(seed, list) and len(seed) == self.count:
            return np.array([whole_number("seed", each, 0, MAX_SEED) for each in seed], np.uint64)
        first = secrets.randbits(62) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
        return np.uint64(first) + self._every_row.astype(np.uint64)

    def deal(self, rows: Array) -> None:
        """Move these tables on to their next deals."""
        engine, config = self._engine, self.game.config
        engine.deal(self.records, self._script_memory, config, self._batch_settings, engine.entries, self._pool, rows)
        if not self._all_seats:
            self._numbers[rows] = self.records["focal_seat"][rows]
        if self._batch_memory:
            for row in rows.tolist():
                self._batch_memory.pop(row, None)
        if self._observers:
            for row in rows.tolist():
                self._observers.report_deal(row, self.records[row])
        self._advance(rows)

    def step(self, actions: Array) -> Outcome:
        """Play the caller's actions, and go on until it is needed again. Finished tables ignore theirs."""
        self.require_started()
        self._answer(self._rows, self._numbers, actions, self.strict)
        self._advance(self._every_row)
        seats, count = len(self._rows), self.count
        outcome = Outcome(np.empty(seats), np.empty(seats, bool), np.empty(count, np.int8), np.empty(count, int))
        self._engine.collect(self.records, self._rows, self._numbers, *outcome)
        return outcome

    def observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        """Fresh observations and masks of the caller's seats, at all tables or at these."""
        self.require_started()
        if rows is None:
            return self.observe_seats(self._rows, self._numbers)
        numbers = self._numbers.reshape(self.count, -1)
        return self.observe_seats(np.repeat(rows, numbers.shape[1]), numbers.take(rows, axis=0).ravel())

    def observe_seats(self, rows: Array, numbers: Array) -> tuple[Array, Array]:
        features = self.game.features
        observations = np.empty((len(rows), features.size), np.float32)
        masks = np.empty((len(rows), len(self.game.actions)), bool)
        records = np.ndarray(len(rows), features.dtype, observations)
        self._engine.observe(self.records, self.game.config, rows, numbers, records, masks)
        return observations, masks

    def resample(self, seat: int, seed: int) -> None:
        """Redraw at each table whatever this seat can't know, future luck included."""
        self.require_started()
        seat, seed = whole_number("seat", seat, 0, self.game.players - 1), whole_number("seed", seed, 0, MAX_SEED)
        self._engine.resample(self.records, self.game.config, seat, np.uint64(seed))
        self.restate()

    def restate(self) -> None:
        """Take note that `states` were changed from outside. Answers that were handed in are asked for again."""
        self.records["waiting"] = self.records["moves_requested"] = self.seats["waiting"] = 0
        self._advance(self._every_row)

    def advice(self) -> Array:
        """What the teacher would do in the caller's seats. Ask once a step, as it keeps its memory there."""
        teacher, engine = self.lineup[-1], self._engine
        if isinstance(teacher, BatchPolicy):
            return as_actions(teacher.act(self.view(self._rows, self._numbers)), self._rows.shape)
        actions = np.empty(len(self._rows), np.int64)
        memory, config = self._script_memory, self.game.config
        engine.advise(self.records, memory, config, engine.scripts, self._rows, self._numbers, actions)
        return actions

    def notes(self, row: int, number: int) -> dict[str, Any]:
        """What the policy in this seat remembers."""
        policy = self.lineup[self.seats["entry"][row, number]]
        if isinstance(policy, Script):
            return dict(unpack(np.frombuffer(self._script_memory[row, number], policy.memory, count=1)[0]))
        return dict(self._batch_memory[row][number])

    def require_started(self) -> None:
        if not self.started:
            raise UsageError("Call reset() before using the environment.")

    def _advance(self, rows: Array) -> None:
        while True:
            while self._play_on(rows):
                self._log.make_room(self.records["steps"].max())
                for row in rows[~self.records["moves_requested"][rows]].tolist():
                    self._observers.report_step(row, self.records[row], self.game.players)
            if not self._batch_entries or not self._ask_batch_policies():
                return

    def _play_on(self, rows: Array) -> bool:
        """Returns whether any table paused after a step."""
        engine, batch = self._engine, self._batch_settings
        memory, log = self._script_memory, self._log.actions
        try:
            return engine.advance(self.records, memory, self.game.config, batch, engine.scripts, log, rows)
        except Exception as error:
            if batch["last_asked"][0] == ALL_FINE:
                raise
            culprit = self.lineup[batch["last_asked"][0]]
            batch["last_asked"] = ALL_FINE
            raise UsageError(f"Policy {culprit.name!r} failed: {error}") from error

    def _ask_batch_policies(self) -> bool:
        """Let each Python policy answer wherever it is awaited, and say whether any was."""
        awaited = np.where(self.seats["waiting"], self._first_entries[self.seats["entry"]], -1)
        asked = False
        for policy, entry in self._batch_entries.items():
            rows, numbers = np.divmod(np.flatnonzero(awaited == entry), self.game.players)
            if len(rows):
                self._ask(policy, rows, numbers)
                asked = True
        return asked

    def _ask(self, policy: BatchPolicy, rows: Array, numbers: Array) -> None:
        try:
            self._answer(rows, numbers, as_actions(policy.act(self.view(rows, numbers)), rows.shape), strict=False)
        except Exception as error:
            cause = error if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
            raise UsageError(f"Policy {policy.name!r} failed: {cause}") from error

    def view(self, rows: Array, numbers: Array) -> View:
        """What a Python policy in these seats is given. It uses up one draw of each seat's luck."""
        luck = np.empty(len(rows))
        self._engine.draw_luck(self.records, rows, numbers, luck)
        memory = [self._batch_memory[r][n] for r, n in zip(rows.tolist(), numbers.tolist(), strict=True)]
        game = self.game

        def describe() -> list[str]:
            return [game.describe(self.states[r], n) for r, n in zip(rows.tolist(), numbers.tolist(), strict=True)]

        return View(*self.observe_seats(rows, numbers), luck, memory, game.features, numbers, game.actions, describe)

    def _answer(self, rows: Array, numbers: Array, actions: Array, strict: bool) -> None:
        refused = self._engine.answer(self.records, self.game.config, rows, numbers, actions, strict)
        if refused != ALL_FINE:
            raise self._refusal(actions[refused], rows[refused], numbers[refused])

    def _refusal(self, action: int, row: int, number: int) -> UsageError:
        where = f" in environment {row}" if self.count > 1 else ""
        return refusal(self.game, int(action), f"player_{number}{where}")


def _new_table_memory() -> defaultdict[int, dict[str, Any]]:
    return defaultdict(dict)


def refusal(game: Game[Any], action: int, who: str) -> UsageError:
    if 0 <= action < len(game.actions):
        return UsageError(f"Action {action} ({game.actions[action]}) is masked for {who}.")
    return UsageError(f"Action {action} of {who} is outside the space, 0 to {len(game.actions) - 1}.")


def as_actions(actions: Any, shape: tuple[int, ...]) -> Array:
    """Actions from outside as the flat array that the kernels trust."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise UsageError(f"Expected actions of shape {shape}, not {actions!r}.") from None
    if array.dtype.kind not in "iub":
        raise UsageError(f"Actions must be whole numbers within the space, not {actions!r}.")
    if array.shape != shape:
        raise UsageError(f"Expected actions of shape {shape}, not {array.shape}.")
    return array.astype(np.int64, order="C", copy=not array.flags.carray).ravel()
