"""Our seats in games that catanatron referees."""

import pytest

from benchmarks.trading_bridge import Guest, Match
from benchmarks.trading_peers import CATANATRON, find_catanatron

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_catanatron(), reason=f"needs a checkout of catanatron in {CATANATRON}"),
]


def test_the_searcher_plays_as_well_there_as_at_home():
    match = Match("searcher", "ValueFunction")
    assert sum(match.play(seed, seat=seed % 4) for seed in range(8)) >= 4  # it wins three games in four
    assert match.refused == 0


def test_the_roads_of_the_setup_have_a_length(monkeypatch):
    ask, seen = Guest._ask, []

    def noting(guest):
        seen.extend(guest.state["seats"][["roads", "road_length"]].tolist())
        return ask(guest)

    monkeypatch.setattr(Guest, "_ask", noting)
    Match("builder", "ValueFunction").play(0, seat=0)
    assert (1, 1) in seen and all((roads > 0) == (length > 0) for roads, length in seen)
