import csv
import json
from fractions import Fraction

import axelrod as axl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hagglegym
from hagglegym.envs.core.policy import BatchPolicy
from hagglegym.evaluate.experiments.evolve import replicate
from hagglegym.evaluate.experiments.tournament import play_tournament
from tests.dilemma.twins import DETERMINISTIC
from tests.helpers import assert_no_baseline_beats_the_yardstick
from tests.toy import Toy, gambler


def test_a_round_robin_matches_axelrods():
    names = list(DETERMINISTIC)[:12]
    ours = hagglegym.tournament("dilemma", names, repetitions=2)
    theirs = axl.Tournament([DETERMINISTIC[name]() for name in names], turns=10, repetitions=1).play(progress_bar=False)
    payoffs = 10 * np.array(theirs.payoff_matrix)
    assert np.array(ours.payoffs) == pytest.approx(payoffs)
    rivals = ~np.eye(12, dtype=bool)  # Axelrod counts a twin's cooperation in its own way
    assert np.array(ours.statistics["cooperation"])[rivals] == pytest.approx(
        np.array(theirs.normalised_cooperation)[rivals]
    )
    means = dict(zip(names, payoffs.mean(axis=1), strict=True))
    assert {standing.policy: standing.mean for standing in ours.ranking} == pytest.approx(means)
    assert ours.ranking[0].mean == pytest.approx(max(means.values()))


def test_unequal_seats_are_played_both_ways():
    result = hagglegym.tournament("ultimatum", ["rational", "proud"], repetitions=2)
    assert result.payoffs == [[50, (0 + 40) / 2], [(60 + 0) / 2, 50]] and result.by_seat[0] > result.by_seat[1]


@pytest.mark.parametrize("order", [1, -1])
def test_an_entrant_that_plays_by_its_seat_meets_each_rival_in_both(order):
    def by_seat(view):
        return view.seat

    result = hagglegym.tournament("dilemma", [by_seat, "always_share"][::order], repetitions=2)
    means = {standing.policy: standing.mean for standing in result.ranking}
    assert means == {"by_seat": (0 + 50 + 30 + 50) / 4, "always_share": (30 + 0 + 30 + 30) / 4}
    assert result.by_seat == [15, 40]


def test_intervals_cover_a_known_mean_also_when_repetitions_are_folded():
    results = [play_tournament(Toy(), [gambler(1), gambler(2)], repetitions=1300, seed=seed) for seed in range(40)]
    assert sum(result.ranking[0].ci[0] <= 1 <= result.ranking[0].ci[1] for result in results) >= 34
    width = np.mean([result.ranking[0].ci[1] - result.ranking[0].ci[0] for result in results])
    assert width == pytest.approx(2 * 1.96 * 3 / 1300**0.5, rel=0.15)


def test_results_do_not_depend_on_workers():
    one, two = (hagglegym.tournament("dilemma", settings={"noise": 0.05}, repetitions=30, workers=n) for n in (1, 2))
    assert one == two and all(s.ci[0] < s.mean < s.ci[1] for s in one.ranking)


def test_larger_tables_balance_the_seats():
    result = hagglegym.tournament("auction", ["truthful", "shader", "random"], repetitions=1500)
    shader, truthful, _ = result.ranking
    assert (shader.policy, truthful.mean, result.games) == ("shader", 0, 1500 * 3 * 4)
    among_all = hagglegym.evaluate_policies(
        "auction", "shader", against=["truthful", "shader", "random"] * 100, deals=20_000
    )
    assert shader.mean == pytest.approx(among_all.results[0].mean, abs=0.2)


def test_files_keep_names_as_text(tmp_path):
    odd = [BatchPolicy(name, lambda view: np.zeros(len(view.luck), int)) for name in ("=1+1", r"$\é$")]
    hagglegym.tournament("dilemma", [*odd, "always_snatch"], repetitions=2, out=tmp_path / "t")
    hagglegym.evolve("dilemma", odd, repetitions=2, out=tmp_path / "e")
    with (tmp_path / "t/payoffs.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[:2] == [
            ["policy", "'=1+1", r"$\é$", "always_snatch"],
            ["'=1+1", "30.0", "30.0", "0.0"],
        ]
    assert json.loads((tmp_path / "t/tournament.json").read_text())["ranking"][0]["policy"] == "always_snatch"
    written = {path.name for path in tmp_path.glob("*/*")}
    assert written >= {"ranking.csv", "cooperation.csv", "payoffs.png", "evolution.json", "shares.csv", "shares.png"}
    with pytest.raises(hagglegym.UsageError, match="already exists"):
        hagglegym.tournament("dilemma", out=tmp_path / "t")


@given(
    st.lists(st.lists(st.integers(1, 50), min_size=3, max_size=3), min_size=3, max_size=3),
    st.tuples(*[st.integers(1, 900)] * 3),
)
def test_replicator_matches_exact_fractions(payoffs, counts):
    shares = [Fraction(count, sum(counts)) for count in counts]
    for found in replicate(np.array(payoffs, float), np.array(counts, float), 8)[1:]:
        offspring = [
            share * sum(p * s for p, s in zip(row, shares, strict=True))
            for share, row in zip(shares, payoffs, strict=True)
        ]
        offspring = [count if count >= sum(offspring) / 1000 else 0 for count in offspring]
        shares = [count / sum(offspring) for count in offspring]
        assert found == pytest.approx([float(share) for share in shares])


def test_replicator_matches_axelrods_ecosystem_until_an_extinction():
    names = list(DETERMINISTIC)[:6]
    ecosystem = axl.Ecosystem(
        axl.Tournament([DETERMINISTIC[n]() for n in names], turns=10, repetitions=1).play(progress_bar=False)
    )
    ecosystem.reproduce(8)
    assert np.array(hagglegym.evolve("dilemma", names, generations=8, repetitions=2).shares) == pytest.approx(
        np.array(ecosystem.population_sizes)
    )


def test_extinction_is_for_good_and_starts_under_a_tenth_of_a_percent():
    even = np.ones((2, 2))
    assert replicate(even, np.array([999.0, 1.0]), 3)[-1, 1] == pytest.approx(0.001)
    assert replicate(np.array([[1, 1], [1.5, 9]]), np.array([9999.0, 1.0]), 50)[1:, 1].max() == 0


def test_any_two_player_game_evolves_even_with_losses():
    settings = {"players": 2, "format": "common_value"}
    assert list(hagglegym.evolve("auction", ["barnaby", "wary"], settings=settings).survivors) == ["wary"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("evolve dilemma joss grudger --shares 1,-1", "Share 2, of grudger, must be"),
        ("evolve dilemma joss grudger --shares nan,1", "Share 1, of joss, must be"),
        ("evolve dilemma joss grudger --shares 0,0", "all zero"),
        ("evolve dilemma joss grudger --shares 1", "2 entrants but 1 shares"),
        ("evolve market", "two-player game"),
        ("tournament dilemma joss joss", "entered twice"),
        ("tournament dilemma --repetitions 1", "repetitions must be"),
    ],
)
def test_mistakes_name_their_place(cli, arguments, message):
    code, _, error = cli(*arguments.split())
    assert code == 2 and message in error


def test_the_commands_print_tables_or_json(cli):
    assert "cooperation" in cli("tournament", "dilemma", "--repetitions", 2)[1]
    evolve = ("evolve", "dilemma", "always_snatch", "grudger", "--shares", "25%,75%")
    assert "extinct" in cli(*evolve)[1] and json.loads(cli(*evolve, "--json")[1])["shares"][0] == [0.25, 0.75]


@pytest.mark.parametrize(
    "game, scenario",
    [
        (game, s["name"])
        for game in ("dilemma", "ultimatum", "auction")
        for s in hagglegym.describe_game(game)["scenarios"]
    ],
)
def test_yardsticks_are_the_best_scripted_seats(game, scenario):
    assert_no_baseline_beats_the_yardstick(game, scenario, deals=1000)
