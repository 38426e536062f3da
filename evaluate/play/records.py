"""The games of an evaluation. They are kept as played, since a policy with its own randomness would not repeat them."""

import contextlib
import math
import pickle
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np

from hagglegym.envs.core.records import Array
from hagglegym.evaluate.play.deals import Games

MAX_BYTES_IN_MEMORY = 4 * 2**20
OWN_COLUMNS = ("scenario", "policy", "run", "deal", "seat", "opponents", "cut_off", "illegal_moves", "replay")


class Records:
    """Chunks of games, by the number of their policy. Once they are many, they move to a temporary file."""

    def __init__(self, played: Iterable[tuple[int, Games]] = ()) -> None:
        self._chunks: dict[int, list[range]] = defaultdict(list)  # stretches of one stream of pickles,
        self._written = 0  # of which so many bytes are in the file,
        self._rest = bytearray()  # and these in memory
        self._lock = threading.Lock()
        for number, games in played:
            self.add(number, games)

    def __reduce__(self) -> tuple[Any, ...]:
        return Records, ([(number, games) for number in self._chunks for games in self.read(number)],)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as this does)
        weakref.finalize(self, file.close)
        return file

    def add(self, number: int, games: Games) -> None:
        start = self._written + len(self._rest)
        self._rest += pickle.dumps(games)
        end = self._written + len(self._rest)
        self._chunks[number].append(range(start, end))
        if end > MAX_BYTES_IN_MEMORY:
            with contextlib.suppress(OSError):  # on a full disk, the rest stays in memory
                self._file.seek(self._written)
                if self._file.write(self._rest) == len(self._rest):
                    self._written = end
                    self._rest.clear()

    def read(self, number: int) -> Iterator[Games]:
        for chunk in self._chunks[number]:
            yield pickle.loads(self._bytes(chunk))

    def _bytes(self, chunk: range) -> bytes | bytearray:
        if chunk.start >= self._written:
            return self._rest[chunk.start - self._written : chunk.stop - self._written]
        with self._lock:
            self._file.seek(chunk.start)
            return self._file.read(len(chunk))


@dataclass
class RunGames:
    """One run's games, as users get them. They are numbered from 0, deal by deal and then seat by seat."""

    records: Records
    number: int
    labels: dict[str, str]  # the columns that its rows begin with
    metric: str
    players: int
    against: list[str]
    stem: str  # of the names of its replays
    logged_deals: int

    def deal_and_seat(self, game: int) -> tuple[int, int | None]:
        return divmod(game, self.players) if self.against else (game, None)

    def replay_name(self, game: int) -> str:
        return f"{self.stem}-{game:04}.json"

    def rows(self) -> Iterator[dict[str, Any]]:
        results = (result for games in self.records.read(self.number) for result in self._results(games))
        for game, result in enumerate(results):
            deal, seat = self.deal_and_seat(game)
            row = {**self.labels, "deal": deal, "seat": seat, **result}
            if self.logged_deals:
                row["replay"] = self.replay_name(game) if deal < self.logged_deals else None
            yield row

    def _results(self, games: Games) -> Iterator[dict[str, Any]]:
        columns: dict[str, list[Any]] = {
            "opponents": [tuple(self.against[entry - 1] for entry in row if entry) for row in games.entries.tolist()],
            self.metric: _by_game(games.scores, games),
        }
        for name, figures in games.statistics.items():
            taken = name in (*OWN_COLUMNS, self.metric)
            columns[f"statistic_{name}" if taken else name] = _by_game(figures, games)
        columns["cut_off"] = games.cut_off.tolist()
        columns["illegal_moves"] = games.illegal_moves.tolist()
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _by_game(figures: Array, games: Games) -> list[float | None]:
    """A team has several seats in a game, and gets the mean over those that have a figure."""
    by_seat = figures.reshape(len(games.entries), -1).astype(float)
    with np.errstate(invalid="ignore"):
        means = np.nansum(by_seat, axis=1) / np.count_nonzero(~np.isnan(by_seat), axis=1)
    return [None if math.isnan(mean) else mean for mean in means.tolist()]
