"""A batch of games in play. Every adapter, and evaluation, is a thin layer over `Tables`."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hagglegym.envs.engine import Engine
from hagglegym.envs.errors import UsageError, unknown, whole_number
from hagglegym.envs.game import Game
from hagglegym.envs.policy import BatchPolicy, Policy, Script, View
from hagglegym.envs.records import Array, unpack
from hagglegym.envs.table_records import ALL_FINE, DRAWN, GIVEN, HOUSE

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
    """`count` tables at which `entrant` meets opponents from `against`.

    An entrant of `None` is the caller, who plays through `step`. With no opponents the entrant takes every
    seat. Arrays for the caller have a row for each of its seats, table by table.
    """

    def __init__(
        self,
        game: Game[Any],
        count: int,
        entrant: Policy | None = None,
        against: Sequence[Policy] = (),
        *,
        skip_forced: bool = False,
        max_cycles: int | None = None,
        illegal: str = "replace",
        coach: Policy | None = None,
    ) -> None:
        if illegal not in ILLEGAL_MODES:
            raise unknown("choice of illegal", illegal, ILLEGAL_MODES)
        max_steps = MAX_STEPS if max_cycles is None else whole_number("max_cycles", max_cycles, 1, MAX_STEPS)
        self.count = whole_number("num_envs", count, 1, MAX_TABLES)
        self.game = game
        self.lineup = (entrant, *against, *filter(None, [coach]))
        self.strict = illegal == "raise"
        self.started = False
        self._engine = Engine(game, self.lineup)
        self._house = np.array([(game.players, max_steps, skip_forced, self.strict, ALL_FINE, (0,))], HOUSE)

        memory_bytes = max((p.memory.itemsize for p in self.lineup if isinstance(p, Script)), default=0)
        most = MAX_BYTES // (self._engine.table.itemsize + game.players * memory_bytes)
        whole_number("With these settings, num_envs", count, 1, most)
        self.records = np.zeros(count, self._engine.table)
        self._script_memory = np.zeros((count, game.players, -(-memory_bytes // 8)), np.uint64)
        self._batch_memory: defaultdict[int, defaultdict[int, dict[str, Any]]] = defaultdict(_new_table_memory)
        self._batch_entries = {p: self.lineup.index(p) for p in self.lineup if isinstance(p, BatchPolicy)}
        self._first_entries = np.array([self.lineup.index(policy) for policy in self.lineup])

        # A short list of opponents is repeated to fill the table; from a long one each deal draws its own.
        opponents = np.arange(1, 1 + len(against)) if against else np.zeros(1, np.int64)
        self._pool = np.resize(opponents, max(len(against), game.players - 1))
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

    def start(self, seeds: ArrayLike, deals: ArrayLike = 0, seats: ArrayLike | None = None) -> None:
        """Begin these deals, with the entrant in these seats, or wherever each deal puts it."""
        self._wish_for(seats)
        self._begin(seeds, deals)

    def start_seated(self, seeds: ArrayLike, deals: ArrayLike, seating: ArrayLike) -> None:
        """Begin these deals with `seating[table, seat]` naming who sits where, by index into the lineup."""
        self.records["seat_wish"] = GIVEN
        self.seats["entry"] = np.arange(len(self.lineup))[np.asarray(seating)]
        self._begin(seeds, deals)

    def _wish_for(self, seats: ArrayLike | None) -> None:
        self.records["seat_wish"] = 0 if self._all_seats else DRAWN if seats is None else seats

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
            self._wish_for(seat)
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
        engine.deal(self.records, self._script_memory, config, self._house, engine.entries, self._pool, rows)
        if not self._all_seats:
            self._numbers[rows] = self.records["entrant_seat"][rows]
        if self._batch_memory:
            for row in rows.tolist():
                self._batch_memory.pop(row, None)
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
        views = np.ndarray(len(rows), features.dtype, observations)
        self._engine.observe(self.records, self.game.config, rows, numbers, views, masks)
        return observations, masks

    def resample(self, seat: int, seed: int) -> None:
        """Redraw at each table whatever this seat can't know, future luck included."""
        self.require_started()
        seat, seed = whole_number("seat", seat, 0, self.game.players - 1), whole_number("seed", seed, 0, MAX_SEED)
        self._engine.resample(self.records, self.game.config, seat, np.uint64(seed))
        self.restate()

    def restate(self) -> None:
        """Take note that `states` were changed from outside. Answers that were handed in are asked for again."""
        self.records["waiting"] = self.records["posed"] = self.seats["waiting"] = 0
        self._advance(self._every_row)

    def advice(self) -> Array:
        """What the coach would do in the caller's seats. Ask once a step, as it keeps its memory there."""
        coach, engine = self.lineup[-1], self._engine
        if isinstance(coach, BatchPolicy):
            return as_actions(coach.act(self.view(self._rows, self._numbers)), self._rows.shape)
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
        engine, house = self._engine, self._house
        while True:
            try:
                engine.advance(self.records, self._script_memory, self.game.config, house, engine.scripts, rows)
            except Exception as error:
                if house["last_asked"][0] == ALL_FINE:
                    raise
                culprit = self.lineup[house["last_asked"][0]]
                house["last_asked"] = ALL_FINE
                raise UsageError(f"Policy {culprit.name!r} failed: {error}") from error
            if not self._batch_entries or not self._ask_batch_policies():
                return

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
        return refusal(self.game, int(action), f"player_{number}" + f" in environment {row}" * (self.count > 1))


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
