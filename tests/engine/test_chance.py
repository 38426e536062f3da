import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from hagglegym.envs import kit
from hagglegym.envs.core import chance


def stream(number=0):
    record = np.zeros(1, chance.STREAM)[0]
    chance.open_stream(record, np.uint64(1), number)
    return record


def test_matches_published_splitmix64_output():
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [int(chance.derive(np.uint64(1234567), n)) for n in range(3)] == expected


def test_streams_are_uniform_and_unrelated():
    first, second = ([chance.uniform(luck) for _ in range(3000)] for luck in (stream(0), stream(1)))
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert stats.pearsonr(first, second).pvalue > 0.01


def test_poisson_counts():
    luck = stream()
    counts = np.bincount(np.minimum([chance.poisson(luck, 1.5) for _ in range(4000)], 5))
    expected = np.append(stats.poisson.pmf(range(5), 1.5), stats.poisson.sf(4, 1.5)) * 4000
    assert stats.chisquare(counts, expected).pvalue > 0.01


def test_shuffles_and_picks_are_fair():
    luck, orders = stream(), Counter()
    for _ in range(1800):
        items = np.arange(3)
        chance.shuffle(luck, items)
        orders[tuple(items)] += 1
    assert stats.chisquare([orders[order] for order in itertools.permutations(range(3))]).pvalue > 0.01
    picks = Counter(chance.pick_allowed(luck, np.array([0, 1, 0, 1, 1], np.uint8)) for _ in range(1500))
    assert set(picks) == {1, 3, 4} and stats.chisquare(list(picks.values())).pvalue > 0.01


def test_keyed_draws_are_tied_to_no_other_draw_of_their_stream():
    stream = np.zeros(1, kit.STREAM)[0]
    kit.open_stream(stream, np.uint64(1), 0)
    keyed, plain = [], []
    for _ in range(200):
        keyed.append([kit.keyed_uniform(stream, subject) for subject in range(10)])
        assert kit.keyed_uniform(stream, 3) == keyed[-1][3]
        plain.append(kit.uniform(stream))
    assert len({*np.ravel(keyed), *plain}) == 2200 and abs(np.mean(keyed) - 0.5) < 0.02
    assert np.abs(np.corrcoef(np.transpose(keyed), plain) - np.eye(11)).max() < 0.25


def test_the_kit_names_the_replacement_of_uniform_for():
    with pytest.raises(ImportError, match="keyed_uniform"):
        from hagglegym.envs.kit import uniform_for  # noqa: F401
    assert not hasattr(kit, "uniform_fro")
