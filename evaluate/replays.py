"""The games that an evaluation scored, as replay files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hagglegym.envs.core.policy import source_text
from hagglegym.envs.viewing.replay.playback import Playback
from hagglegym.envs.viewing.replay.recorder import Recording
from hagglegym.evaluate.contest import Contest
from hagglegym.evaluate.deals import DealRange
from hagglegym.evaluate.game_records import GameRecords


class Played(NamedTuple):
    """One run's games in the records. They are numbered from 0, deal by deal and then seat by seat."""

    number: int
    labels: dict[str, Any]  # the columns that its rows begin with
    stem: str  # of its replays

    def replay_name(self, game: int) -> str:
        return f"{self.stem}-{game:04}.json"


def played_in(contest: Contest) -> list[Played]:
    """A stem has its policy's place among those that were named."""
    found, scenario, with_seeds = [], contest.label, any(len(entry.runs) > 1 for entry in contest.entries)
    for place, entry in enumerate(contest.entries):
        if entry in contest.entries[:place]:
            continue
        for index, run in enumerate(entry.runs):
            labels = {"scenario": scenario} if scenario else {}
            labels |= {"policy": entry.name, "run": run.name} if with_seeds else {"policy": entry.name}
            stem = [contest.matchup.game.name, scenario, f"policy{place}", f"run{index}" if entry.runs[1:] else None]
            found.append(Played(contest.focal.index(run), labels, "-".join(filter(None, stem))))
    return found


def rows_of(records: GameRecords, played: list[Played], with_replays: bool) -> Iterator[dict[str, Any]]:
    for run in played:
        for game, (row, logged) in enumerate(records.rows(run.number)):
            replay = {"replay": run.replay_name(game) if logged else None} if with_replays else {}
            yield {**run.labels, **row, **replay}


def write_replays(contest: Contest, folder: Path) -> None:
    """From the logged actions. No policy is asked again."""
    game, against = contest.matchup.game, contest.matchup.against
    for run in played_in(contest):
        lineup = contest.focal[run.number], *against
        for number, (entries, actions) in enumerate(contest.records.logs(run.number)):
            deal = number // game.players if against else number  # a team has every seat at once
            playback = Playback(game, contest.seed, DealRange.FINAL + deal)
            names, sources = (
                [lineup[entry].name for entry in entries],
                [source_text(lineup[entry]) for entry in entries],
            )
            recording = Recording(playback.tables, 0, names)
            for step in actions.tolist():
                recording.add(playback.play(step))
            game_key = deal, number % game.players if against else None
            for account in contest.accounts.get(lineup[0], {}).values():
                recording.said += account.said.get(game_key, [])
            replay = recording.replay().model_copy(update={"sources": None if sources == names else sources})
            (folder / run.replay_name(number)).write_bytes(replay.encode())
