"""One game, stepped through the engine, whose state a test may arrange by hand."""

import numpy as np

from hagglegym.envs.tables import Tables
from hagglegym.envs.trading.actions import ACTIONS
from hagglegym.envs.trading.game import Trading

NUMBERS = {name: action for action, name in enumerate(ACTIONS)}


class Stage:
    def __init__(self, seed=0, **settings):
        self.game = Trading(**settings)
        self.tables = Tables(self.game, 1, illegal="raise")
        self.tables.reset(seed)
        self.state = self.tables.states[0]

    @property
    def acting(self):
        return np.flatnonzero(self.tables.seats["choices"][0]).tolist()

    def mask(self, seat):
        return self.tables.seats["mask"][0, seat]

    def play(self, name, outcome=None):
        actions = np.zeros(self.game.players, np.int64)
        actions[self.acting] = NUMBERS[name]
        if outcome is not None:
            self.state["forced"] = outcome
        return self.tables.step(actions)
