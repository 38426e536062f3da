"""The ways to train, on games whose answers are known."""

import json
import time

import gymnasium
import pytest
import torch
from safetensors.torch import load_file
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.baselines.networks.sb3 import Network, logits_of
from hagglegym.envs.adapters.sb3 import SB3VecEnv
from tests.helpers import score_alike

pytestmark = pytest.mark.slow

SMALL = {"envs": 128, "checks": 3, "check_deals": 4, "final_deals": 4, "compare_with": ["random"]}


def train(game, out, recipe=(), **keywords):
    return hagglegym.train_policy(game, out, recipe={**SMALL, **dict(recipe)}, workers=1, **keywords)


def test_against_tit_for_tat_the_policy_earns_32(tmp_path):
    assert train("dilemma", tmp_path, against="tit_for_tat", steps=80_000).results[0].mean == 32


def test_against_proud_it_offers_30(tmp_path):
    result = train("ultimatum", tmp_path, {"envs": 1024}, against="proud", steps=200_000).results[0]
    assert result.statistics["offer"] == 30 and result.regret == 0


@pytest.mark.parametrize("algo", ["ppo", "a2c", "dqn"])
def test_other_algorithms_learn_and_resume(tmp_path, algo):
    train("dilemma", tmp_path, against="always_share", algo=algo, steps=40_000)
    assert hagglegym.train_policy("dilemma", tmp_path, resume=True, steps=42_000).results[0].mean == 50


@pytest.mark.parametrize("how", [{}, {"algo": "maskable_ppo"}, {"seats": "separate"}])
def test_imitation_copies_a_strategy_that_learning_would_not_find(tmp_path, how):
    recipe = {"imitation_steps": 30_000, "imitation_rate": 6e-3, "learning_rate": 0, **how}
    train("dilemma", tmp_path, recipe, against="random", imitate="two_tits_for_tat", steps=1)
    evaluation = hagglegym.evaluate_policies("dilemma", [tmp_path, "two_tits_for_tat"], against="random")
    assert score_alike(evaluation)


def test_a_runs_seconds_count_its_imitation(tmp_path, monkeypatch):
    monkeypatch.setattr("hagglegym.train.run.imitate", lambda *_: time.sleep(2) or [1])
    train("dilemma", tmp_path, against="random", imitate="joss", steps=1)
    assert json.loads((tmp_path / "run.json").read_text())["seconds"] >= 2


@pytest.mark.parametrize("game", [game["name"] for game in hagglegym.list_games()])
def test_a_teacher_advises_what_it_would_play(game):
    matchup, resolver = catalogue.make_matchup(game, None, None, {})
    teacher = resolver.policy(matchup.scenario.against[-1])
    env = SB3VecEnv(matchup.game, matchup.against, num_envs=1, teacher=teacher, illegal="raise")
    env.seed(0), env.reset()
    total, done, (info,) = 0.0, False, env.reset_infos
    while not done:
        _, (reward,), (done,), (info,) = env.step([info["teacher_action"]])
        total += reward
    itself = type(env.tables)(matchup.game, 1, teacher, matchup.against)
    itself.reset(0)
    assert total == pytest.approx(itself.seats["total"][0, itself.caller_seats[0, 0]], abs=0.01)


@pytest.mark.parametrize("algo, layer", [("fast_ppo", "actor"), ("maskable_ppo", "action_net")])
def test_self_play_seats_past_checkpoints(tmp_path, algo, layer):
    """Against `always_share` alone it would see no snatch, and average nearly 50 by the end."""
    train(
        "dilemma", tmp_path, {"checks": 6, "pool": 2}, against="always_share", self_play=True, steps=30_000, algo=algo
    )
    saved = load_file(tmp_path / "checkpoint.safetensors")
    latest, older, policy = (saved[f"{group}/{layer}.weight"] for group in ("pool0", "pool1", "policy"))
    assert torch.equal(latest, policy) and not torch.equal(older, policy)
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    returns = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("rollout/ep_rew_mean")
    assert returns[-1].value == pytest.approx((50 + 10) / 2, abs=8)


@pytest.mark.parametrize("sharing", ["shared", "separate"])
def test_all_seats_learn_to_snatch_in_a_single_round(tmp_path, sharing):
    train("dilemma", tmp_path, settings={"rounds": 1}, against="joss", all_seats=sharing, steps=10_000)
    together = hagglegym.evaluate_policies(
        "dilemma", f"{tmp_path}:sample=true", against=f"{tmp_path}:sample=true", settings={"rounds": 1}
    )
    assert together.results[0].statistics["cooperation"] < 0.2


def test_separate_networks_answer_for_their_own_seats():
    policy = Network(seats=3).build(gymnasium.spaces.Box(0, 1, (4,)), gymnasium.spaces.Discrete(5))
    inputs = torch.column_stack([torch.rand(6, 4), torch.tensor([2, 0, 2, 1, 0, 2])])
    expected = torch.cat([logits_of(policy.mlp_extractor.members[int(row[-1])], row[None, :-1]) for row in inputs])
    assert torch.allclose(logits_of(policy, inputs), expected, atol=1e-6)


def test_seeds_are_summarised_with_cross_play(tmp_path):
    summary = train("dilemma", tmp_path, against="always_share", steps=10_000, seed=3, seeds=2)
    assert [name[-6:] for name in summary.runs] == ["seed_3", "seed_4"] and "the mean of 2 seeds" in str(summary)
    assert summary.by_run == [50, 50] and summary.cross_play == [[10, 10], [10, 10]]
    assert json.loads((tmp_path / "seeds.json").read_text())["mean"] == 50


def test_a_trained_reply_is_a_lower_bound_on_the_exact_one():
    exact, trained = (hagglegym.exploit("dilemma", "alternator", steps=steps, deals=2) for steps in (None, 30_000))
    assert 0 < trained.gain <= exact.gain and "lower bound" in str(trained)


@pytest.mark.parametrize("algorithm", [MaskablePPO, A2C, DQN])
def test_users_models_take_a_seat_and_files_need_consent(tmp_path, algorithm):
    env = hagglegym.vec_env("dilemma", 2)
    model = algorithm("MlpPolicy", env, seed=1)
    model.save(path := tmp_path / "mine.zip")
    with pytest.raises(UsageError, match="can run any code"):
        hagglegym.evaluate_policies("dilemma", [path])

    def predict(view):
        return model.predict(view.observation, deterministic=True)[0]

    evaluation = hagglegym.evaluate_policies(
        "dilemma", [model, f"{path}:unpickle=true", predict], against="random", workers=1
    )
    assert score_alike(evaluation) and len(evaluation.results) == 3
    with pytest.raises(UsageError, match="made for other spaces"):
        hagglegym.evaluate_policies("auction", [model])
