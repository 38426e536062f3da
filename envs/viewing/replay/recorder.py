"""Turning the steps of games into replays."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hagglegym.envs.core.files import claim_numbered, make_folder, write_file
from hagglegym.envs.core.policy import source_text
from hagglegym.envs.core.records import Record
from hagglegym.envs.engine.observers import Step
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.viewing.replay.file import Replay, Said


class Recording:
    """The game that has just been dealt at one table."""

    def __init__(self, tables: Tables, row: int, names: Sequence[str]) -> None:
        self._game = tables.game_at(row)
        self._names = list(names)
        self._seed, self._deal = tables.dealt(row)
        seated = (tables.lineup[entry] for entry in tables.seats["entry"][row])
        self._sources = [source_text(policy) if policy else name for policy, name in zip(seated, names, strict=True)]
        self._returns = np.zeros(tables.game.players)
        self.choices: list[list[int | None]] = []
        self.said: list[Said] = []

    def add(self, step: Step) -> None:
        self.choices.append([step.moves[seat] if seat in step.choosers else None for seat in range(len(self._returns))])
        self._returns += step.rewards

    def replay(self, person: int | None = None) -> Replay:
        return Replay(
            game=self._game.name,
            game_version=self._game.version,
            settings=self._game.settings.model_dump(mode="json"),
            seed=self._seed,
            deal=self._deal,
            policies=self._names,
            sources=None if self._sources == self._names else self._sources,
            person=person,
            returns=self._returns.tolist(),
            actions=self.choices,
            said=self.said or None,
        )


class Recorder:
    """Saves each game at some tables. Files are numbered in the order in which games end, after any in the folder."""

    def __init__(self, tables: Tables, folder: Path, stem: str) -> None:
        make_folder(folder)
        self._tables = tables
        self._folder = folder.absolute()
        self._stem = stem
        self._number = 0
        self._recordings: dict[int, Recording] = {}
        tables.add_observer(self)

    def begin(self, row: int, state: Record) -> None:
        self._recordings[row] = Recording(self._tables, row, self._tables.names(row))

    def see(self, row: int, step: Step) -> None:
        self._recordings[row].add(step)
        if step.last:
            path, self._number = claim_numbered(self._folder, self._stem, ".json", self._number)
            write_file(path, self._recordings.pop(row).replay().encode())
