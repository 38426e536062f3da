"""The auction's settings, and the game as the generic code knows it."""

from typing import Any, Literal, Self

import numpy as np
import pydantic

from hagglegym.envs.games.auction import rules
from hagglegym.envs.games.auction.picture import AuctionPicture
from hagglegym.envs.games.auction.rules import BIDDER_TIERS, state_layout
from hagglegym.envs.kit import Array, Feature, Features, Game, Record, Rules, Settings, fixed, setting


class AuctionSettings(Settings):
    format: Literal["first_price", "second_price", "common_value"] = fixed("first_price", "who pays what, and for what")
    players: int = fixed(4, "bidders", 2, BIDDER_TIERS[-1])
    max_value: int = setting(100, "the highest value, guess and bid", 1, 1000)
    guess_error: int = setting(20, "the most that a guess at the jar is off", 0, 500)

    @pydantic.model_validator(mode="after")
    def _guesses_fit(self) -> Self:
        if self.format == "common_value" and 2 * self.guess_error > self.max_value:
            raise ValueError("guess_error must be at most half of max_value")
        return self


class Auction(Game[AuctionSettings]):
    name = "auction"
    metric = "profit"
    symmetric = True
    picture = AuctionPicture
    defaults = AuctionSettings()
    rules = Rules.of(rules)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        s = self.settings
        self.players = s.players
        self.state = state_layout(self.capacity)
        self.config = s.record(second_price=s.format == "second_price", common_value=s.format == "common_value")
        self.features = Features(
            Feature(
                "signal",
                "this bidder's value, or its guess at the jar, as a share of `max_value`",
                unit="coins",
                scale=s.max_value,
            ),
            Feature("second_price", "1 in that format"),
            Feature("common_value", "1 in that format"),
        )
        self.actions = tuple(f"bid{coins}" for coins in range(s.max_value + 1))

    @property
    def capacity(self) -> int:
        return next(tier for tier in BIDDER_TIERS if tier >= self.players)

    def text(self, state: Record) -> str:
        lines: list[str] = [self.settings.format]
        for seat, agent in enumerate(self.agents):
            guess = f"  guess {state['signals'][seat]:3}" if self.settings.format == "common_value" else ""
            bid = f"  bid {state['bids'][seat]:3}" if state["sold"] else ""
            won = f"  wins and pays {state['price']}" if state["sold"] and state["winner"] == seat else ""
            lines.append(f"{agent}  value {state['values'][seat]:3}{guess}{bid}{won}")
        return "\n".join(lines)

    def describe(self, state: Record, seat: int) -> str:
        s, signal = self.settings, state["signals"][seat]
        price = "the second highest bid" if s.format == "second_price" else "its own bid"
        worth = (
            f"The lot is a jar, worth the same to all. A guess is off by up to {s.guess_error}. Yours is {signal}."
            if s.format == "common_value"
            else f"Each bidder's value is its own secret, from 0 to {s.max_value}. Yours is {signal}."
        )
        return (
            f"You are one of {s.players} bidders in a sealed auction. The highest bidder wins, and pays {price}. "
            f"Its profit is the lot's worth less that price, and the others get 0.\n{worth}\nThe move bidN bids N."
        )

    def hidden(self, states: Array, seats: Array) -> Array:
        """The lot's true worth to this bidder, then each following bidder's signal, as shares of `max_value`."""
        rows, rivals = np.arange(len(states)), (seats[:, None] + np.arange(1, self.players)) % self.players
        return (
            np.column_stack([states["values"][rows, seats], states["signals"][rows[:, None], rivals]])
            / self.settings.max_value
        )

    def statistics(self, states: Array) -> dict[str, Array]:
        won = states["winner"][:, None] == np.arange(self.players)
        price = np.broadcast_to(states["price"][:, None], won.shape)
        cursed = np.where(won, price > states["values"][:, : self.players], np.nan)
        return {"wins": won, "revenue": price, "wins_at_a_loss": cursed}
