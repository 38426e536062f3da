"""The sealed-bid auction's state and rules. An action is a bid."""

import numpy as np

from hagglegym.envs.kit import (
    STREAM,
    Array,
    Record,
    Status,
    below,
    clear,
    derive,
    inlined_rule,
    layout,
    open_stream,
    rule,
)

BIDDER_TIERS = (4, 16, 256)
MOST_BIDDERS = BIDDER_TIERS[-1]
VALUES, LOTS = range(2)
NOBODY = UNKNOWN = -1

# All that one bidder was told of the last round. Every view of a seat reads this, and not the sale itself.
REPORT = layout(won=np.bool_, winner=np.int16, price=np.int16, highest_rival_bid=np.int16)


def state_layout(bidders: int) -> np.dtype:
    return layout(
        values=(np.int16, bidders),
        signals=(np.int16, bidders),  # what each bidder is told: its value, or its guess at the jar
        round=np.int32,  # rounds played
        bids=(np.int16, bidders),  # these four are of the last round
        winner=np.int16,
        price=np.int16,  # 0 if the lot went unsold
        reports=(REPORT, bidders),
        wins=(np.int32, bidders),  # these five are sums over the rounds
        wins_at_a_loss=(np.int32, bidders),
        revenue=np.int64,
        welfare=np.int64,
        best_welfare=np.int64,
        draws=STREAM,
        lots=STREAM,
    )


@rule
def reset(state: Record, config: Record, key: np.uint64) -> None:
    clear(state)
    open_stream(state["draws"], key, VALUES)
    open_stream(state["lots"], key, LOTS)
    for seat in range(config["players"]):
        report = state["reports"][seat]
        report["winner"] = report["price"] = report["highest_rival_bid"] = UNKNOWN
    _draw_values(state, config, config["least_jar"], config["most_jar"])


@inlined_rule
def _draw_values(state: Record, config: Record, least_jar: int, most_jar: int) -> None:
    draws, error, least = state["draws"], config["guess_error"], config["min_value"]
    jar = least_jar + below(draws, most_jar - least_jar + 1)
    for seat in range(config["players"]):
        if config["common_value"]:
            state["values"][seat], state["signals"][seat] = jar, jar - error + below(draws, 2 * error + 1)
        else:
            state["values"][seat] = state["signals"][seat] = least + below(draws, config["max_value"] - least + 1)


@rule
def must_act(state: Record, config: Record, seat: int) -> bool:
    return True


@rule
def legal(state: Record, config: Record, seat: int, mask: Array) -> None:
    for bid in range(len(mask)):
        mask[bid] = True


@rule
def default_action(state: Record, config: Record, seat: int) -> int:
    return 0


@rule
def step(state: Record, config: Record, bids: Array, rewards: Array) -> Status:
    highest = 0
    first_lot = int(state["round"]) * MOST_BIDDERS
    state["bids"][0] = bids[0]
    for seat in range(1, config["players"]):
        state["bids"][seat] = bids[seat]
        lot = derive(state["lots"]["counter"], first_lot + seat)
        lot_to_beat = derive(state["lots"]["counter"], first_lot + highest)
        if (bids[seat], lot) > (bids[highest], lot_to_beat):
            highest = seat
    _sell(state, config, highest)
    _settle(state, config, rewards)
    state["round"] += 1
    if state["round"] == config["rounds"]:
        return Status.FINISHED
    _draw_values(state, config, config["least_jar"], config["most_jar"])
    return Status.PLAYING


@inlined_rule
def _sell(state: Record, config: Record, highest: int) -> None:
    """Name the winner and the price, given who bid highest, and tell each bidder what `feedback` allows."""
    top, runner_up = int(state["bids"][highest]), 0
    for seat in range(config["players"]):
        runner_up = max(runner_up, 0 if seat == highest else int(state["bids"][seat]))
    winner, price = NOBODY, 0
    if top >= config["reserve"]:
        winner, price = highest, max(runner_up, config["reserve"]) if config["second_price"] else top
    state["winner"], state["price"] = winner, price
    for seat in range(config["players"]):
        report, won = state["reports"][seat], seat == winner
        report["won"] = won
        report["winner"] = winner if won or config["tells_bids"] else UNKNOWN
        report["price"] = price if won or config["tells_price"] else UNKNOWN
        report["highest_rival_bid"] = (runner_up if seat == highest else top) if config["tells_bids"] else UNKNOWN


@inlined_rule
def _settle(state: Record, config: Record, rewards: Array) -> None:
    highest_value = 0
    for seat in range(config["players"]):
        value, bid = int(state["values"][seat]), int(state["bids"][seat])
        highest_value = max(highest_value, value)
        if seat == state["winner"]:
            rewards[seat] = value - state["price"]
            state["revenue"] += state["price"]
            state["welfare"] += value
            state["wins"][seat] += 1
            state["wins_at_a_loss"][seat] += state["price"] > value
        elif config["all_pay"] and bid >= config["reserve"]:
            rewards[seat] = -bid
            state["revenue"] += bid
    state["best_welfare"] += highest_value


@rule
def resample(state: Record, config: Record, seat: int, key: np.uint64) -> None:
    """Hidden from a bidder: the others' signals, the jar, the lots, and whatever `feedback` leaves out."""
    signal, error = int(state["signals"][seat]), config["guess_error"]
    open_stream(state["draws"], key, VALUES)
    open_stream(state["lots"], key, LOTS)
    _draw_values(state, config, max(config["least_jar"], signal - error), min(config["most_jar"], signal + error))
    state["signals"][seat] = signal
    if not config["common_value"]:
        state["values"][seat] = signal
    if state["round"] > 0 and not config["tells_bids"]:
        _redraw_last_bids(state, config, seat)
    state["revenue"] = state["welfare"] = state["best_welfare"] = 0  # the sums would give past secrets away
    for other in range(config["players"]):
        state["wins"][other] = state["wins_at_a_loss"][other] = 0


@rule
def _redraw_last_bids(state: Record, config: Record, seat: int) -> None:
    """Any rivals' bids that would have led to this bidder's report. One of them, `rival`, is the highest of those."""
    draws, bids, report, players = state["draws"], state["bids"], state["reports"][seat], config["players"]
    own, price, won = int(bids[seat]), int(report["price"]), report["won"]
    sets_price = config["second_price"] and price > config["reserve"]  # a second bid did, and not the reserve
    if won:
        least, most = price if sets_price else 0, price
    elif price == UNKNOWN:
        least, most = own if own >= config["reserve"] else 0, config["max_value"]
    elif price < config["reserve"]:
        least, most = 0, config["reserve"] - 1
    else:
        least, most = price, config["max_value"] if config["second_price"] else price
    top = least + below(draws, most - least + 1)
    ceiling = min(top, price) if price >= config["reserve"] else top
    for other in range(players):
        if other != seat:
            bids[other] = below(draws, ceiling + 1)
    place = below(draws, players - 1)
    rival = (seat + 1 + place) % players
    bids[rival] = top
    if sets_price and not won and own != price:
        another_place = (place + 1 + below(draws, players - 2)) % (players - 1)
        bids[(seat + 1 + another_place) % players] = price
    _sell(state, config, seat if won or own > top else rival)
