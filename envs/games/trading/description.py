"""The trading game in words, as one seat knows it."""

from collections.abc import Iterable, Iterator

from hagglegym.envs.games.trading.board import PORT_NAMES, TERRAIN_NAMES
from hagglegym.envs.games.trading.geometry import EDGE_VERTICES, HEX_VERTICES, PORT_VERTICES, VERTICES, has
from hagglegym.envs.games.trading.pieces import BUILD_NAMES, CARD_NAMES, COST, NOBODY, RESOURCE_NAMES
from hagglegym.envs.games.trading.state import points, seat_at
from hagglegym.envs.games.trading.text import headline, seat_line
from hagglegym.envs.games.trading.words import cards_in_words, name, table_talk
from hagglegym.envs.kit import Record

MOVES = (
    "A move's number is a vertex for a settlement or a city, an edge for a road, and a hex for the robber. "
    "In bank_A_for_B and terms_A_for_B you give A and get B."
)
MOVE_NOTES = {
    "terms_*": "terms_A_for_B offers, or counters with, your cards A for their cards B. Each side is 1 to 3 of "
    f"{', '.join(RESOURCE_NAMES)}, joined by +, with at most 4 cards in all. You must hold A, no resource may be on "
    "both sides, and a counter must differ from the offer.",
    "request_*": "tell the table which resource you are looking for.",
    "ask_*": "choose who hears your offer.",
    "reason_*": "say that the swap completes that build, that the cards are spare, or that it blocks a threat.",
    "decline_*": "turn the offer down, with that reason.",
    "close_*": "make the swap with that rival, on the terms that it accepted or countered with.",
    "bank_*": "bank_A_for_B gives the bank resource A at your rate, if you hold that many, for one of resource B.",
}
TOPICS = {"bargaining": ("terms_*", "request_*", "ask_*", "reason_*", "accept", "decline_*", "close_*", "withdraw")}


def describe(state: Record, config: Record, seat: int) -> str:
    player = state["seats"][seat]
    places = range(1, config["players"])
    rivals = ", ".join(f"rival{place} is {name(seat_at(config, seat, place))}" for place in places)
    costs = "; ".join(
        f"{build}: {cards_in_words(cost, joint=', ')}" for build, cost in zip(BUILD_NAMES, COST, strict=True)
    )
    return "\n".join(
        [
            f"You are {name(seat)} in a settlers board game, where {config['points']} points win. {rivals}.",
            f"Costs are {costs}. {MOVES}",
            *_board(state),
            *(f"{seat_line(state, other)}\n  {_pieces(state, other)}" for other in range(config["players"])),
            f"The bank has {cards_in_words(state['bank'], joint=', ')}, and {state['deck_size']} development cards.",
            f"You have {points(state, seat)} points, and hold {cards_in_words(player['hand'], joint=', ')}.",
            f"Your development cards: {cards_in_words(player['cards'], CARD_NAMES, ', ')}.",
            headline(state),
            *table_talk(state),
        ]
    )


def _board(state: Record) -> Iterator[str]:
    board = state["board"]
    for place, corners in enumerate(HEX_VERTICES):
        terrain = f"{TERRAIN_NAMES[board['terrain'][place]]} {board['number'][place] or ''}".strip()
        yield f"hex {place}: {terrain}, vertices {_numbers(corners)}" + (
            ", with the robber" if state["robber"] == place else ""
        )
    ports = zip(board["ports"], PORT_VERTICES, strict=True)
    yield "Ports: " + ", ".join(f"{PORT_NAMES[kind]} at {_numbers(ends)}" for kind, ends in ports)
    free = (edge for edge, owner in enumerate(state["road_owner"]) if owner == NOBODY)
    yield "Free edges, with their vertices: " + ", ".join(f"{edge} ({_ends(edge)})" for edge in free)


def _pieces(state: Record, seat: int) -> str:
    player = state["seats"][seat]
    towns = (
        f"{kind}: {_numbers(vertex for vertex in range(VERTICES) if has(player[kind], vertex))}"
        for kind in ("settlements", "cities")
    )
    roads = _numbers(_ends(edge) for edge, owner in enumerate(state["road_owner"]) if owner == seat)
    return f"{'; '.join(towns)}; roads: {roads}"


def _ends(edge: int) -> str:
    return "-".join(map(str, EDGE_VERTICES[edge]))


def _numbers(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers)) or "none"
