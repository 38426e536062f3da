"""No policy's move or memory depends on anything that its seat can't see."""

import itertools

import numpy as np
import pytest

from hagglegym.baselines.roster import Baseline
from hagglegym.baselines.trading import ROSTER
from hagglegym.envs.compiled import rule
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.pieces import KNIGHT
from tests.trading.consult import advised_steps, taught_by

pytestmark = pytest.mark.filterwarnings("ignore:.*far from the settings")

TABLES = 32
STAGES = 6  # of games among bargainers, from the setup on,
STEPS_APART = 120
STEPS = 8  # at each of which the policy takes over for so long
SHIPPED = [f"{version}:run={folder.name}" for version, folders in ROSTER.versions.items() for folder in folders]


def changed_by_resampling(policy):
    """How many of a seat's decisions change when all that it can't see is drawn anew, and how many there were."""
    bargainers, tables, twin = (taught_by(Trading(), each, TABLES) for each in ("bargainer", policy, policy))
    changed = decisions = 0
    for stage, _ in enumerate(itertools.islice(advised_steps(bargainers), 0, STAGES * STEPS_APART, STEPS_APART)):
        tables.records[:] = bargainers.records
        tables._script_memory[:] = 0
        for step in range(STEPS):
            seat = (stage + step) % 4
            twin.records[:] = tables.records
            twin._script_memory[:] = tables._script_memory
            twin.resample(seat, seed=stage * STEPS + step)
            advice = tables.advice()
            changed += np.count_nonzero(twin.advice(np.arange(4 * TABLES) % 4 == seat)[seat::4] != advice[seat::4])
            changed += not np.array_equal(twin._script_memory[:, seat], tables._script_memory[:, seat])
            decisions += np.count_nonzero(tables.seats["choices"][:, seat] > 1)
            tables.step(advice)
    return changed, decisions


@pytest.mark.rules
@pytest.mark.parametrize("name", ROSTER.baselines)
def test_no_baseline_peeks(name):
    changed, decisions = changed_by_resampling(name)
    assert changed == 0 and decisions > 200


@pytest.mark.parametrize("name", SHIPPED)
def test_no_shipped_policy_peeks(name):
    changed, decisions = changed_by_resampling(name)
    assert changed == 0 and decisions > 200


@rule
def after_skipping(mask, skip):
    for action in range(len(mask)):
        if mask[action]:
            chosen = action
            skip -= 1
            if skip < 0:
                break
    return chosen


@rule
def peek_at_a_hand(state, config, seat, options, memory):
    return after_skipping(seat["mask"], int(state["seats"][(seat["number"] + 1) % 4]["hand"][0]))


@rule
def peek_at_a_knight(state, config, seat, options, memory):
    return after_skipping(seat["mask"], int(state["seats"][(seat["number"] + 1) % 4]["cards"][KNIGHT]))


@rule
def peek_at_the_deck(state, config, seat, options, memory):
    return after_skipping(seat["mask"], state["deck"][KNIGHT] % 2)


@pytest.mark.parametrize("peek", [peek_at_a_hand, peek_at_a_knight, peek_at_the_deck])
def test_a_peek_would_be_noticed(peek):
    assert changed_by_resampling(Baseline("peeker", "", peek))[0] > 0
