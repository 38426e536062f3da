"""One tiny game with a puzzle for each ability of a learner. Solved, each pays 1 a game, and otherwise about a half."""

from enum import IntEnum

import numpy as np

from hagglegym.envs.kit import (
    STREAM,
    Feature,
    Features,
    Game,
    Rules,
    Settings,
    Status,
    below,
    clear,
    layout,
    open_stream,
    rule,
    setting,
)

STEPS, PAIRS = 5, 6


class Puzzle(IntEnum):
    DELAY = 0  # the first action is paid in the last step, and nothing shows which it was
    MEMORY = 1  # the last action must repeat a cue that only the first step showed
    MASKS = 2  # only the mask tells which pair of actions is open, and its second one pays
    OTHERS_TURN = 3  # seat 0 moves once, and is paid when seat 1's last move ends the game
    TRUNCATION = 4  # action 1 pays 0.2 and goes on for ever, and action 0 pays 0.5 and ends the game
    SECRET = 5  # the reward is the other seat's cue, whatever is played


class PuzzleSettings(Settings):
    puzzle: int = setting(0, "which")


@rule
def reset(state, config, key):
    clear(state)
    open_stream(state["luck"], key, 0)
    state["cue"], state["pair"] = below(state["luck"], 2), below(state["luck"], PAIRS)


@rule
def must_act(state, config, seat):
    return seat == int(config["puzzle"] == Puzzle.OTHERS_TURN and state["time"] > 0)


@rule
def default_action(state, config, seat):
    return 2 * state["pair"] if config["puzzle"] == Puzzle.MASKS else 0


@rule
def legal(state, config, seat, mask):
    mask[default_action(state, config, seat)] = mask[default_action(state, config, seat) + 1] = True


@rule
def step(state, config, actions, rewards):
    puzzle, choice = config["puzzle"], actions[0] % 2
    if puzzle == Puzzle.TRUNCATION:
        rewards[0] = 0.2 if choice else 0.5
        return Status.PLAYING if choice else Status.FINISHED
    if puzzle == Puzzle.MASKS or puzzle == Puzzle.SECRET:
        rewards[0] = choice if puzzle == Puzzle.MASKS else state["cue"]
        return Status.FINISHED
    if state["time"] == 0:
        state["first"] = choice
    state["time"] += 1
    if state["time"] < STEPS:
        return Status.PLAYING
    rewards[0] = (choice if puzzle == Puzzle.MEMORY else state["first"]) == state["cue"]
    return Status.FINISHED


@rule
def observe(state, config, seat, observation):
    observation["time"][min(state["time"], STEPS - 1)] = 1.0
    if state["time"] == 0 and seat == int(config["puzzle"] == Puzzle.SECRET):
        observation["cue"][state["cue"]] = 1.0


@rule
def resample(state, config, seat, key):
    pass


class Puzzles(Game):
    name = "puzzles"
    defaults = PuzzleSettings()
    rules = Rules(reset, must_act, legal, default_action, step, observe, resample)
    players = 2
    state = layout(time=np.int64, cue=np.int64, pair=np.int64, first=np.int64, luck=STREAM)
    features = Features(Feature("time", "one of the steps", shape=(STEPS,)), Feature("cue", "one of two", shape=(2,)))
    actions = tuple(f"action{number}" for number in range(2 * PAIRS))
