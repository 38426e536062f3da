"""A replay's decisions, as the episodes that its seats would have had in a one-seat environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.game import Game, Status
from hagglegym.envs.datasets.dataset import About, Builder
from hagglegym.envs.viewing.replay.file import Replay
from hagglegym.envs.viewing.replay.playback import Playback, play_back


def add_replay(game: Game[Any], replay: Replay, seats: Sequence[int], builder: Builder) -> None:
    """An episode for each of these seats that had a choice. A game that was left unfinished is truncated."""
    _require_the_same_spaces(builder.about, About.of(game))
    deal = whole_number("The replay's deal", replay.deal, 0, 2**63 - 1)
    playback = Playback(game, replay.seed, deal, max_steps=len(replay.actions) or None)
    observations, masks = playback.tables.observe()
    decisions: dict[int, list[dict[str, Any]]] = {seat: [] for seat in seats}
    earned = np.zeros(game.players)
    elapsed = np.zeros(game.players, int)
    count = 0

    def settle(seat: int) -> None:
        """What was earned before a seat's first decision stays for that decision."""
        if decisions[seat]:
            decisions[seat][-1] |= {"reward": earned[seat], "elapsed": elapsed[seat]}
            earned[seat] = elapsed[seat] = 0

    for step in play_back(game, replay, playback):
        for seat in decisions.keys() & step.choosers:
            builder.require_room(count := count + 1)
            settle(seat)
            seen = {"observation": observations[seat].copy(), "action_mask": masks[seat].copy()}
            decisions[seat].append(seen | {"action": step.moves[seat]})
        earned += step.rewards
        elapsed += 1
        observations, masks = playback.tables.observe()

    ending = "terminated" if playback.tables.records["status"][0] == Status.FINISHED else "truncated"
    for seat, own in decisions.items():
        if not own:
            continue
        settle(seat)
        lengths = np.array([len(own)])
        policy = replay.policies[seat]
        arrays = builder.add(lengths, observations[seat], masks[seat], np.uint64(replay.seed), deal, policy)
        for name in own[0]:
            arrays[name][:] = [decision[name] for decision in own]
        arrays["seat"][:] = seat
        arrays[ending][-1] = True


def _require_the_same_spaces(shared: About, new: About) -> None:
    """Settings may differ otherwise. Those that do are dropped from `shared`."""
    if shared.model_dump(exclude={"settings"}) != new.model_dump(exclude={"settings"}):
        raise UsageError("Its game, observations or actions differ from those of the replays before it.")
    shared.settings = {name: value for name, value in shared.settings.items() if new.settings[name] == value}
