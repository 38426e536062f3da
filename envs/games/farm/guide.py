"""The farm's rules and choices, in words for a person who has not read the docs."""

from hagglegym.envs.drawing import counted
from hagglegym.envs.games.farm.bots import capacity_with, gathers, upkeep
from hagglegym.envs.games.farm.state import CAPACITY, FIRST_JOB, FIRST_UPGRADE, RECHARGE, SPEED, STORAGE, WAIT, Kind
from hagglegym.envs.games.farm.text import kind_of
from hagglegym.envs.kit import Record

ROLES = {
    Kind.WATER: "It waters dry patches, which then grow.",
    Kind.HARVEST: "It picks ripe patches, and sells the crops at storage.",
    Kind.BIOFUEL: "It presses crops from storage into the biofuel that pays upkeep.",
    Kind.BERRY: "It picks ripe bushes, and sells the berries at storage.",
    Kind.FEEDER: "It brings crops from storage to the animals, which make waste.",
    Kind.WASTE: "It collects the animals' waste, which becomes fertilizer at storage.",
    Kind.FERTILIZER: "It spreads fertilizer, which makes a patch grow faster.",
}


def how_to_play(config: Record) -> tuple[str, ...]:
    return (
        f"Earn the farm as many coins as you can in {counted(config['seconds'], 'second')}. "
        "All bots are one team, and share the net income.",
        "Watered crops ripen and are picked. Crops and berries earn coins only once they are unloaded at storage. "
        "Some crops are pressed into biofuel, or fed to animals whose waste becomes fertilizer.",
        f"Each bot has one kind of job, and does {config['cycles']} on a charge. A recharge costs its upkeep in "
        f"biofuel, which is bought at {counted(config['fuel_price'], 'coin')} a unit if the tank is empty.",
        "Upgrades are paid from the common purse. Each adds 1 to the bot's upkeep.",
    )


def situation(state: Record, config: Record, seat: int) -> str:
    bot = state["bots"][seat]
    kind = kind_of(config, seat)
    load = "" if kind == Kind.FERTILIZER else f"carries {bot['carried']} of {bot['capacity']}, and "
    return f"{ROLES[kind]} It {load}has charge for {counted(bot['cycles'], 'job')}."


def hint(state: Record, config: Record, seat: int, action: int) -> str:
    bot = state["bots"][seat]
    kind = kind_of(config, seat)
    if action >= FIRST_JOB:
        job = bot["jobs"][action - FIRST_JOB]
        taken = "; a teammate is on the way" if state["spots"][job["spot"]]["claims"][kind] else ""
        return f"worth about {counted(round(job['worth']), 'coin')}{taken}"
    loading = "fill up with water" if kind == Kind.WATER else "load crops"
    larger = capacity_with(config, kind, int(bot["upgrades"][CAPACITY]) + 1)
    return {
        WAIT: f"Stay here for {config['pause_seconds']:g} s.",
        RECHARGE: f"Charge at your station for {config['recharge_seconds']:g} s. It costs {upkeep(bot)} biofuel.",
        STORAGE: f"Drive to the nearest, and {'unload' if gathers(kind) else loading}.",
        FIRST_UPGRADE + SPEED: f"Speed {bot['speed']} becomes {bot['speed'] + config['speed_step']}.",
        FIRST_UPGRADE + CAPACITY: f"Carry {larger}, not {bot['capacity']}.",
    }[action]
