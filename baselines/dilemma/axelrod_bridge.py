"""Seats a player from the Axelrod library. That library is imported by whoever made the player, never here."""

import sys
from dataclasses import dataclass
from typing import Any

from hagglegym.baselines.kit import View
from hagglegym.envs.games.dilemma.game import DilemmaSettings
from hagglegym.envs.kit import UsageError


def is_player(thing: Any) -> bool:
    """A player, or a class of players."""
    axelrod = sys.modules.get("axelrod")
    return axelrod is not None and issubclass(thing if isinstance(thing, type) else type(thing), axelrod.Player)


@dataclass(frozen=True)
class Bridge:
    """Each seat gets its own clone, and a stand-in for its opponent that holds the other's history."""

    player: Any
    settings: DilemmaSettings

    def __post_init__(self) -> None:
        if any(
            self.player.classifier.get(cheat)
            for cheat in ("inspects_source", "manipulates_source", "manipulates_state")
        ):
            raise UsageError(
                f"Axelrod's {self.player.name} reads or changes its opponent's code, which has no seat here."
            )

    def __call__(self, view: View) -> list[int]:
        axelrod = sys.modules["axelrod"]
        named = view.named
        share, snatch = axelrod.Action.C, axelrod.Action.D
        actions = []
        for memory, luck, mine, theirs in zip(
            view.memory, view.luck, named["mine"][:, 0], named["theirs"][:, 0], strict=True
        ):
            if memory:
                moves = [share if move > 0 else snatch for move in (mine, theirs)]
                memory["player"].update_history(*moves)
                memory["other"].update_history(*reversed(moves))
            else:
                memory.update(player=self._clone(axelrod, luck), other=axelrod.Player())
            actions.append(int(memory["player"].strategy(memory["other"]) == snatch))
        return actions

    def _clone(self, axelrod: Any, luck: float) -> Any:
        s = self.settings
        player = self.player.clone()
        payoffs = axelrod.Game(r=s.both_share, s=s.sharer, t=s.snatcher, p=s.both_snatch)
        length = s.rounds if s.show_round and not s.end_chance else float("inf")
        player.set_match_attributes(length=length, game=payoffs, noise=s.noise)
        player.set_seed(int(luck * 2**32))
        return player
