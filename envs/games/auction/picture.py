"""The auction as a picture."""

from collections.abc import Sequence

from hagglegym.envs.drawing import (
    FAINT, GAP, GOLD, INK, MARGIN, MUTED, SIDE, STAGE, WASH, WHITE, Group, Line, Menu, Panel, Picture, Remark, Scene,
    Section, Step, amount_form, box, clipped, counted, line, seat_colour, text, titled, wrapped,
)  # fmt: skip

RULES = {
    "first_price": "Each bidder knows its own value. The highest bid wins, and pays what it bid.",
    "second_price": "Each bidder knows its own value. The highest bid wins, and pays the next bid down.",
    "common_value": "All guess at one jar's worth. The highest bid wins, and pays what it bid.",
}
HEIGHT, BASE, TALLEST, LEFT = 520, 452, 390, 46
SALE_HEIGHT = 190
MOST_SHOWN = 12


class AuctionPicture(Picture):
    """A bidder sees only its own signal until the sale, which ends the game and shows all."""

    has_views = True

    def scene(self, viewer: int | None) -> Scene:
        state, form = self.state, self.game.settings.format
        result = (
            f"{self.names[state['winner']]} wins and pays {state['price']}" if state["sold"] else "the bids are sealed"
        )
        profits = self.standings("Profit")
        panels = self._bids(viewer), profits, self._sale(max(HEIGHT - GAP - profits.height, SALE_HEIGHT))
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
        price = "the second highest bid" if self.config["second_price"] else "your bid"
        worth = "the jar's true worth" if self.config["common_value"] else signal
        prompt = (
            f"Your {self._signal} is {signal}. What do you bid?\n"
            f"If your bid is the highest, your profit is {worth} less {price}. Otherwise it is 0."
        )
        return Menu(prompt, form=amount_form("Bid", "Coins", legal, signal // 2))

    def how_to_play(self) -> Sequence[str]:
        settings = self.game.settings
        secrets = (
            f"A guess is off by up to {counted(settings.guess_error, 'coin')}, and each bidder knows only its own."
            if self.config["common_value"]
            else f"Each value is drawn from 0 to {settings.max_value}."
        )
        return (
            "Make the most profit: what the lot is worth to you, less the price. Those who don't win it get 0.",
            f"{settings.players} bidders each make one sealed bid. {RULES[settings.format]} A tie goes by lot.",
            f"{secrets} Everything is shown after the sale.",
        )

    def time_label(self, viewer: int | None) -> str:
        return "The sale"

    def leaders(self, viewer: int | None = None) -> list[int]:
        return self._foremost(viewer, len(super().leaders()))

    def _foremost(self, viewer: int | None, room: int) -> list[int]:
        """Of too many bidders: the viewer, the winner, and the highest bids."""
        bids, winner = self.state["bids"], self.state["winner"] if self.state["sold"] else None
        return sorted(sorted(self.seats, key=lambda seat: (seat != viewer, seat != winner, -bids[seat]))[:room])

    def action_label(self, state: object, seat: int, action: int) -> str:
        return f"bid {action}"

    @property
    def _signal(self) -> str:
        return "guess" if self.config["common_value"] else "value"

    def _sale(self, height: int) -> Panel:
        state, rule = self.state, wrapped(RULES[self.game.settings.format], 48, 3)
        shapes = [text(MARGIN, 42 + 18 * row, words, 12, MUTED) for row, words in enumerate(rule)]
        figures = {"price": state["price"], "worth to the winner": state["values"][state["winner"]]}
        width, middle = (SIDE - 2 * MARGIN - GAP) / 2, (height + 70) / 2
        for place, (name, coins) in enumerate(figures.items()):
            x = MARGIN + place * (width + GAP)
            shapes += [
                box(x, 86, width, height - 86 - MARGIN, WASH, 8),
                text(x + width / 2, middle - 10, coins if state["sold"] else "?", 38, INK, "middle", bold=True),
                text(x + width / 2, middle + 26, name, 12, MUTED, "middle"),
            ]
        return titled("The sale", SIDE, height, shapes)

    def _height(self, coins: float) -> float:
        return TALLEST * float(coins) / self.config["max_value"]

    def _bids(self, viewer: int | None) -> Panel:
        shapes = []
        for level in (self.config["max_value"] * quarter / 4 for quarter in range(5)):
            y = BASE - self._height(level)
            shapes += [line([(LEFT, y), (STAGE - MARGIN, y)], FAINT), text(LEFT - 7, y, f"{level:g}", 10, MUTED, "end")]
        for x, fill, word in (490, MUTED + "55", self._signal), (570, MUTED, "bid"):
            shapes += [box(x, 12, 12, 12, fill, 3), text(x + 18, 18, word, 11, MUTED)]
        shown = self._foremost(viewer, MOST_SHOWN)
        width = (STAGE - MARGIN - LEFT) / len(shown)
        bidders = [self._bidder(seat, LEFT + width * (place + 0.5), width, viewer) for place, seat in enumerate(shown)]
        return titled(
            f"Bids against {self._signal}{'es' if self.config['common_value'] else 's'}{self.cut_note(len(shown))}",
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
            y, x = BASE - self._height(level), 385 - 110 * place
            shapes += [line([(LEFT, y), (STAGE - MARGIN, y)], ink, 2), line([(x, 18), (x + 14, 18)], ink, 2)]
            shapes.append(text(x + 20, 18, f"{name} {level}", 11, MUTED))
        return Group("levels", tuple(shapes))

    def _bidder(self, seat: int, x: float, width: float, viewer: int | None) -> Group:
        state, bar, colour = self.state, min(0.38 * width, 46), seat_colour(seat)
        known = state["sold"] or viewer in (None, seat)
        shapes = [
            *self.badge(seat, 0, 22, 11),
            text(0, 48, clipped(self.names[seat], int(width / 9)), 13, INK, "middle"),
        ]
        bars = (-bar - 1, state["signals"][seat], colour + "55", known), (1, state["bids"][seat], colour, state["sold"])
        for left, coins, fill, seen in bars:
            height = self._height(coins) if seen else 30
            shapes += [box(left, -height, bar, height, coat, 4) for coat in (WHITE, fill if seen else WASH)]
            inside = height > 24
            y, ink = (15 if inside else -10) - height, WHITE if inside and seen and fill == colour else INK
            shapes.append(text(left + bar / 2, y, coins if seen else "?", min(17, 0.55 * bar), ink, "middle", True))
        return self.seat_group("bidder", seat, shapes, x, BASE)
