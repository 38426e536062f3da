"""Users' strategies as TOML: a table over the last few rounds, or a state machine."""

import contextlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hagglegym.baselines.dilemma.machine import Machine
from hagglegym.envs.kit import UsageError, read_toml, unknown

MAX_MEMORY = 6
OUTCOMES = ("cc", "cd", "dc", "dd")
SHARE_CHANCES = {"share": 1.0, "c": 1.0, "snatch": 0.0, "d": 0.0}


def read_strategy(path: Path) -> Machine:
    content = _tidy_keys(read_toml(path), str(path))
    if content.keys() & {"states", "start"}:
        return _state_machine(_checked_table(content, str(path), ("start", "states")), path)
    return _memory_table(_checked_table(content, str(path), ("opening", "after")), path)


def _memory_table(content: dict[str, Any], path: Path) -> Machine:
    moves = content["opening"] if isinstance(content["opening"], list) else [content["opening"]]
    opening = [_snatch_chance(move, f"{path}: opening") for move in moves]
    memory = len(opening)
    if not 1 <= memory <= MAX_MEMORY:
        raise UsageError(f"{path}: opening needs a move for each round remembered, from 1 to {MAX_MEMORY}.")
    histories = [" ".join(rounds) for rounds in itertools.product(OUTCOMES, repeat=memory)]
    table = _tidy_keys(content["after"], f"{path}: after")
    if strange := [key for key in table if key not in histories]:
        raise UsageError(
            f"{path}: after.{strange[0].upper()!r} is no history. With {memory} opening move(s), a key is {memory} of "
            f"CC, CD, DC and DD, such as {histories[1].upper()!r}."
        )
    for key in histories:
        if key not in table:
            raise UsageError(f"{path}: after.{key.upper()!r} is missing.")
    chances = {key: _snatch_chance(move, f"{path}: after.{key.upper()!r}") for key, move in table.items()}
    return Machine(
        (),
        lambda seen: opening[len(seen)] if len(seen) < memory else chances[" ".join(seen)],
        lambda seen, own, other: (*seen, "cd"[own] + "cd"[other])[-memory:],
    )


def _state_machine(content: dict[str, Any], path: Path) -> Machine:
    states = _tidy_keys(content["states"], f"{path}: states")

    def state_named(name: Any, place: str) -> str:
        if (tidy := " ".join(str(name).lower().split())) not in states:
            raise UsageError(f"{path}: {place}: {unknown('state', name, states)}")
        return tidy

    chances = {}
    links = {}
    for name, entry in states.items():
        state = _checked_table(entry, f"{path}: states.{name}", ("move", "if_shared", "if_snatched"))
        chances[name] = _snatch_chance(state["move"], f"{path}: states.{name}.move")
        links[name] = [state_named(state[key], f"states.{name}.{key}") for key in ("if_shared", "if_snatched")]
    start = state_named(content["start"], "start")
    return Machine(start, chances.__getitem__, lambda state, own, other: links[state][other])


def _snatch_chance(move: Any, place: str) -> float:
    text = str(move).strip().lower()
    with contextlib.suppress(ValueError):
        if 0 <= (share_chance := float(SHARE_CHANCES.get(text, text))) <= 1:
            return 1 - share_chance
    raise UsageError(f'{place} is {move!r}. Expected "share", "snatch", or a chance of sharing from 0 to 1.')


def _checked_table(value: Any, place: str, required: tuple[str, ...]) -> dict[str, Any]:
    """A table from a user's file with its keys tidied, once it has the required ones and no strange ones."""
    table = _tidy_keys(value, place)
    for key in table:
        if key not in required:
            raise UsageError(f"{place}: {unknown('key', key, required)}")
    for key in required:
        if key not in table:
            strayed = any(isinstance(inner, Mapping) and key in inner for inner in table.values())
            hint = " Put it above the first [table]." if strayed else ""
            raise UsageError(f"{place}: `{key}` is missing.{hint}")
    return table


def _tidy_keys(value: Any, place: str) -> dict[str, Any]:
    """Letter case and stray spaces carry no meaning in a key."""
    if not isinstance(value, Mapping):
        raise UsageError(f"{place} should be a table, not {value!r}.")
    table: dict[str, Any] = {}
    for key, entry in value.items():
        if (tidy := " ".join(str(key).lower().split())) in table:
            raise UsageError(f"{place}: `{tidy}` is given twice.")
        table[tidy] = entry
    return table
