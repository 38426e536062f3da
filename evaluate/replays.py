"""Replays of the games behind an evaluation."""

from collections.abc import Sequence
from pathlib import Path

from hagglegym.baselines.matchup import Matchup
from hagglegym.envs.policy import Policy
from hagglegym.envs.tables import Tables
from hagglegym.envs.viewing.recorder import Recorder
from hagglegym.evaluate.deals import DealRange

MAX_REPLAY_DEALS = 1000


def save_replays(matchup: Matchup, policies: Sequence[Policy], folder: Path, *, deals: int, seed: int) -> None:
    """Play the first deals again, from every seat. A file's name has its policy's place in `policies`."""
    for place, policy in enumerate(policies):
        tables = Tables(matchup.game, 1, policy, matchup.against)
        Recorder(tables, folder, f"{matchup.game.name}-policy{place}")
        for deal in range(deals):
            for seat in range(matchup.game.players if matchup.against else 1):  # a team has every seat at once
                tables.start(seed, DealRange.FINAL + deal, seat)
