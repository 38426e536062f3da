"""Our seats in games that catanatron referees."""

import pytest

from benchmarks import trading_matches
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


def test_a_match_adds_up_batches_that_each_have_a_process(monkeypatch):
    monkeypatch.setitem(trading_matches.GAMES_IN_A_PROCESS, "ValueFunction", 4)
    first, both = trading_matches.running_scores("searcher", "ValueFunction", range(8), workers=1)
    assert (first.games, both.games) == (4, 8) and first.wins <= both.wins <= first.wins + 4
    assert 0 < first.ours.decisions < both.ours.decisions < both.theirs.decisions
