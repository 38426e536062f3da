"""The files that an evaluation is asked for. Their paths are checked before play, and they are written after it."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.files import drafted_folder, require_new_file, require_new_folder, write_file
from hagglegym.evaluate.contest import Contest
from hagglegym.evaluate.ranked import Ranked, as_html, write_games
from hagglegym.evaluate.replays import write_replays
from hagglegym.evaluate.results import save_each

MAX_REPLAY_DEALS = 1000

Place = str | Path | None


class Outputs:
    def __init__(
        self, report: Place, out: Place, csv: Place, replays: Place, replay_deals: int, transcript: Place = None
    ) -> None:
        given = {"out": out, "replays": replays, "report": report, "csv": csv}  # the folders may hold the files
        self._paths = {kind: Path(path) for kind, path in given.items() if path is not None}
        for kind, path in self._paths.items():
            (require_new_file if kind in ("report", "csv") else require_new_folder)(path)
        for (kind, path), (_, other) in itertools.permutations(self._paths.items(), 2):
            holds_the_other = other.resolve().is_relative_to(path.resolve())
            if path.resolve() == other.resolve() or (holds_the_other and kind in ("report", "csv")):
                raise UsageError("report, out, csv and replays each need a path of their own.")
        for kind, path in self._paths.items():
            if transcript is not None and Path(transcript).resolve().is_relative_to(path.resolve()):
                raise UsageError(f"The transcript needs a path of its own, outside {kind}: it is written during play.")
        if replays is None and replay_deals != 1:
            raise UsageError("replay_deals needs a folder to save them in: give replays too.")
        self.logged_deals = 0 if replays is None else whole_number("replay_deals", replay_deals, 1, MAX_REPLAY_DEALS)

    def save(self, result: Ranked, contests: Sequence[Contest]) -> None:
        def save_replays(folder: Path) -> None:
            with drafted_folder(folder) as draft:
                for contest in contests:
                    write_replays(contest, draft)

        def new(path: Path) -> Path:
            require_new_file(path)  # again, since `out` may have a file of that name
            return path

        writers: dict[str, Callable[[Path], object]] = {
            "out": result.save,
            "replays": save_replays,
            "report": lambda path: write_file(new(path), as_html(result).encode()),
            "csv": lambda path: write_games(result, new(path)),
        }
        save_each(result, *(partial(writers[kind], path) for kind, path in self._paths.items()))
