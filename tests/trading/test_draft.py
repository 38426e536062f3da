"""The trader's guess at how its rivals choose their first settlements."""

import itertools

import numpy as np
import pytest

from hagglegym import catalogue
from hagglegym.baselines.trading.trader.potential import potential_of
from hagglegym.baselines.trading.trader.thumb import LEAST_BONUS, MOST_BONUS, fitting_bonuses
from hagglegym.envs.games.trading.actions import Move, action_for
from hagglegym.envs.games.trading.game import Trading
from hagglegym.envs.games.trading.geometry import HEX_VERTICES, VERTICES, has
from hagglegym.envs.games.trading.pieces import DESERT, PIPS
from hagglegym.envs.games.trading.state import Phase
from tests.trading.consult import taught_by

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*far from the settings")]

READER, PLAIN = (f"trained:run=sparring,reads_rivals={reads}" for reads in ("true", "false"))


def pick(state, bonus, choose=max):
    """The rule of thumb, worked out hex by hex."""
    board, player = state["board"], state["seats"][state["turn"]]

    def worth(site):
        hexes = [place for place, corners in enumerate(HEX_VERTICES) if site in corners]
        new = {board["terrain"][place] for place in hexes} - {DESERT, *np.flatnonzero(player["pips"])}
        return sum(PIPS[board["number"][place]] for place in hexes) + bonus * len(new)

    return choose((site for site in range(VERTICES) if has(state["open_sites"], site)), key=worth)


def setups(policy, count, bonus, choose=max):
    """The tables at each step of a setup in which the policy has the second seat, and its rivals settle by `pick`."""
    tables = taught_by(Trading(offers=0), policy, count)
    while tables.states["phase"][0] != Phase.ROLL:
        turn, phase = tables.states[0][["turn", "phase"]]
        if turn == 1:
            actions = tables.advice().reshape(count, -1)
        else:
            actions = tables.seats["mask"].argmax(axis=2)
            if phase == Phase.SETUP_SETTLEMENT:
                actions[:, turn] = [action_for(Move.SETTLEMENT, pick(state, bonus, choose)) for state in tables.states]
        tables.step(actions.ravel())
        yield tables.states


@pytest.mark.parametrize("bonus", range(LEAST_BONUS, MOST_BONUS + 1))
def test_the_bonus_that_the_rivals_use_always_fits(bonus):
    fitting = [[fitting_bonuses(state, 1) for state in states] for states in setups("builder", 24, bonus)]
    assert all(has(bonuses, bonus) for bonuses in itertools.chain(*fitting))


def test_rivals_who_care_little_for_variety_rule_out_the_largest_bonus_at_some_tables():
    *_, states = setups("builder", 24, LEAST_BONUS)
    assert not all(has(fitting_bonuses(state, 1), MOST_BONUS) for state in states)


def test_rivals_who_take_the_worst_sites_fit_no_bonus_and_change_none_of_its_moves():
    *_, reading = setups(READER, 4, 4, min)
    *_, plain = setups(PLAIN, 4, 4, min)
    assert not any(fitting_bonuses(state, 1) for state in reading)
    assert all(np.array_equal(reading[field], plain[field]) for field in ("occupied", "road_owner"))


def test_among_rivals_who_follow_the_rule_it_ends_the_setup_with_better_chances():
    def chances(policy):
        *_, states = setups(policy, 100, 3)
        return judge(states, np.ones(len(states), int))

    game = Trading(offers=0)
    judge = potential_of(game, catalogue.Resolver(game).policy(PLAIN))
    gains = chances(READER) - chances(PLAIN)
    assert gains.mean() > 3 * gains.std() / len(gains) ** 0.5
