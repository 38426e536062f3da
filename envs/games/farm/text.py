"""The farm as text."""

from hagglegym.envs.games.farm.bots import upgrade_price, upkeep
from hagglegym.envs.games.farm.state import CROPS, TENTHS, UPGRADES, Kind, Site, Task
from hagglegym.envs.kit import Record

LEGEND = ". dry   , growing   * ripe   b/B bush   a/A pen   P press   S storage   digits: a bot's seat, last digit"
BRIEFING = (
    "All bots share the farm's net income. Watered crops ripen, and earn coins once a harvest bot unloads them. "
    "jobN takes that job, and uses a work cycle. storage loads or unloads at the nearest storage. "
    "recharge restores the cycles and costs upkeep, which each upgrade raises by 1."
)
DEEDS = {
    Kind.WATER: "water {units} {crop}",
    Kind.HARVEST: "harvest {units} {crop}",
    Kind.BIOFUEL: "press {units} into biofuel",
    Kind.BERRY: "pick {units} from a bush",
    Kind.FEEDER: "feed {units} to a pen",
    Kind.WASTE: "collect {units} waste",
    Kind.FERTILIZER: "fertilize the {crop}",
}


def kind_of(config: Record, seat: int) -> Kind:
    return Kind(config["posts"][seat]["kind"])


def deed(state: Record, config: Record, seat: int, job: Record) -> str:
    return DEEDS[kind_of(config, seat)].format(units=job["units"], crop=CROPS[state["spots"][job["spot"]]["crop"]])


def doing(state: Record, seat: int) -> str:
    bot = state["bots"][seat]
    if state["free_at"][seat] == state["now"]:
        return "free"
    if bot["arrives_at"] > state["now"]:
        return {Task.WORKING: "to a job", Task.STORING: "to storage", Task.RECHARGING: "to station"}[bot["task"]]
    return "at storage" if bot["task"] == Task.STORING else Task(bot["task"]).name.lower()


def position(state: Record, config: Record, seat: int) -> tuple[float, float]:
    """In tiles. The rules know only where a bot set off and when it arrives."""
    bot = state["bots"][seat]
    start = config["places"][bot["origin"]]
    goal = config["places"][bot["place"]]
    ahead = max(0, bot["arrives_at"] - state["now"]) / max(1, bot["arrives_at"] - bot["left_at"])
    return float(goal["x"] + ahead * (start["x"] - goal["x"])), float(goal["y"] + ahead * (start["y"] - goal["y"]))


def is_ripe(state: Record, spot: Record) -> bool:
    return bool(spot["holding"] > 0 and spot["ripe_at"] <= state["now"])


def price_for(state: Record, config: Record, seat: int, upgrade: int) -> int:
    return upgrade_price(state, config, state["bots"][seat], kind_of(config, seat), upgrade)


def text(state: Record, config: Record) -> str:
    lines = [_summary(state, config), *_land(state, config), LEGEND, ""]
    for seat, bot in enumerate(state["bots"][: config["players"]]):
        lines.append(f"{seat:3} {kind_of(config, seat).name.lower():<10}  {doing(state, seat):<10}  {_outfit(bot)}")
    return "\n".join(lines)


def describe(state: Record, config: Record, seat: int) -> str:
    bot = state["bots"][seat]
    kind = kind_of(config, seat)
    prices = (f"upgrade_{name} costs {price_for(state, config, seat, number)}" for number, name in enumerate(UPGRADES))
    lines = [
        f"You are a {kind.name.lower()} bot on a farm. {BRIEFING}",
        f"{_summary(state, config)}.",
        f"You are {doing(state, seat)}: {_outfit(bot)}.",
        f"{', and '.join(prices)}.",
    ]
    for rank, job in enumerate(bot["jobs"][: bot["listed"]]):
        claimed = " A teammate is on the way there." if state["spots"][job["spot"]]["claims"][kind] else ""
        figures = f"It takes {job['tenths'] / TENTHS:.1f} s, and is worth about {job['worth']:.1f} coins."
        lines.append(f"job{rank}: {deed(state, config, seat, job)}. {figures}{claimed}")
    return "\n".join(lines)


def _summary(state: Record, config: Record) -> str:
    return (
        f"{state['now'] / TENTHS:.1f} of {config['seconds']} s, purse {state['purse']}, "
        f"crops {state['stock'].sum()}, biofuel {state['fuel']}, fertilizer {state['fertilizer']}"
    )


def _outfit(bot: Record) -> str:
    load = f"load {bot['carried']}/{bot['capacity']}"
    return f"{load}, speed {bot['speed']}, cycles left {bot['cycles']}, upkeep {upkeep(bot)}"


def _mark(state: Record, site: Site, spot: Record) -> str:
    if site == Site.PATCH:
        return "." if spot["wanted"] else "*" if is_ripe(state, spot) else ","
    mark = {Site.BUSH: "b", Site.PEN: "a", Site.PRESS: "P", Site.STORAGE: "S"}[site]
    return mark.upper() if is_ripe(state, spot) else mark


def _land(state: Record, config: Record) -> list[str]:
    tiles = [[" "] * config["width"] for _ in range(config["height"])]
    for place, spot in zip(config["places"], state["spots"][: config["spot_count"]], strict=False):
        left = int(place["x"] - place["width"] / 2)
        top = int(place["y"] - place["height"] / 2)
        for row in tiles[top : top + place["height"]]:
            row[left : left + place["width"]] = _mark(state, Site(place["site"]), spot) * place["width"]
    for seat in range(config["players"]):
        x, y = position(state, config, seat)
        tiles[int(y)][int(x)] = str(seat)[-1]
    return [" ".join(row).rstrip() for row in tiles]
