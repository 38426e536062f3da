"""What a bot sees. Its size does not depend on the farm."""

from hagglegym.envs.games.farm.bots import travel_time, upgrade_price
from hagglegym.envs.games.farm.state import CAPACITY, LISTED, SPEED, TENTHS, UPGRADES, Kind
from hagglegym.envs.games.farm.storage import crops_in_stock, nearest_storage
from hagglegym.envs.kit import Feature, Features, Record, rule

LIMIT = 10.0  # scaled values stop here
PER_TEN_SECONDS = 1 / (10 * TENTHS)
PER_PURSE, PER_PRICE, PER_WORTH, PER_STOCK, PER_UPGRADE = 1 / 2000, 1 / 50, 1 / 20, 1 / 20, 1 / 4
PER_RATE = TENTHS / 5  # from coins a tenth

FEATURES = Features(
    Feature("time_left", "share of the season"),
    Feature("kind", f"one of: {', '.join(kind.name.lower() for kind in Kind)}", shape=(len(Kind),)),
    Feature("busy", "seconds until it is free / 10; while it is busy, all that follows `fertilizer` is 0", high=LIMIT),
    Feature("purse", "coins for each plot / 2,000", -LIMIT, LIMIT),
    Feature("crops", "in storage, for each plot / 20", high=LIMIT),
    Feature("fuel", "in the tank, for each plot / 20", high=LIMIT),
    Feature("fertilizer", "on the heap, for each plot / 20", high=LIMIT),
    Feature("cycles", "share of a charge that is left"),
    Feature("load", "share of its capacity"),
    Feature("upgrades", "that it holds / 4: speed, capacity", high=LIMIT, shape=(len(UPGRADES),)),
    Feature("prices", "of its next upgrades / 50", high=LIMIT, shape=(len(UPGRADES),)),
    Feature("station", "seconds to its station / 10", high=LIMIT),
    Feature("storage", "seconds to the nearest storage / 10", high=LIMIT),
    Feature("output", "the worth of its work so far, in coins a second / 5", high=LIMIT),
    Feature("waiting", "share of its time so far"),
    Feature("driving", "share of its time so far"),
    Feature("storing", "share of its time so far, on trips to storage"),
    Feature(
        "jobs",
        "the nearest spots in reach that have work for it, nearest first",
        shape=(LISTED,),
        parts=(
            Feature("listed", "1 where there is a job"),
            Feature("seconds", "to get there and do it / 10", high=LIMIT),
            Feature("worth", "coins / 20", high=LIMIT),
            Feature("rate", "its worth a second / 5", high=LIMIT),
            Feature("claimed", "1 if a bot of its kind is on the way there"),
        ),
    ),
)


@rule
def _capped(value: float) -> float:
    return min(value, LIMIT)


@rule
def observe(state: Record, config: Record, seat: int, observation: Record) -> None:
    busy, per_plot = state["free_at"][seat] - state["now"], config["per_plot"]
    observation["time_left"] = (config["season_tenths"] - state["now"]) / config["season_tenths"]
    observation["kind"][config["posts"][seat]["kind"]] = 1.0
    observation["busy"] = _capped(busy * PER_TEN_SECONDS)
    observation["purse"] = max(-LIMIT, _capped(state["purse"] * per_plot * PER_PURSE))
    observation["crops"] = _capped(crops_in_stock(state) * per_plot * PER_STOCK)
    observation["fuel"] = _capped(state["fuel"] * per_plot * PER_STOCK)
    observation["fertilizer"] = _capped(state["fertilizer"] * per_plot * PER_STOCK)
    if busy == 0:
        _observe_choices(state, config, seat, observation)


@rule
def _observe_choices(state: Record, config: Record, seat: int, observation: Record) -> None:
    bot, post = state["bots"][seat], config["posts"][seat]
    kind, place, diary, per_tenth = post["kind"], bot["place"], bot["diary"], 1.0 / max(state["now"], 1)
    observation["cycles"] = bot["cycles"] / config["cycles"]
    observation["load"] = bot["carried"] / bot["capacity"]
    for upgrade in range(SPEED, CAPACITY + 1):
        observation["upgrades"][upgrade] = bot["upgrades"][upgrade] * PER_UPGRADE
        observation["prices"][upgrade] = _capped(upgrade_price(state, config, bot, kind, upgrade) * PER_PRICE)
    observation["station"] = _capped(travel_time(config, bot, place, post["station"]) * PER_TEN_SECONDS)
    observation["storage"] = _capped(travel_time(config, bot, place, nearest_storage(config, place)) * PER_TEN_SECONDS)
    observation["output"] = _capped(diary["worth"] * per_tenth * PER_RATE)
    observation["waiting"] = diary["waiting"] * per_tenth
    observation["driving"] = diary["driving"] * per_tenth
    observation["storing"] = diary["storing"] * per_tenth
    for rank in range(bot["listed"]):
        job, shown = bot["jobs"][rank], observation["jobs"][rank]
        shown["listed"] = 1.0
        shown["seconds"] = _capped(job["tenths"] * PER_TEN_SECONDS)
        shown["worth"] = _capped(job["worth"] * PER_WORTH)
        shown["rate"] = _capped(job["worth"] / job["tenths"] * PER_RATE)
        shown["claimed"] = state["spots"][job["spot"]]["claims"][kind] > 0
