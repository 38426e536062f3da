"""One game played from given actions, with no policy at the table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hagglegym.envs.errors import UsageError
from hagglegym.envs.game import Game, Status
from hagglegym.envs.records import Record
from hagglegym.envs.tables import Tables
from hagglegym.envs.viewing.replay import Replay
from hagglegym.envs.viewing.story import Step


class Playback:
    def __init__(self, game: Game[Any], seed: int, deal: int, names: Sequence[str]) -> None:
        self.game, self.seed, self.deal, self.names = game, seed, deal, list(names)
        self.choices: list[list[int | None]] = []
        self.over = False
        self.tables = Tables(game, 1)
        self.tables.start(np.uint64(seed), np.uint64(deal))
        self.state = self._snapshot()

    @property
    def choosers(self) -> list[int]:
        return np.flatnonzero(self.tables.seats["choices"][0] > 1).tolist()

    def legal(self, seat: int) -> list[int]:
        record = self.tables.seats[0, seat]
        return np.flatnonzero(record["mask"]).tolist() if record["choices"] else []

    def play(self, wishes: Sequence[Any]) -> Step:
        """Only the wishes of seats that have a choice are read. A masked one becomes the default move."""
        before, choosers, seats = self.state, self.choosers, self.tables.seats[0]
        actions = self.tables.records["actions"][0, : self.game.players].copy()  # forced moves are filled in
        for seat in choosers:
            legal = seats["mask"][seat, wishes[seat]]
            actions[seat] = wishes[seat] if legal else self.game.rules.default_action(before, self.game.config[0], seat)
        moves = {seat: int(actions[seat]) for seat in np.flatnonzero(seats["choices"]).tolist()}
        self.choices.append([moves[seat] if seat in choosers else None for seat in range(self.game.players)])
        outcome = self.tables.step(actions)
        self.state, self.over = self._snapshot(), outcome.status.item() != Status.PLAYING
        return Step(before, self.state, moves, choosers, outcome.reward, self.over)

    def replay(self, person: int | None = None) -> Replay:
        return Replay(
            game=self.game.name,
            game_version=self.game.version,
            settings=self.game.settings.model_dump(mode="json"),
            seed=self.seed,
            deal=self.deal,
            policies=self.names,
            person=person,
            returns=self.tables.seats["total"][0].tolist(),
            actions=self.choices,
        )

    def _snapshot(self) -> Record:
        return np.frombuffer(self.tables.states[0].tobytes(), self.game.state)[0]


def play_back(game: Game[Any], replay: Replay) -> Iterator[Step]:
    """The replay's steps. Raises as soon as it is plain that they are not what was recorded."""
    if replay.game_version != game.version:
        made_for = f"{replay.game}-v{replay.game_version}"
        raise UsageError(f"The replay is of {made_for}, and this hagglegym plays {game.name}-v{game.version}.")
    if {len(replay.policies), len(replay.returns), *map(len, replay.actions)} != {game.players}:
        raise _damaged(f"it should have an entry for each of {game.players} seats")
    if replay.person not in (None, *range(game.players)):
        raise _damaged(f"there is no seat {replay.person}")
    playback = Playback(game, replay.seed, replay.deal, replay.policies)
    for number, actions in enumerate(replay.actions, start=1):
        if playback.over:
            raise _damaged(f"the game is over before step {number}")
        choosers = playback.choosers
        for seat, action in enumerate(actions):
            if action not in (playback.legal(seat) if seat in choosers else [None]):
                raise _damaged(f"player_{seat} can't play {action} in step {number}")
        yield playback.play(actions)
    if not np.allclose(playback.tables.seats["total"][0], replay.returns):
        raise _damaged("its actions don't lead to its returns")


def _damaged(cause: str) -> UsageError:
    return UsageError(f"The replay is damaged: {cause}.")
