"""The games that an evaluation scored, as replay files."""

import itertools
from pathlib import Path

from hagglegym.envs.core.policy import source_text
from hagglegym.envs.viewing.replay.playback import Playback
from hagglegym.envs.viewing.replay.recorder import Recording
from hagglegym.evaluate.play.deals import DealRange
from hagglegym.evaluate.play.evaluator import Evaluator


def write_replays(evaluator: Evaluator, folder: Path) -> None:
    """From the logged actions. No policy is asked again."""
    for run in evaluator.run_games():
        lineup = [evaluator.policies[run.number], *evaluator.matchup.against]
        chunks = itertools.takewhile(lambda games: games.logs, run.records.read(run.number))
        logged = (game for games in chunks for game in zip(games.entries, games.logs, strict=False))
        for game, (entries, actions) in enumerate(logged):
            deal, seat = run.deal_and_seat(game)
            names = [lineup[entry].name for entry in entries]
            sources = [source_text(lineup[entry]) for entry in entries]
            playback = Playback(evaluator.game, evaluator.seed, DealRange.FINAL + deal)
            recording = Recording(playback.tables, 0, names)
            for step in actions.tolist():
                recording.add(playback.play(step))
            for said in evaluator.said[run.number]:
                recording.said += said.get((deal, seat), [])
            replay = recording.replay().model_copy(update={"sources": None if sources == names else sources})
            (folder / run.replay_name(game)).write_bytes(replay.encode())
