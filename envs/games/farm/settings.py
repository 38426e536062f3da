"""The farm's settings."""

from typing import Literal, Self

import pydantic

from hagglegym.envs.games.farm.state import BOTS_PER_PLOT, LONGEST_RANGE, MOST_UPGRADES, PLOT_TIERS, Kind
from hagglegym.envs.kit import Settings, fixed, setting


class FarmSettings(Settings):
    seconds: int = setting(600, "length of a season", 1, 1_000_000)
    layout: Literal["homestead", "remote", "scattered"] = setting("homestead", "the map of a plot")
    size: int = setting(1, "plots side by side, each with its own bots", 1, PLOT_TIERS[-1])

    water_bots: int = setting(3, "on each plot", 0, BOTS_PER_PLOT)
    harvest_bots: int = setting(2, "on each plot", 0, BOTS_PER_PLOT)
    biofuel_bots: int = setting(1, "on each plot", 0, BOTS_PER_PLOT)
    berry_bots: int = setting(1, "on each plot", 0, BOTS_PER_PLOT)
    feeder_bots: int = setting(1, "on each plot", 0, BOTS_PER_PLOT)
    waste_bots: int = setting(1, "on each plot", 0, BOTS_PER_PLOT)
    fertilizer_bots: int = setting(1, "on each plot", 0, BOTS_PER_PLOT)

    recharge_seconds: float = fixed(16.0, "that a recharge takes at the station", 0.1, 1000)
    idle_seconds: float = fixed(0.7, "that a bot idles after a recharge", 0, 1000)
    water_load: int = fixed(16, "water that a water bot carries at level 1", 1, 1000)
    plant_water: int = fixed(4, "water that a plant takes", 1, 1000)
    load: int = setting(6, "goods that any other bot carries at level 1", 1, 1000)
    speed: int = setting(150, "displayed speed at level 1, in hundredths of a tile a second", 1, 10_000)
    range: float = setting(8.0, "tiles from its station within which a bot works", 0, LONGEST_RANGE)
    cycles: int = setting(10, "jobs that a bot does on one charge", 1, 1000)
    work_seconds: float = setting(0.4, "for each plant or good that a job handles", 0.1, 100)
    pause_seconds: float = setting(2.0, "that waiting takes, or fitting an upgrade", 0.1, 100)
    storage_seconds: float = setting(1.0, "that loading or unloading takes", 0.1, 100)

    purse: int = setting(150, "coins at the start, for each plot", 0, 1_000_000)
    speed_price: int = setting(15, "the first price in the list for speed upgrades", 0, 100_000)
    capacity_price: int = setting(10, "the first price in the list for capacity upgrades", 0, 100_000)
    price_step: int = setting(5, "from one price in those lists to the next", 0, 100_000)
    tier_factor: float = fixed(1.0, "multiplies a price for each upgrade of that type that the buyer holds", 0.1, 5)
    max_upgrades: int = setting(5, "of each type on one bot", 0, MOST_UPGRADES)
    speed_step: int = setting(50, "displayed speed that an upgrade adds", 0, 10_000)
    capacity_step: float = setting(0.5, "share of the level 1 load that an upgrade adds", 0, 10)

    crop_price: int = setting(3, "coins for the cheapest of the five crops", 0, 1000)
    crop_price_step: int = setting(5, "from one crop to the next", 1, 1000)
    growth_seconds: float = setting(45.0, "that the cheapest crop takes to ripen", 0.1, 10_000)
    growth_step_seconds: float = setting(25.0, "more for each dearer crop", 0, 10_000)
    growth_spread: float = setting(0.2, "anything that ripens takes up to this share more or less time", 0, 0.9)
    fertilizer_boost: float = setting(4.0, "how many times as fast a fertilized patch grows", 1, 100)
    reserve: int = setting(6, "of each of the three cheapest crops that storage keeps unsold, for each plot", 0, 1000)
    berry_price: int = setting(5, "coins for a berry", 0, 1000)
    bush_berries: int = setting(3, "berries on a ripe bush", 1, 1000)
    bush_seconds: float = setting(30.0, "that a bush takes to bear again", 0.1, 10_000)
    meal: int = setting(2, "crops that a pen's animals eat at a time", 1, 1000)
    meal_waste: int = setting(6, "waste from a meal; each becomes fertilizer for one patch", 1, 1000)
    meal_seconds: float = setting(90.0, "from a meal to its waste", 0.1, 10_000)
    crop_fuel: int = setting(5, "biofuel from one crop", 1, 1000)
    tank: int = setting(15, "biofuel that the farm can hold, and starts with, for each plot", 1, 100_000)
    fuel_price: int = setting(12, "coins for each unit of upkeep that the tank can't pay", 0, 1000)

    @property
    def crew(self) -> list[Kind]:
        """The bots of one plot, in seat order."""
        return [kind for kind in Kind for _ in range(getattr(self, f"{kind.name.lower()}_bots"))]

    @pydantic.model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not 2 <= len(self.crew) <= BOTS_PER_PLOT:
            raise ValueError(f"water_bots and the other kinds must add up to between 2 and {BOTS_PER_PLOT}")
        if self.water_load < self.plant_water:
            raise ValueError("water_load must be at least plant_water")
        if self.tank * self.size < self.crop_fuel:
            raise ValueError("tank must have room for crop_fuel")
        return self
