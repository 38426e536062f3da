"""The sealed-bid auction's state and rules. An action is a bid."""

import numpy as np

from hagglegym.envs.kit import STREAM, Array, Record, Status, below, clear, layout, open_stream, rule, uniform_for

BIDDER_TIERS = (4, 16, 256)
VALUES, LOTS = range(2)


def state_layout(bidders: int) -> np.dtype:
    return layout(
        values=(np.int16, bidders),
        signals=(np.int16, bidders),  # what each bidder is told: its value, or its guess at the jar
        bids=(np.int16, bidders),
        winner=np.int16,
        price=np.int16,
        sold=np.bool_,
        draws=STREAM,
        lots=STREAM,
    )


@rule
def reset(state: Record, config: Record, key: np.uint64) -> None:
    clear(state)
    open_stream(state["draws"], key, VALUES)
    open_stream(state["lots"], key, LOTS)
    _draw_values(state, config, config["guess_error"], config["max_value"] - config["guess_error"])


@rule
def _draw_values(state: Record, config: Record, least_jar: int, most_jar: int) -> None:
    draws, error = state["draws"], config["guess_error"]
    jar = least_jar + below(draws, most_jar - least_jar + 1)
    for seat in range(config["players"]):
        if config["common_value"]:
            state["values"][seat], state["signals"][seat] = jar, jar - error + below(draws, 2 * error + 1)
        else:
            state["values"][seat] = state["signals"][seat] = below(draws, config["max_value"] + 1)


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
    winner, runner_up = 0, 0
    state["bids"][0] = bids[0]
    for seat in range(1, config["players"]):
        state["bids"][seat] = bids[seat]
        runner_up = max(runner_up, min(bids[seat], bids[winner]))
        if (bids[seat], uniform_for(state["lots"], seat)) > (bids[winner], uniform_for(state["lots"], winner)):
            winner = seat
    state["winner"], state["sold"] = winner, True
    state["price"] = runner_up if config["second_price"] else bids[winner]
    rewards[winner] = state["values"][winner] - state["price"]
    return Status.FINISHED


@rule
def observe(state: Record, config: Record, seat: int, observation: Record) -> None:
    observation["signal"] = state["signals"][seat] / config["max_value"]
    observation["second_price"] = config["second_price"]
    observation["common_value"] = config["common_value"]


@rule
def resample(state: Record, config: Record, seat: int, key: np.uint64) -> None:
    """Hidden from a bidder: the others' signals, the jar, and the lots."""
    signal, error = int(state["signals"][seat]), config["guess_error"]
    open_stream(state["draws"], key, VALUES)
    open_stream(state["lots"], key, LOTS)
    _draw_values(state, config, max(error, signal - error), min(config["max_value"] - error, signal + error))
    state["signals"][seat] = signal
    if not config["common_value"]:
        state["values"][seat] = signal
