"""The market's settings."""

from typing import Self

import pydantic

from hagglegym.envs.kit import Settings, fixed, setting

STANDARD_FLEET = 8
LARGEST_FLEET = 256
FURTHEST_FROM_CHARGER = 21  # cells, on the floor of any fleet


class MarketSettings(Settings):
    players: int = setting(STANDARD_FLEET, "robots; the floor and the job rate grow with them", 2, LARGEST_FLEET)
    ticks: int = setting(400, "length of a shift", 1, 10_000_000)

    distance_rate: float = fixed(0.22, "credits a cell in the distance term", 0, 100)
    drain: float = fixed(0.052, "kWh that a robot burns a cell", 0, 10)
    congestion_rate: float = fixed(4.0, "credits in the congestion term at full crowding", 0, 1000)
    opportunity_rate: float = fixed(0.15, "credits in the opportunity term for each open job", 0, 100)
    opportunity_cap: float = fixed(2.0, "the most that the opportunity term can be", 0, 1e6)
    reserve_cells: int = fixed(14, "cells of charge that must remain after a job and the way to a charger", 0, 1000)
    margin: float = setting(5.0, "credits in the margin term", 0, 1000)
    wear: float = setting(0.22, "credits that driving a cell really costs", 0, 100)

    drain_spread: float = setting(0.0, "each robot's own drain is within this share of `drain`, either way", 0, 1)
    margin_spread: float = setting(0.0, "each robot's own margin is within this share of `margin`, either way", 0, 1)
    observe_traits: bool = setting(False, "add the robot's own `drain` and `margin` to the end of its observation")

    job_rate: float = setting(0.33, "jobs that arrive a tick for every eight robots", 0, 1.5)
    base_reward: float = setting(8.0, "credits in every job's reward", 1, 1000)
    haul_reward: float = setting(0.9, "credits of reward for each cell of the haul", 0, 100)
    reward_spread: float = setting(10.0, "width of the uniform draw added to a reward", 0, 1000)
    auction_ticks: int = setting(12, "length of an auction", 1, 1000)
    windows: int = setting(3, "auctions without a bid before a job lapses", 1, 100)
    extension: int = setting(0, "ticks that an auction stays open after any bid; 0 is a hard close", 0, 1000)

    speed: float = setting(3.0, "cells a tick in an empty aisle", 0.1, 100)
    slowdown: float = setting(0.5, "share of its speed that a robot loses at full crowding", 0, 0.99)
    crowd_radius: int = setting(5, "cells within which another robot crowds this one", 0, 1000)
    crowd_weight: float = setting(0.3, "crowding for each robot that near, up to 1 in all", 0, 1)

    battery: float = setting(10.0, "kWh in a full battery", 0.01, 10_000)
    lowest_start: float = setting(0.6, "batteries start between this share and full", 0, 1)
    charge_rate: float = setting(1.0, "kWh a tick at a charger", 0.01, 10_000)
    power_price: float = setting(3.4, "credits a kWh to which the spot price reverts", 0.01, 1000)
    reversion: float = setting(0.1, "share of the gap that the spot price closes a tick", 0, 1)
    price_noise: float = setting(
        0.08, "the most that noise moves the spot price a tick, as a share of `power_price`", 0, 1
    )
    scarce_chance: float = setting(0.005, "chance a tick that a scarce spell begins", 0, 1)
    scarce_ticks: float = setting(25.0, "mean length of a scarce spell", 1, 1e6)
    scarce_factor: float = setting(2.0, "how many times dearer power gets in a scarce spell", 1, 100)

    accrual: bool = setting(False, "pay out the change in net worth each tick; the episode's sum is the same")

    @pydantic.model_validator(mode="after")
    def _battery_is_of_use(self) -> Self:
        cells = FURTHEST_FROM_CHARGER + self.reserve_cells
        if self.battery < cells * self.drain * (1 + self.drain_spread):
            drain = "the highest drain that drain_spread allows" if self.drain_spread else "this drain"
            raise ValueError(f"battery must last {cells} cells at {drain}, to reach a charger with the reserve")
        return self
