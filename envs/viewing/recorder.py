"""Saves a replay of each game that is played at some tables."""

from pathlib import Path

from hagglegym.envs.files import claim_numbered, make_folder, write_file
from hagglegym.envs.tables import Tables
from hagglegym.envs.viewing.playback import Playback
from hagglegym.envs.viewing.story import Step
from hagglegym.envs.viewing.tap import Tap


class Recorder:
    """Files are numbered in the order in which games end, after any that the folder holds."""

    def __init__(self, tables: Tables, folder: Path, stem: str) -> None:
        make_folder(folder)
        self._folder, self._stem, self._number = folder.absolute(), stem, 0
        self._playbacks: dict[int, Playback] = {}
        Tap.on(tables).add(self)

    def begin(self, row: int, playback: Playback) -> None:
        self._playbacks[row] = playback

    def see(self, row: int, step: Step) -> None:
        if step.last and row in self._playbacks:
            path, self._number = claim_numbered(self._folder, self._stem, ".json", self._number)
            write_file(path, self._playbacks.pop(row).replay().encode())
