"""Every game and its baselines keep the contract. `tests/plugins/test_check.py` shows that the checks can fail."""

import pytest

import hagglegym

pytestmark = pytest.mark.rules


def test_it_passes_every_check(game):
    checkup = hagglegym.check_game(game)
    assert checkup.passed, str(checkup)
