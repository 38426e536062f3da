"""A loaded policy says how it plays."""

import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym import UsageError, load_policy
from tests.helpers import ROOT, score_alike

SAMPLES = ROOT / "tests/promises/samples/0.1.0"


@pytest.mark.parametrize(
    "game, name", [(game, "trained") for game in ("market", "dilemma", "ultimatum", "auction", "farm")]
    + [("trading", "network"), ("auction", "trained_v0")],
)  # fmt: skip
def test_its_answers_are_the_moves_that_it_plays(game, name):
    policy = load_policy(name, game=game)
    played = hagglegym.collect(game, name, against="random", deals=3)
    chances = policy.probabilities(played.observation, played.action_mask)
    np.testing.assert_array_equal(chances, np.eye(chances.shape[1])[played.action])
    assert score_alike(hagglegym.evaluate_policies(game, [name, {"loaded": policy}], against="random", deals=2))


def test_a_sampling_policy_draws_by_its_probabilities():
    played = hagglegym.collect("dilemma", "trained:sample=true", against="random", deals=400)
    chances = load_policy("trained", game="dilemma", sample=True).probabilities(played.observation, played.action_mask)
    assert chances.sum(axis=1) == pytest.approx(1) and (chances.min(axis=1) > 0.1).sum() > 50
    for half in np.array_split(chances[:, 1].argsort(), 2):
        surprise = (played.action[half] - chances[half, 1]).sum() / np.sqrt(chances[half].prod(axis=1).sum())
        assert abs(surprise) < stats.norm.isf(0.001)


def test_settings_choose_the_shipped_run_and_any_shape_is_kept():
    env = hagglegym.batch("auction", 500, players=2)
    observations, masks = env.reset(seed=0)
    policy = load_policy("trained", game="auction", settings={"players": 2})
    chances = policy.probabilities(observations, masks)
    assert chances.shape == masks.shape
    assert abs(chances.argmax(axis=-1) - env.game.features.real(observations)["signal"] / 2).mean() < 2
    np.testing.assert_array_equal(policy.probabilities(observations[7, 1], masks[7, 1]), chances[7, 1])
    masks[..., 5:] = False
    assert not load_policy("trained:sample=true", game="auction").probabilities(observations, masks)[..., 5:].any()


@pytest.mark.parametrize("name, needed", [("ppo-memory", "memory"), ("per-seat", "seat")])
def test_a_memory_or_a_seat_is_asked_for_and_followed(name, needed):
    policy = load_policy(SAMPLES / name)
    game = policy.make_game()

    def asking(view):
        with pytest.raises(UsageError, match=f"give `{needed}`"):
            policy.probabilities(view.observation, view.action_mask)
        return policy.probabilities(view.observation, view.action_mask, seat=view.seat, memory=view.memory).argmax(1)

    table = {"against": "random", "settings": dict(game.settings), "deals": 10}
    assert score_alike(hagglegym.evaluate_policies(game.name, [policy, asking], **table))


@pytest.mark.parametrize(
    "arguments, keywords, message",
    [
        ((np.zeros((2, 19)), np.ones((2, 2))), {}, "20 numbers"),
        ((np.zeros((2, 20)), np.ones((3, 2))), {}, "a mask for each"),
        ((np.zeros((2, 20)), np.zeros((2, 2))), {}, "a legal action"),
        ((np.full(20, np.nan), np.ones(2)), {}, "finite"),
        (({"observation": np.zeros(20)}, np.ones(2)), {}, "not a dict"),
        ((np.zeros(20), np.ones(2)), {"seat": 2}, "from 0 to 1"),
    ],
)
def test_a_bad_question_is_refused(arguments, keywords, message):
    with pytest.raises(UsageError, match=message):
        load_policy("trained", game="dilemma").probabilities(*arguments, **keywords)


def test_what_cannot_be_asked_says_why():
    with pytest.raises(UsageError, match="give its `game`"):
        load_policy("trained")
    with pytest.raises(UsageError, match="not a learned policy"):
        load_policy("joss", game="dilemma")
    with pytest.raises(UsageError, match="searches"):
        load_policy("trained", game="trading").probabilities([], [])
