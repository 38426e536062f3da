"""A person's game: what they may see of it, the moves that they send, and the file that keeps it."""

from pathlib import Path
from typing import Any

from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.files import write_file
from hagglegym.envs.viewing.draw.picture import picture_of
from hagglegym.envs.viewing.replay.match import Match
from hagglegym.envs.viewing.web.film import Film


class PlaySession:
    def __init__(self, match: Match, path: Path) -> None:
        assert match.person is not None
        self.match, self.path, self._seat = match, path, match.person
        self._film = Film(picture_of(match.game, match.names, match.opening), viewer=self._seat)
        self._catch_up()

    def news(self, first: int = 0) -> dict[str, Any]:
        """The frames from `first` on, and the person's choices."""
        legal = self.match.legal()
        menu = None if self.match.over else self._film.picture.menu(self._seat, legal)
        return {"film": self._film.packed(first), "step": len(self.match.steps), "menu": menu, "file": self.path.name}

    def move(self, step: Any, action: Any) -> dict[str, Any]:
        """`step` is the one that the person was looking at, so that a second click or an old tab plays nothing."""
        match = self.match
        if match.over:
            raise UsageError("The game is over.")
        if step != len(match.steps):
            raise UsageError("The game has moved on since this page last heard of it. Reload to catch up.")
        action = whole_number("action", action, 0, len(match.game.actions) - 1)
        if action not in match.legal():
            raise UsageError(f"You can't play {match.game.actions[action]} now.")
        first = len(self._film.frames)
        try:
            match.move(action)
        finally:
            self._catch_up()
        return self.news(first)

    def _catch_up(self) -> None:
        for step in self.match.steps[len(self._film.frames) - 1 :]:
            self._film.add(step)
        write_file(self.path, self.match.replay.encode())
