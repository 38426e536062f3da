"""The baseline that shares a model's seat, and which moves are left to the model."""

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from hagglegym.baselines.language.prompts import DELEGATE
from hagglegym.envs.core.errors import UsageError, unknown
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy, Script
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.actions import as_answers
from hagglegym.envs.engine.binding import Engine
from hagglegym.envs.engine.tables import Tables


def kept_moves(game: Game[Any], wanted: Sequence[str]) -> Array:
    """A mask of the actions that these topics, names or patterns cover. With none of those, it has them all."""
    if wanted and DELEGATE in game.actions:
        raise UsageError(f"{game.name} has a move named {DELEGATE}, so a model can't share its seat with a baseline.")
    kept = np.full(len(game.actions), not wanted)
    for word in wanted:
        patterns = game.topics.get(word, [word])
        covered = np.array([any(fnmatchcase(name, pattern) for pattern in patterns) for name in game.actions])
        if not covered.any():
            families = dict.fromkeys(name.rstrip("0123456789").split("_")[0] + "*" for name in game.actions)
            raise unknown(f"{game.name} topic or pattern of moves", word, [*game.topics, *families])
        kept |= covered
    return kept


class Assistant:
    def __init__(self, tables: Tables, policy: Policy) -> None:
        self._tables = tables
        self._policy = policy
        self._engine = Engine(tables.game, [policy])
        words = math.ceil(policy.memory.itemsize / 8) if isinstance(policy, Script) else 0
        self._memory = np.zeros((tables.count, tables.game.players, words), np.uint64)

    def forget(self, row: int) -> None:
        self._memory[row] = 0

    def act(self, rows: Array, numbers: Array) -> Array:
        tables = self._tables
        engine = self._engine
        if not isinstance(self._policy, Script):
            return as_answers(tables.game, self._policy.act(tables.view(rows, numbers)), len(rows))
        entries = np.zeros(len(tables.config), np.int64)
        actions = np.zeros(len(rows), np.int64)
        script = self._memory, engine.scripts, entries, True
        asked = np.ones(len(rows), bool)
        engine.advise(tables.records, tables.config, *script, rows, numbers, asked, actions)
        return actions
