"""The loops that run any game over a batch of tables. `Tables` loads one copy of this module a game."""

from typing import Any, cast

import numpy as np

from hagglegym.envs.compiled import WINDOW, borrow, call_script, clear, count_bits, flags_as_bits, inlined_rule, rule
from hagglegym.envs.core.chance import derive, open_stream, uniform
from hagglegym.envs.core.game import Rules, Status
from hagglegym.envs.core.records import Array, Record
from hagglegym.envs.engine.layouts import ALL_FINE, Luck, Role, Seating
from hagglegym.envs.engine.seating import draw_seating

# Bound in each copy.
rules = cast(Rules, None)
EVERY_SEAT_TAKEN = False


@inlined_rule
def _players(table: Record, batch: Record) -> int:
    """A constant where it can be, so that loops over the seats unroll."""
    return len(table["seats"]) if EVERY_SEAT_TAKEN else batch["players"]


def deal(
    tables: Array, memory: Array, config: Array, batch: Array, lineup: Array, pools: Array, chances: Array, rows: Array
) -> None:
    """Start each of these tables on its next deal."""
    tables = borrow(tables)
    memory = borrow(memory)
    config = borrow(config)
    batch = borrow(batch)
    pools = borrow(pools)
    chances = borrow(chances)
    order = np.empty(pools.shape[1], np.int64)
    for row in rows:
        table = tables[row]
        key = _new_game(table, config)
        if table["seating"] != Seating.ALL_GIVEN:
            draw_seating(table, batch[0], key, pools[table["variant"]], chances[table["variant"]], borrow(order))
        for number in range(batch[0]["players"]):
            seat = table["seats"][number]
            _sit_down(seat, number, lineup[seat["entry"]]["role"], key)
            for word in range(memory.shape[2]):
                memory[row, number, word] = 0


@inlined_rule
def _new_game(table: Record, config: Array) -> np.uint64:
    """Returns the deal's key."""
    key = derive(derive(table["seed"], 0), table["next_deal"])
    table["next_deal"] += np.uint64(1)
    table["games_dealt"] += 1
    table["status"] = Status.PLAYING
    table["steps"] = table["waiting"] = 0
    table["moves_requested"] = False
    if len(config) > 1:
        table["variant"] = derive(key, Luck.VARIANT.value) % np.uint64(len(config))
    rules.reset(table["state"], config[table["variant"]], derive(key, Luck.GAME.value))
    return key


@rule
def _sit_down(seat: Record, number: int, role: int, key: np.uint64) -> None:
    seat["number"] = number
    seat["role"] = role
    seat["reward"] = seat["total"] = seat["last_reward"] = 0.0
    seat["illegal_moves"] = seat["last_elapsed"] = seat["steps_collected"] = 0
    seat["waiting"] = seat["has_acted"] = seat["illegal"] = False
    open_stream(seat["luck"], key, Luck.POLICIES.value + number)


def advance(tables: Array, memory: Array, config: Array, batch: Array, lineup: Any, log: Array, rows: Array) -> bool:
    """Play each of these tables until it is over, or needs an answer from Python.

    A table also pauses after a step that is observed, or that fills the log. Returns whether any did.
    """
    tables = borrow(tables)
    memory = borrow(memory)
    config = borrow(config)
    batch = borrow(batch)
    lineup = borrow(lineup)
    log = borrow(log)
    log_length = log.shape[1]
    paused = False
    for row in rows:
        table = tables[row]
        settings = config[table["variant"]]
        while True:
            if not table["moves_requested"]:
                _request_moves(table, settings, batch[0])
            if table["waiting"] > 0 or table["status"] != Status.PLAYING:
                break
            _ask_scripts(table, memory[row], settings, batch[0], lineup)
            if table["steps"] < log_length:
                for number in range(log.shape[2]):
                    log[row, table["steps"], number] = table["actions"][number]
            _play_step(table, settings, batch[0])
            if batch[0]["observed"] or table["steps"] == log_length:
                paused = True
                break
    return paused


@inlined_rule
def _request_moves(table: Record, config: Record, batch: Record) -> None:
    """Work out who must act, what they may do, and whose answer has to come from Python."""
    table["moves_requested"] = True
    for number in range(_players(table, batch)):
        seat = table["seats"][number]
        _request_move(table, config, number, seat["role"] == Role.CALLER)
        if table["status"] == Status.PLAYING and seat["role"] != Role.SCRIPT:
            asked_always = seat["role"] == Role.CALLER and not batch["skip_forced"]
            if seat["choices"] > 1 or asked_always:
                seat["waiting"] = True
                table["waiting"] += 1


@inlined_rule
def _request_move(table: Record, config: Record, number: int, has_caller: bool) -> None:
    """A seat without a choice gets its one move filled in, if it acts or if the caller plays it."""
    state = table["state"]
    seat = table["seats"][number]
    choices = 0
    if table["status"] == Status.PLAYING and rules.must_act(state, config, number):
        choices = _fill_mask(state, config, number, seat["mask"])
    seat["choices"] = choices
    if choices > 0 or has_caller:  # 0 stands in for a choice, so that a default of 0 needs no branch
        table["actions"][number] = 0 if choices > 1 else rules.default_action(state, config, number)


def request_moves(tables: Array, config: Array, batch: Array, rows: Array) -> None:
    """All that `advance` would do where the caller plays every step of every seat, but quicker to compile."""
    tables = borrow(tables)
    config = borrow(config)
    batch = borrow(batch)
    for row in rows:
        _request_moves(tables[row], config[tables[row]["variant"]], batch[0])


@inlined_rule
def _fill_mask(state: Record, config: Record, number: int, mask: Array) -> int:
    for action in range(len(mask)):
        mask[action] = False
    rules.legal(state, config, number, mask)
    choices = 0
    in_windows = len(mask) // WINDOW * WINDOW
    in_words = len(mask) // 8 * 8
    for first in range(0, in_windows, WINDOW):
        choices += count_bits(flags_as_bits(mask, first))
    for word in mask[in_windows:in_words].view(np.int64):
        choices += count_bits(word)
    for action in range(in_words, len(mask)):
        choices += int(mask[action])
    if choices == 0:
        raise RuntimeError("The rules gave an acting seat no legal action.")
    return choices


@inlined_rule
def _ask_scripts(table: Record, memory: Array, config: Record, batch: Record, lineup: Any) -> None:
    for number in range(_players(table, batch)):
        seat = table["seats"][number]
        if seat["role"] == Role.SCRIPT and seat["choices"] > 1:
            table["asking"] = seat["entry"] + 1
            action = call_script(lineup[seat["entry"]], table["state"], config, seat, memory[number])
            if not 0 <= action < len(seat["mask"]):
                raise ValueError("it chose an action outside the space")
            table["asking"] = 0
            _accept(table, config, number, action)


@inlined_rule
def _is_legal(table: Record, number: int, action: int) -> bool:
    seat = table["seats"][number]
    return seat["mask"][np.uint64(action)] != 0 if seat["choices"] > 0 else action == table["actions"][number]


@inlined_rule
def _take(table: Record, config: Record, number: int, action: int) -> bool:
    """Note the action, or the default move in its place. Returns whether it was legal."""
    legal = _is_legal(table, number, action)
    table["actions"][number] = action if legal else rules.default_action(table["state"], config, number)
    return legal


@inlined_rule
def _accept(table: Record, config: Record, number: int, action: int) -> None:
    if not _take(table, config, number, action):
        table["seats"][number]["illegal"] = True
        table["seats"][number]["illegal_moves"] += 1


@inlined_rule
def _play_step(table: Record, config: Record, batch: Record) -> None:
    rewards = table["rewards"]
    for number in range(len(rewards)):
        rewards[number] = 0.0
    _step_rules(table, config, batch, rewards)
    table["moves_requested"] = False
    for number in range(_players(table, batch)):
        table["seats"][number]["reward"] += rewards[number]
        table["seats"][number]["total"] += rewards[number]


@inlined_rule
def _step_rules(table: Record, config: Record, batch: Record, rewards: Array) -> None:
    table["status"] = rules.step(table["state"], config, table["actions"], rewards)
    table["steps"] += 1
    if table["status"] == Status.PLAYING and table["steps"] >= batch["max_steps"]:
        table["status"] = Status.CUT_OFF


def answer(tables: Array, config: Array, rows: Array, numbers: Array, actions: Array, strict: bool) -> int:
    """Hand in these seats' actions: all of them, or none, with the index of the first that is refused."""
    tables = borrow(tables)
    config = borrow(config)
    for index in range(len(rows)):
        table = tables[rows[index]]
        seat = table["seats"][numbers[index]]
        if not 0 <= actions[index] < len(seat["mask"]):
            return index
        if strict and seat["waiting"] and not _is_legal(table, numbers[index], actions[index]):
            return index
    for index in range(len(rows)):
        table = tables[rows[index]]
        seat = table["seats"][numbers[index]]
        if seat["waiting"]:
            seat["waiting"] = False
            seat["has_acted"] = True
            table["waiting"] -= 1
            _accept(table, config[table["variant"]], numbers[index], actions[index])
    return ALL_FINE


def observe(tables: Array, config: Array, rows: Array, numbers: Array, observations: Array, masks: Array) -> None:
    """Write these seats' observations and masks."""
    tables = borrow(tables)
    config = borrow(config)
    observations = borrow(observations)
    masks = borrow(masks)
    for index in range(len(rows)):
        table = tables[rows[index]]
        number = numbers[index]
        _write_observation(table, config[table["variant"]], number, observations[index])
        _write_mask(table, number, masks[index])


@inlined_rule
def _write_observation(table: Record, config: Record, number: int, observation: Record) -> None:
    clear(observation)
    rules.observe(table["state"], config, number, observation)


@inlined_rule
def _write_mask(table: Record, number: int, mask: Array) -> None:
    seat = table["seats"][number]
    if seat["choices"] > 0:
        for action in range(len(seat["mask"])):
            mask[action] = seat["mask"][action] != 0
    else:
        for action in range(len(seat["mask"])):
            mask[action] = False
        mask[table["actions"][number]] = True


def collect(
    tables: Array, rows: Array, numbers: Array, rewards: Array, illegal: Array, status: Array, elapsed: Array
) -> None:
    """Hand over what these seats' last decisions earned, where that is known by now, and how each table stands."""
    tables = borrow(tables)
    for index in range(len(rows)):
        table = tables[rows[index]]
        seat = table["seats"][numbers[index]]
        seat["last_reward"] = 0.0
        seat["last_elapsed"] = 0
        if table["status"] != Status.PLAYING or (seat["waiting"] and seat["has_acted"]):
            _settle(table, seat)
        rewards[index] = seat["last_reward"]
        elapsed[index] = seat["last_elapsed"]
        illegal[index] = seat["illegal"]
        seat["illegal"] = False
        status[index] = table["status"]


@inlined_rule
def _settle(table: Record, seat: Record) -> None:
    seat["last_reward"] = seat["reward"]
    seat["last_elapsed"] = table["steps"] - seat["steps_collected"]
    seat["reward"] = 0.0
    seat["steps_collected"] = table["steps"]


def resample(tables: Array, config: Array, number: int, seed: np.uint64) -> None:
    tables = borrow(tables)
    config = borrow(config)
    for row in range(len(tables)):
        rules.resample(tables[row]["state"], config[tables[row]["variant"]], number, derive(derive(seed, 0), row))


def advise(
    tables: Array,
    config: Array,
    memory: Array,
    lineup: Any,
    teachers: Array,
    scripted: bool,
    rows: Array,
    numbers: Array,
    asked: Array,
    actions: Array,
) -> int:
    """Write the teacher's legal moves for these seats, or return the index of one that is outside the space.

    A scripted teacher is asked here, with the seats' memory as its own. Another's answers are in `actions` already.
    """
    tables = borrow(tables)
    memory = borrow(memory)
    config = borrow(config)
    lineup = borrow(lineup)
    for index in range(len(rows)):
        table = tables[rows[index]]
        number = numbers[index]
        seat = table["seats"][number]
        state = table["state"]
        variant = table["variant"]
        if not asked[index] or seat["choices"] <= 1:
            actions[index] = table["actions"][number]  # forced moves are filled in
            continue
        if scripted:
            notes = memory[rows[index], number]
            actions[index] = call_script(lineup[teachers[variant]], state, config[variant], seat, notes)
        if not 0 <= actions[index] < len(seat["mask"]):
            return index
        if not _is_legal(table, number, actions[index]):
            actions[index] = rules.default_action(state, config[variant], number)
    return ALL_FINE


def brief(tables: Array, rows: Array, numbers: Array, luck: Array, rewards: Array, elapsed: Array) -> None:
    """Write what a Python policy in these seats is told besides its observation."""
    tables = borrow(tables)
    for index in range(len(rows)):
        table = tables[rows[index]]
        seat = table["seats"][numbers[index]]
        if seat["role"] == Role.BATCH and seat["has_acted"] and seat["steps_collected"] < table["steps"]:
            _settle(table, seat)
        luck[index] = uniform(seat["luck"])
        rewards[index] = seat["last_reward"]
        elapsed[index] = seat["last_elapsed"]


def step_jointly(
    tables: Array,
    config: Array,
    batch: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
    illegal: Array,
    finished: Array,
    cut_off: Array,
    final_observations: Array,
    final_states: Array,
) -> int:
    """A whole step in one pass, for tables at which the caller plays every seat. Arrays are `[table, seat]`.

    If there is room, a finished table leaves its final observations and state, and moves on to its next deal.
    Returns how many did, or else -1 less the flat index of a refused action, with nothing changed.
    """
    tables = borrow(tables)
    config = borrow(config)
    batch = borrow(batch)
    actions = borrow(actions)
    observations = borrow(observations)
    masks = borrow(masks)
    rewards = borrow(rewards)
    final_observations = borrow(final_observations)
    illegal = borrow(illegal)
    finished = borrow(finished)
    cut_off = borrow(cut_off)
    final_states = borrow(final_states)
    refused = _first_refused(tables, batch[0], actions)
    if refused != ALL_FINE:
        return -1 - refused
    players = _players(tables[0], batch[0])
    restarted = 0
    for row in range(len(tables)):
        table = tables[row]
        settings = config[table["variant"]]
        for number in range(players):
            illegal[row, number] = not _take(table, settings, number, actions[row, number])
            rewards[row, number] = 0.0
        _step_rules(table, settings, batch[0], rewards[row])
        finished[row] = table["status"] == Status.FINISHED
        cut_off[row] = table["status"] == Status.CUT_OFF
        if table["status"] != Status.PLAYING and len(final_observations) > 0:
            for number in range(players):
                _write_observation(table, settings, number, final_observations[restarted, number])
            final_states[restarted] = table["state"]
            restarted += 1
            _new_game(table, config)
            settings = config[table["variant"]]
        for number in range(players):
            _request_move(table, settings, number, True)
            _write_mask(table, number, masks[row, number])
        for number in range(players):
            _write_observation(table, settings, number, observations[row, number])
    return restarted


@rule
def _first_refused(tables: Array, batch: Record, actions: Array) -> int:
    space = len(tables[0]["seats"][0]["mask"])
    players = _players(tables[0], batch)
    for row in range(len(tables)):
        for number in range(players):
            action = actions[row, number]
            if not 0 <= action < space or (batch["strict"] and not _is_legal(tables[row], number, action)):
                return row * players + number
    return ALL_FINE
