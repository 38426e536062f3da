"""The auction as a picture."""

from collections.abc import Sequence

from hagglegym.envs.viewing import seats
from hagglegym.envs.viewing.menu import Menu, amount_form
from hagglegym.envs.viewing.picture import Picture
from hagglegym.envs.viewing.scene import (
    FAINT,
    GOLD,
    INK,
    MARGIN,
    MUTED,
    SIDE,
    STAGE,
    WASH,
    WHITE,
    Group,
    Panel,
    Scene,
    box,
    clipped,
    line,
    text,
    titled,
    wrapped,
)
from hagglegym.envs.viewing.story import Line, Remark, Section, Step

RULES = {
    "first_price": "Each bidder knows its own value. The highest bid wins, and pays what it bid.",
    "second_price": "Each bidder knows its own value. The highest bid wins, and pays the next bid down.",
    "common_value": "All guess at one jar's worth. The highest bid wins, and pays what it bid.",
}
HEIGHT, BASE, TALLEST, LEFT = 440, 372, 310, 46
MOST_SHOWN = 12


class AuctionPicture(Picture):
    """A bidder sees only its own signal until the sale."""

    has_views = True

    def scene(self, viewer: int | None) -> Scene:
        state, form = self.state, self.game.settings.format
        result = (
            f"{self.names[state['winner']]} wins and pays {state['price']}" if state["sold"] else "the bids are sealed"
        )
        lines = [text(MARGIN, 42 + 18 * row, words, 12, MUTED) for row, words in enumerate(wrapped(RULES[form], 50, 3))]
        panels = self._bids(viewer), self.standings("Profit"), titled("The rule", SIDE, 98, lines)
        return Scene(f"{form.replace('_', ' ').capitalize()}  ·  {result}", panels)

    def remarks(self, step: Step, viewer: int | None) -> list[Remark]:
        state, winner = step.after, int(step.after["winner"])
        sale = Remark(winner, f"wins, and pays {state['price']} for what is worth {state['values'][winner]} to it.")
        return [
            sale,
            *(
                Remark(seat, f"bids {bid} on a {self._signal} of {state['signals'][seat]}.")
                for seat, bid in step.moves.items()
            ),
        ]

    def sections(self, seat: int) -> tuple[Section, ...]:
        figures = {self._signal: self.state["signals"][seat]}
        if self.state["sold"]:
            figures |= {"value": self.state["values"][seat], "bid": self.state["bids"][seat]}
        return (Section("Its bid", tuple(Line(name, str(figure), float(figure)) for name, figure in figures.items())),)

    def menu(self, seat: int, legal: Sequence[int]) -> Menu:
        signal = int(self.state["signals"][seat])
        return Menu(
            f"Your {self._signal} is {signal}. What do you bid?", form=amount_form("Bid", "Coins", legal, signal // 2)
        )

    def action_label(self, state: object, seat: int, action: int) -> str:
        return f"bid {action}"

    @property
    def _signal(self) -> str:
        return "guess" if self.config["common_value"] else "value"

    def _height(self, coins: float) -> float:
        return TALLEST * float(coins) / self.config["max_value"]

    def _bids(self, viewer: int | None) -> Panel:
        state, shapes = self.state, []
        for level in (self.config["max_value"] * quarter / 4 for quarter in range(5)):
            y = BASE - self._height(level)
            shapes += [line([(LEFT, y), (STAGE - MARGIN, y)], FAINT), text(LEFT - 7, y, f"{level:g}", 10, MUTED, "end")]
        for x, fill, word in (490, MUTED + "55", self._signal), (570, MUTED, "bid"):
            shapes += [box(x, 12, 12, 12, fill, 3), text(x + 18, 18, word, 11, MUTED)]
        # Of too many bidders, it shows the viewer and the highest bids.
        shown = sorted(sorted(self.seats, key=lambda seat: (seat != viewer, -state["bids"][seat]))[:MOST_SHOWN])
        width = (STAGE - MARGIN - LEFT) / len(shown)
        bidders = [self._bidder(seat, LEFT + width * (place + 0.5), width, viewer) for place, seat in enumerate(shown)]
        return titled(
            f"Bids against {self._signal}{'es' if self.config['common_value'] else 's'}",
            STAGE,
            HEIGHT,
            shapes,
            self._levels(viewer),
            *bidders,
        )

    def _levels(self, viewer: int | None) -> Group:
        state, levels, shapes = self.state, [], []
        if state["sold"]:
            levels.append(("price", state["price"], GOLD))
        if self.config["common_value"] and (state["sold"] or viewer is None):
            levels.append(("the jar", state["values"][0], INK))
        for place, (name, level, ink) in enumerate(levels):
            y, x = BASE - self._height(level), 380 - 110 * place
            shapes += [line([(LEFT, y), (STAGE - MARGIN, y)], ink, 2), line([(x, 18), (x + 14, 18)], ink, 2)]
            shapes.append(text(x + 20, 18, f"{name} {level}", 11, MUTED))
        return Group("levels", tuple(shapes))

    def _bidder(self, seat: int, x: float, width: float, viewer: int | None) -> Group:
        state, bar, colour = self.state, min(0.38 * width, 46), seats.colour(seat)
        known = state["sold"] or viewer in (None, seat)
        shapes = [
            *self.badge(seat, 0, 22, 11),
            text(0, 48, clipped(self.names[seat], int(width / 7.5)), 12, INK, "middle"),
        ]
        bars = (-bar - 1, state["signals"][seat], colour + "55", known), (1, state["bids"][seat], colour, state["sold"])
        for left, coins, fill, seen in bars:
            height = self._height(coins) if seen else 30
            shapes.append(box(left, -height, bar, height, fill if seen else WASH, 4))
            if height > 24:
                ink = WHITE if seen and fill == colour else INK
                shapes.append(
                    text(
                        left + bar / 2,
                        15 - height,
                        coins if seen else "?",
                        min(15, 0.55 * bar),
                        ink,
                        "middle",
                        bold=True,
                    )
                )
            else:
                shapes.append(text(left + bar / 2, -10 - height, coins, min(15, 0.55 * bar), INK, "middle", bold=True))
        return self.seat_group("bidder", seat, shapes, x, BASE)
