"""The trading game as text. It shows what the whole table sees, and no hidden card."""

import numpy as np

from hagglegym.envs.drawing import counted
from hagglegym.envs.games.trading.board import PORT_NAMES, TERRAIN_NAMES
from hagglegym.envs.games.trading.geometry import EDGE_VERTICES, HEX_AT, PORT_VERTICES, VERTEX_AT, Hex, has
from hagglegym.envs.games.trading.pieces import NOBODY
from hagglegym.envs.games.trading.state import Phase, points, public_points
from hagglegym.envs.games.trading.words import cards_in_words, name, table_talk
from hagglegym.envs.kit import Record

LEGEND = "s0 settlement   C0 city   0 road, each of player_0   (R) robber"
WIDTH = 80
HEIGHT = 37
HEX_WIDTH = 12
ROW_HEIGHT = 6
PORT_OFFSHORE = 0.5  # of the way from the shore to the middle of the sea hex


def _centre(*hexes: Hex) -> np.ndarray:
    q, r = np.mean(hexes, axis=0)
    return np.array([WIDTH // 2 + (q + r / 2) * HEX_WIDTH, HEIGHT // 2 + r * ROW_HEIGHT])


_CORNERS = np.array([_centre(*at) for at in VERTEX_AT])


def text(state: Record, config: Record) -> str:
    seats = [seat_line(state, seat) for seat in range(config["players"])]
    bank = f"bank: {cards_in_words(state['bank'], joint=', ')}; {state['deck_size']} development cards"
    return "\n".join([headline(state), *_island(state), LEGEND, "", *seats, bank, *table_talk(state)])


def headline(state: Record) -> str:
    if state["winner"] != NOBODY:
        return f"{name(state['winner'])} wins with {points(state, state['winner'])} points"
    if state["phase"] == Phase.OVER:
        return f"no winner after {counted(state['turns'], 'turn')}"
    rolled = f"   rolled {state['roll']}" if state["roll"] else ""
    return f"turn {state['turns'] + 1}   {name(state['turn'])}   {Phase(state['phase']).name.lower()}{rolled}"


def seat_line(state: Record, seat: int) -> str:
    player = state["seats"][seat]
    return (
        f"{name(seat)}  {public_points(state, seat):2} points  "
        f"road {player['road_length']:2}{'*' if state['road_holder'] == seat else ' '}  "
        f"knights {player['knights']}{'*' if state['army_holder'] == seat else ' '}  "
        f"{player['card_count']} development  "
        f"{player['hand_size']:2} cards, known: {cards_in_words(player['known'], joint=', ')}"
    )


def _island(state: Record) -> list[str]:
    canvas = np.full((HEIGHT, WIDTH), " ")
    board = state["board"]

    def write(at: np.ndarray, word: str, down: int = 0) -> None:
        left = round(at[0]) - len(word) // 2
        canvas[round(at[1]) + down, left : left + len(word)] = list(word)

    for place, at in enumerate(HEX_AT):
        write(_centre(at), TERRAIN_NAMES[board["terrain"][place]], down=-1)
        write(_centre(at), str(board["number"][place] or ""))
        write(_centre(at), "(R)" if state["robber"] == place else "", down=1)
    for ends, owner in zip(_CORNERS[EDGE_VERTICES], state["road_owner"], strict=True):
        run, fall = ends[1] - ends[0]
        write(ends.mean(axis=0), str(owner) if owner != NOBODY else "|" if abs(run) < 1 else "\\/"[int(run * fall < 0)])
    for vertex, at in enumerate(_CORNERS):
        write(at, ".")
        for seat, player in enumerate(state["seats"]):
            if has(player["settlements"] | player["cities"], vertex):
                write(at, f"{'C' if has(player['cities'], vertex) else 's'}{seat}")
    for ends, kind in zip(PORT_VERTICES, board["ports"], strict=True):
        (sea,) = set(VERTEX_AT[ends[0]]) & set(VERTEX_AT[ends[1]]) - set(HEX_AT)
        shore = _CORNERS[ends].mean(axis=0)
        write(shore + PORT_OFFSHORE * (_centre(sea) - shore) * (2, 1), f"<{PORT_NAMES[kind]}>")
    return "\n".join("".join(row).rstrip() for row in canvas).strip("\n").splitlines()
