"""One game, stepped through the engine, whose state a test may arrange by hand."""

import numpy as np

from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading import roads, towns
from hagglegym.envs.games.trading.actions import ACTIONS
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.geometry import EDGE_VERTICES
from hagglegym.envs.games.trading.pieces import CARD_NAMES, RESOURCE_NAMES
from hagglegym.envs.games.trading.state import Phase

NUMBERS = {name: action for action, name in enumerate(ACTIONS)}
EDGE_BETWEEN = {frozenset(ends): edge for edge, ends in enumerate(EDGE_VERTICES.tolist())}

# Hex 0 is brick 9, with the corners 0, 1, 3, 7, 9 and 10. Hexes 8 and 14 are both wood 4.
BOARD = (
    "brick9 brick12 wood11 wheat10 sheep5 wood6 wheat10 sheep8 wood4 wheat11 sheep3 ore8 ore3 wheat9 wood4 desert "
    "brick6 ore2 sheep5 any any wood any ore brick wheat sheep any"
)


class Stage:
    def __init__(self, seed=0, **settings):
        self.game = Trading(**settings)
        self.tables = Tables(self.game, 1, illegal="raise")
        self.tables.reset(seed)
        self.state = self.tables.states[0]
        self.seats = self.state["seats"]

    @classmethod
    def in_play(cls, phase=Phase.MAIN, **settings):
        """Seat 0's turn on an empty `BOARD`."""
        stage = cls(board=BOARD, **settings)
        stage.state["phase"], stage.state["roll"] = phase, 0 if phase == Phase.ROLL else 2
        return stage.restated()

    def restated(self):
        """Have the engine work out the masks again."""
        self.tables.records["moves_requested"], self.tables.records["waiting"] = False, 0
        self.tables._advance(np.zeros(1, int))
        return self

    def give(self, seat, secretly=False, **cards):
        for name, count in cards.items():
            if name in CARD_NAMES:
                self.state["deck"][CARD_NAMES.index(name)] -= count
                self.state["deck_size"] -= count
                self.seats["cards"][seat, CARD_NAMES.index(name)] += count
                self.seats["card_count"][seat] += count
            else:
                self.state["bank"][RESOURCE_NAMES.index(name)] -= count
                self.seats["hand"][seat, RESOURCE_NAMES.index(name)] += count
                self.seats["known"][seat, RESOURCE_NAMES.index(name)] += 0 if secretly else count
                self.seats["hand_size"][seat] += count
        return self.restated()

    def settle(self, seat, *vertices, city=False):
        for vertex in vertices:
            towns.place_settlement(self.state, seat, vertex)
            if city:
                towns.place_city(self.state, seat, vertex)
        return self.restated()

    def pave(self, seat, *vertices):
        """Lay roads from each of these vertices to the next."""
        for step in range(1, len(vertices)):
            roads.place_road(self.state, seat, edge_between(vertices[step - 1], vertices[step]))
        return self.restated()

    @property
    def acting(self):
        return np.flatnonzero(self.tables.seats["choices"][0]).tolist()

    def mask(self, seat):
        return self.tables.seats["mask"][0, seat]

    def legal(self, seat=0, starting=""):
        assert seat in self.acting
        return {ACTIONS[action] for action in np.flatnonzero(self.mask(seat)) if ACTIONS[action].startswith(starting)}

    def hand(self, seat, field="hand"):
        return {name: count for name, count in zip(RESOURCE_NAMES, self.seats[field][seat], strict=True) if count}

    def view(self, seat):
        return self.game.features.named(self.tables.observe()[0])[seat]

    def play(self, *names, outcome=None):
        """One step, with an action for each acting seat."""
        actions = np.zeros(self.game.players, np.int64)
        actions[self.acting] = [NUMBERS[name] for _, name in zip(self.acting, names, strict=True)]
        if outcome is not None:
            self.state["forced"] = outcome
        return self.tables.step(actions)

    def then(self, *names):
        """A step for each name."""
        for name in names:
            self.play(name)
        return self


def edge_between(one, other):
    return EDGE_BETWEEN[frozenset((int(one), int(other)))]
