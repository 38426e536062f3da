"""The moves that a person is offered in the trading game."""

from collections.abc import Sequence

from hagglegym.envs.drawing import Button, Field, Form, Group, Menu
from hagglegym.envs.games.trading import art, words
from hagglegym.envs.games.trading.actions import BANK_GET, BANK_GIVE, DETAIL_OF, MOVE_OF, Move, Reason, Refusal
from hagglegym.envs.games.trading.bargaining import terms_asked, terms_with
from hagglegym.envs.games.trading.geometry import has
from hagglegym.envs.games.trading.pieces import RESOURCE_NAMES, RESOURCES
from hagglegym.envs.games.trading.state import Phase, seat_at
from hagglegym.envs.games.trading.terms import GET, GIVE, MOST_CARDS, SHAPES
from hagglegym.envs.kit import Record

PROMPTS = {
    Phase.SETUP_SETTLEMENT: "Click a corner for your settlement.",
    Phase.SETUP_ROAD: "Click an edge for your road.",
    Phase.ROLL: "Roll, or play a card first.",
    Phase.DISCARD: "Discard {owes} more.",
    Phase.ROBBER: "Click a hex for the robber.",
    Phase.STEAL: "Pick a victim.",
    Phase.MAIN: "Your turn.{rings}",
    Phase.FREE_ROAD: "Click an edge for your free road.",
    Phase.PLENTY: "Take a card from the bank.",
    Phase.RECIPIENTS: "Whom do you ask?",
    Phase.REASON: "What do you tell them?",
    Phase.ANSWER: "{proposer} offers you {terms}. {reason}",
    Phase.CLOSE: "The answers are in.",
}
PLAIN = {
    Move.ROLL: ("", "Roll"),
    Move.END_TURN: ("", "End turn"),
    Move.BUY_CARD: ("", "Buy a development card"),
    Move.KNIGHT: ("Play a card", "Knight"),
    Move.ROAD_BUILDING: ("Play a card", "Road building"),
    Move.YEAR_OF_PLENTY: ("Play a card", "Year of plenty"),
    Move.ACCEPT: ("", "Accept"),
    Move.WITHDRAW: ("", "Withdraw"),
}
BY_RESOURCE = {Move.MONOPOLY: "Play a monopoly on", Move.TAKE: "", Move.DISCARD: "", Move.REQUEST: "Say that you want"}
ON_THE_BOARD = (Move.SETTLEMENT, Move.CITY, Move.ROAD, Move.ROBBER)
TERMS_HINT = (
    f"Swap {', '.join(f'{given} for {got}' for given, got in SHAPES)}, with no resource on both sides. "
    "A counter must differ from the offer."
)


def menu(state: Record, config: Record, names: Sequence[str], seat: int, legal: Sequence[int]) -> Menu:
    offer, rivals = state["offer"], [seat_at(config, seat, place) for place in range(config["players"])]
    spots = [_spot(action) for action in legal if MOVE_OF[action] in ON_THE_BOARD]
    prompt = PROMPTS[state["phase"]].format(
        rings=" Click a ring on the board to build there." if spots else "",
        owes=state["seats"][seat]["owes"],
        proposer=names[state["turn"]],
        terms=words.terms_in_words(offer["terms"]),
        reason=f"“{words.REASONS[offer['reason']]}”" if offer["reason"] else "",
    )
    buttons = [
        Button(*_wording(state, names, rivals, Move(MOVE_OF[action]), int(DETAIL_OF[action])), action)
        for action in legal
        if MOVE_OF[action] not in (*ON_THE_BOARD, Move.TERMS)
    ]
    return Menu(prompt, buttons, _composer(state, seat, [a for a in legal if MOVE_OF[a] == Move.TERMS]), spots)


def _wording(state: Record, names: Sequence[str], rivals: list[int], move: Move, detail: int) -> tuple[str, str]:
    """A button's heading and label. `rivals` are the seats by their place, the person first."""
    if move in PLAIN:
        return PLAIN[move]
    if move in BY_RESOURCE:
        return BY_RESOURCE[move], RESOURCE_NAMES[detail]
    if move == Move.BANK:
        give = BANK_GIVE[detail]
        rate = state["seats"][rivals[0]]["rates"][give]
        return f"Give the bank {rate} {RESOURCE_NAMES[give]} for", RESOURCE_NAMES[BANK_GET[detail]]
    if move == Move.ASK:
        asked = [names[rival] for place, rival in enumerate(rivals[1:]) if has(detail, place)]
        return "", "Everyone" if len(asked) == len(rivals) - 1 > 1 else " and ".join(asked)
    if move == Move.REASON:
        return "", words.REASONS.get(Reason(detail), "No reason")
    if move == Move.DECLINE:
        return ("Decline with a reason", words.REFUSALS[Refusal(detail)]) if detail else ("", "Decline")
    rival = rivals[detail]
    if move == Move.STEAL:
        return "", names[rival]
    return "", f"Give {names[rival]} {words.terms_in_words(terms_with(state, rival))}"


def _spot(action: int) -> Group:
    move, place = MOVE_OF[action], DETAIL_OF[action]
    if move == Move.ROBBER:
        x, y = art.HEXES[place]
        return art.spot((x, y + 11), 23, f"Move the robber to hex {place}", action)
    if move == Move.ROAD:
        return art.spot(art.between(*art.EDGES[place]), 7, f"Build a road on edge {place}", action)
    piece, radius = ("city", 18) if move == Move.CITY else ("settlement", 9)
    return art.spot(art.CORNERS[place], radius, f"Build a {piece} on vertex {place}", action)


def _composer(state: Record, seat: int, actions: list[int]) -> Form | None:
    """A counter starts from the offer that it answers."""
    if not actions:
        return None
    countering, hand = state["phase"] == Phase.ANSWER, state["seats"][seat]["hand"].clip(max=MOST_CARDS).tolist()
    give, get = (side[terms_asked(state)].tolist() if countering else [0] * RESOURCES for side in (GIVE, GET))
    fields = [
        *(
            Field("You give", name, most, min(n, most))
            for name, most, n in zip(RESOURCE_NAMES, hand, give, strict=True)
        ),
        *(Field("You get", name, MOST_CARDS, n) for name, n in zip(RESOURCE_NAMES, get, strict=True)),
    ]
    by_counts = {",".join(map(str, [*GIVE[DETAIL_OF[action]], *GET[DETAIL_OF[action]]])): action for action in actions}
    return Form("Counter" if countering else "Offer", fields, by_counts, TERMS_HINT)
