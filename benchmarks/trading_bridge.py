"""One of our seats in a game that catanatron referees, so that its bots play under the rules they were made for.

Our state record follows the game move by move. Catanatron decides what is legal, whose road is longest and who wins.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading import geometry, hands, roads, towns
from hagglegym.envs.games.trading.actions import BANK_GET, BANK_GIVE, DETAIL_OF, MOVE_OF, Move
from hagglegym.envs.games.trading.pieces import BANK_RATE, CARD_NAMES, NOBODY, NOTHING, RESOURCE_NAMES
from hagglegym.envs.games.trading.rules import apply_move
from hagglegym.envs.games.trading.state import Phase

RESOURCES, CARDS = ([name.upper() for name in names] for names in (RESOURCE_NAMES, CARD_NAMES))
PHASES = {
    "BUILD_INITIAL_SETTLEMENT": Phase.SETUP_SETTLEMENT,
    "BUILD_INITIAL_ROAD": Phase.SETUP_ROAD,
    "DISCARD": Phase.DISCARD,
    "MOVE_ROBBER": Phase.ROBBER,
}
PLAIN_MOVES = {
    Move.ROLL: "ROLL",
    Move.END_TURN: "END_TURN",
    Move.BUY_CARD: "BUY_DEVELOPMENT_CARD",
    Move.KNIGHT: "PLAY_KNIGHT_CARD",
    Move.ROAD_BUILDING: "PLAY_ROAD_BUILDING",
}
TURN_LIMIT = 1000


@dataclass
class Effort:
    """Of decisions with a choice. Ours are timed from Python, like theirs, but without the bridge's own work."""

    decisions: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(self.decisions + other.decisions, self.seconds + other.seconds)

    @property
    def milliseconds(self) -> float:
        """For each decision."""
        return 1000 * self.seconds / self.decisions


class Chart:
    """A catanatron map in our numbering."""

    def __init__(self, catan_map: Any) -> None:
        self.cubes = [(q, -q - r, r) for q, r in geometry.HEX_AT]
        around: dict[int, list[tuple[int, int]]] = {}
        for (q, _, r), tile in catan_map.tiles.items():
            for node in tile.nodes.values():
                around.setdefault(node, []).append((q, r))
        node_at = {tuple(sorted(hexes)): node for node, hexes in around.items()}
        self.nodes = [node_at[corner] for corner in geometry.VERTEX_AT]
        self.edges = [tuple(sorted(self.nodes[end] for end in ends)) for ends in geometry.EDGE_VERTICES]
        tiles = [catan_map.land_tiles[cube] for cube in self.cubes]
        port_at = {node: kind or "any" for kind, nodes in catan_map.port_nodes.items() for node in nodes}
        hexes = [f"{tile.resource}{tile.number}" if tile.resource else "desert" for tile in tiles]
        ports = [{port_at[self.nodes[end]] for end in ends} for ends in geometry.PORT_VERTICES]
        self.board = " ".join([*hexes, *(kind for (kind,) in ports)]).lower()


class Guest:
    def __init__(self, game: Any, seat: int, policy: str, effort: Effort) -> None:
        self.theirs = game.state
        self.seat = seat
        self.effort = effort
        self.chart = Chart(game.state.board.map)
        self.game = catalogue.make_game("trading", {"offers": 0, "board": self.chart.board})
        self.tables = Tables(self.game, 1, teacher=catalogue.Resolver(self.game).policy(policy))
        self.tables.reset(game.seed)
        self.state = self.tables.states[0]
        self.refused = 0
        self.tables.advice()  # the first call loads compiled code, and must not be timed

    def follow(self, record: Any) -> None:
        """Take in a move that has just been made. Only what the table saw adds to the known hands."""
        action = record.action
        state = self.state
        chart = self.chart
        kind = action.action_type.name
        seat = self.theirs.color_to_index[action.color]
        if kind == "BUILD_SETTLEMENT":
            towns.place_settlement(state, seat, chart.nodes.index(action.value))
        elif kind == "BUILD_CITY":
            towns.place_city(state, seat, chart.nodes.index(action.value))
        elif kind == "BUILD_ROAD":
            roads.place_road(state, seat, chart.edges.index(tuple(sorted(action.value))))
        elif kind == "ROLL":
            state["roll"] = sum(record.result)
        elif kind == "END_TURN":
            state["roll"] = 0
            state["fresh"] = 0
        elif kind == "BUY_DEVELOPMENT_CARD":
            state["fresh"][CARDS.index(record.result)] += 1
        elif kind == "MOVE_ROBBER" and record.result:
            hands.steal(state, seat, self.theirs.color_to_index[action.value[1]], RESOURCES.index(record.result))
        for number, player in enumerate(state["seats"]):
            changes = np.array(self._each(number, "{}_IN_HAND", RESOURCES)) - player["hand"]
            for resource in np.flatnonzero(changes):
                (hands.gain if changes[resource] > 0 else hands.lose)(player, resource, abs(int(changes[resource])))

    def choose(self, playable: list[Any]) -> Any:
        """If the referee does not allow our move, we end the turn, or else make the first move that it does."""
        if len(playable) == 1:
            return playable[0]
        self._catch_up()
        self.effort.decisions += 1
        kept = self.state.copy()
        wanted = self._translate(self._ask())
        self.tables.states[0] = kept
        for action in playable:
            value = tuple(sorted(action.value)) if action.action_type.name == "BUILD_ROAD" else action.value
            if (action.action_type.name, value) == wanted:
                return action
        self.refused += 1
        return next((action for action in playable if action.action_type.name == "END_TURN"), playable[0])

    def _field(self, seat: int, name: str) -> Any:
        return self.theirs.player_state[f"P{seat}_{name}"]

    def _each(self, seat: int, pattern: str, names: list[str]) -> list[int]:
        return [self._field(seat, pattern.format(name)) for name in names]

    def _catch_up(self) -> None:
        state = self.state
        theirs = self.theirs
        state["turn"] = theirs.current_turn_index
        state["discarder"] = self.seat
        state["robber"] = self.chart.cubes.index(theirs.board.robber_coordinate)
        state["bank"] = theirs.resource_freqdeck
        state["pending"] = theirs.free_roads_available
        state["deck"] = [theirs.development_listdeck.count(card) for card in CARDS]
        state["deck_size"] = len(theirs.development_listdeck)
        state["placed"] = state["seats"]["roads"].sum()
        state["card_played"] = self._field(state["turn"], "HAS_PLAYED_DEVELOPMENT_CARD_IN_TURN")
        state["road_holder"] = state["army_holder"] = NOBODY
        state["played"] = 0
        for seat, player in enumerate(state["seats"]):
            player["cards"] = self._each(seat, "{}_IN_HAND", CARDS)
            player["card_count"] = player["cards"].sum()
            player["owes"] = theirs.discard_counts[seat]
            player["knights"] = self._field(seat, "PLAYED_KNIGHT")
            # Catanatron gives 0 until something is built after the setup.
            player["road_length"] = self._field(seat, "LONGEST_ROAD_LENGTH") or player["road_length"]
            state["played"] += np.array(self._each(seat, "PLAYED_{}", CARDS), np.int8)
            for award, flag in ("road_holder", "HAS_ROAD"), ("army_holder", "HAS_ARMY"):
                state[award] = seat if self._field(seat, flag) else state[award]
        in_turn = Phase.FREE_ROAD if theirs.is_road_building else Phase.MAIN if state["roll"] else Phase.ROLL
        state["phase"] = PHASES.get(theirs.current_prompt.name, in_turn)

    def _ask(self) -> int:
        self.tables.restate()  # or the masks would be stale, and good advice would be replaced as illegal
        start = time.process_time()
        advice = self.tables.advice()
        self.effort.seconds += time.process_time() - start
        return int(advice[self.seat])

    def _after(self, action: int) -> int:
        """The next part of what is one move in catanatron, or `NOTHING`."""
        apply_move(self.state, self.game.config[0], action, NOTHING)
        return self._ask() if self.state["phase"] in (Phase.STEAL, Phase.PLENTY) else NOTHING

    def _translate(self, action: int) -> tuple[str, Any]:
        move = Move(MOVE_OF[action])
        detail = DETAIL_OF[action]
        match move:
            case Move.SETTLEMENT | Move.CITY:
                return f"BUILD_{move.name}", self.chart.nodes[detail]
            case Move.ROAD:
                return "BUILD_ROAD", self.chart.edges[detail]
            case Move.DISCARD:
                return "DISCARD_RESOURCE", RESOURCES[detail]
            case Move.MONOPOLY:
                return "PLAY_MONOPOLY", RESOURCES[detail]
            case Move.BANK:
                rate = int(self.state["seats"][self.seat]["rates"][BANK_GIVE[detail]])
                paid = [RESOURCES[BANK_GIVE[detail]]] * rate + [None] * (BANK_RATE - rate)
                return "MARITIME_TRADE", (*paid, RESOURCES[BANK_GET[detail]])
            case Move.ROBBER:
                theft = self._after(action)
                victim = (self.seat + DETAIL_OF[theft]) % self.game.players
                return "MOVE_ROBBER", (
                    self.chart.cubes[detail],
                    None if theft == NOTHING else self.theirs.colors[victim],
                )
            case Move.YEAR_OF_PLENTY:
                taken = []
                while (action := self._after(action)) != NOTHING:
                    taken.append(DETAIL_OF[action])
                return "PLAY_YEAR_OF_PLENTY", tuple(RESOURCES[resource] for resource in sorted(taken))
        return PLAIN_MOVES[move], None


class Match:
    """Our `policy` against three of the peer's `bot`: `ValueFunction` or `AlphaBeta`, with their default settings."""

    def __init__(self, policy: str, bot: str) -> None:
        from catanatron.players.minimax import AlphaBetaPlayer
        from catanatron.players.value import ValueFunctionPlayer

        self.policy = policy
        self.bot = {"ValueFunction": ValueFunctionPlayer, "AlphaBeta": AlphaBetaPlayer}[bot]
        self.ours = Effort()
        self.theirs = Effort()
        self.refused = 0

    def play(self, seed: int, seat: int) -> bool:
        """One game. Says whether our seat won it."""
        from catanatron import Color, Game

        game = Game([self.bot(color) for color in Color], seed=seed)
        guest = Guest(game, seat, self.policy, self.ours)
        while game.winning_color() is None and game.state.num_turns < TURN_LIMIT:
            ours = game.state.current_player_index == seat
            playable = game.playable_actions
            guest.follow(game.execute(guest.choose(playable) if ours else self._their_move(game, playable)))
        self.refused += guest.refused
        return game.winning_color() == game.state.colors[seat]

    def _their_move(self, game: Any, playable: list[Any]) -> Any:
        start = time.process_time()
        action = game.state.current_player().decide(game, playable)
        if len(playable) > 1:
            self.theirs.decisions += 1
            self.theirs.seconds += time.process_time() - start
        return action
