"""A rollout in compiled code, which holds no GIL. A few tables play all their steps while they are in the cache."""

import numpy as np

from hagglegym.baselines.networks.compiled import BLOCK, CompiledNetwork, copy, draw, row_of, scratch, weights_for
from hagglegym.baselines.networks.layers import forward
from hagglegym.envs.compiled import borrow, inlined_rule, rule, run_compiled
from hagglegym.envs.core.game import Status
from hagglegym.envs.core.records import Array, Record
from hagglegym.envs.engine.handle import Handle, Seats, deal, step, write_observations
from hagglegym.train.ppo.buffer import Buffer


def roll_out(
    handle: Handle, features: np.dtype, network: CompiledNetwork, buffer: Buffer, luck: Array, times: range, rows: range
) -> None:
    """Play these steps at these tables, as `Collector.step` would."""
    learners = int(handle.batch["learners"][0])
    seats = max(1, BLOCK * network.members // learners) * learners
    seen = np.empty(seats, features)
    masks = np.empty((seats, buffer.masks.shape[2]), bool)
    limits = times.start, times.stop, rows.start, rows.stop
    run_compiled(_roll_out, handle, network.record, buffer, luck, seen, masks, *limits)


def _roll_out(
    handle: Handle,
    networks: Array,
    buffer: Buffer,
    luck: Array,
    seen: Array,
    masks: Array,
    first_time: int,
    end_time: int,
    first_row: int,
    end_row: int,
) -> None:
    network = networks[0]
    learners = handle.batch[0]["learners"]
    block = len(seen) // learners
    values = scratch(network, len(seen))
    places = np.empty((3, len(seen)), np.int64)
    for start in range(first_row, end_row, block):
        rows = np.arange(start, min(start + block, end_row))
        ended = np.empty_like(rows)
        seats = _seats_at(rows, learners)
        for time in range(first_time, end_time):
            _take_seats(handle, seats, learners)
            for member in range(network["members"]):
                count = _ask(handle, network, member, buffer, seats, False, places, seen, masks, values)
                _decide(network["plan"], buffer, luck, time, seats, learners, places[0, :count], masks, values)
            step(handle, rows, seats)
            if _note_outcomes(handle, buffer, time, seats, learners):
                for member in range(network["members"]):
                    count = _ask(handle, network, member, buffer, seats, True, places, seen, masks, values)
                    for index in range(count):
                        noted = buffer.steps[time, start * learners + places[0, index]]
                        noted["final_value"] = row_of(values, network["plan"]["value"], count, index)[0]
            count = 0
            for row in rows:
                if handle.tables[row]["status"] != Status.PLAYING:
                    borrow(buffer.memory)[row * learners : (row + 1) * learners].fill(0)
                    ended[count] = row
                    count += 1
            deal(handle, ended[:count])


@rule
def _seats_at(rows: Array, learners: int) -> Seats:
    count = len(rows) * learners
    numbers = np.empty((4, count), np.int64)
    for place in range(count):
        numbers[0, place] = rows[place // learners]
    flags = np.empty(count, np.bool_), np.empty(count, np.int8)
    return Seats(numbers[0], numbers[1], numbers[2], np.empty(count), flags[0], flags[1], numbers[3])


@inlined_rule
def _take_seats(handle: Handle, seats: Seats, learners: int) -> None:
    """Each deal draws the seats anew. Forced moves are filled in."""
    for place in range(len(seats.rows)):
        table = handle.tables[seats.rows[place]]
        seats.numbers[place] = table["focal_seats"][np.uint32(place) % np.uint32(learners)]
        seats.actions[place] = table["actions"][seats.numbers[place]]


@rule
def _ask(
    handle: Handle,
    network: Record,
    member: int,
    buffer: Buffer,
    seats: Seats,
    cut_off: bool,
    places: Array,
    seen: Array,
    masks: Array,
    values: Array,
) -> int:
    """Run one network for its seats that have a choice, or else for those that a limit has cut off.

    Returns how many there are. The rows of `places` get their places among `seats`, their tables and their numbers.
    """
    count = 0
    for place in range(member, len(seats.rows), network["members"]):
        table = handle.tables[seats.rows[place]]
        if table["status"] == Status.CUT_OFF if cut_off else table["seats"][seats.numbers[place]]["choices"] > 1:
            places[0, count] = place
            places[1, count] = seats.rows[place]
            places[2, count] = seats.numbers[place]
            count += 1
    write_observations(handle, places[1, :count], places[2, :count], seen, masks)
    plan = network["plan"]
    values = borrow(values)
    values[: plan["room"] * count].fill(0)
    observations = borrow(seen).view(np.float32)
    size = len(observations) // len(seen)
    first_agent = seats.rows[0] * handle.batch[0]["learners"]
    for index in range(count):
        inputs = row_of(values, plan["inputs"], count, index)
        copy(observations[index * size : (index + 1) * size], inputs)
        copy(borrow(buffer.memory)[first_agent + places[0, index]], inputs[size:])
    forward(network["layers"], network["count"], weights_for(network, member), values, count)
    return count


@inlined_rule
def _decide(
    plan: Record,
    buffer: Buffer,
    luck: Array,
    time: int,
    seats: Seats,
    learners: int,
    places: Array,
    masks: Array,
    values: Array,
) -> None:
    values = borrow(values)
    masks = borrow(masks)
    count = len(places)
    for index in range(count):
        agent = seats.rows[0] * learners + places[index]
        copy(row_of(values, plan["inputs"], count, index), borrow(buffer.inputs)[time, agent])
        copy(masks[index], borrow(buffer.masks)[time, agent])
        copy(row_of(values, plan["memory"], count, index), borrow(buffer.memory)[agent])
        noted = buffer.steps[time, agent]
        noted["acted"] = True
        noted["value"] = row_of(values, plan["value"], count, index)[0]
        logits = row_of(values, plan["logits"], count, index)
        noted["action"], noted["log_prob"] = draw(logits, masks[index], luck[time, agent])
        seats.actions[places[index]] = noted["action"]


@inlined_rule
def _note_outcomes(handle: Handle, buffer: Buffer, time: int, seats: Seats, learners: int) -> bool:
    """Returns whether a limit has cut any game off."""
    any_cut_off = False
    for place in range(len(seats.rows)):
        agent = seats.rows[0] * learners + place
        noted = buffer.steps[time, agent]
        noted["length"] = buffer.lengths[agent] + noted["acted"]
        noted["reward"] = seats.rewards[place]
        noted["done"] = seats.status[place] != Status.PLAYING
        noted["truncated"] = seats.status[place] == Status.CUT_OFF
        buffer.lengths[agent] = 0 if noted["done"] else noted["length"]
        any_cut_off |= noted["truncated"]
        if noted["done"]:
            noted["episode_return"] = handle.tables[seats.rows[place]]["seats"][seats.numbers[place]]["total"]
    return any_cut_off
