"""The ways to train, on games whose answers are known."""

import json
import time

import pytest
from safetensors.torch import load_file
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN

import hagglegym
from hagglegym import UsageError, catalogue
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


@pytest.mark.parametrize("algo", ["fast_ppo", "maskable_ppo"])
def test_self_play_seats_the_present_policy(tmp_path, algo):
    """It comes to snatch always, which gets 50 from `always_share`, 10 from itself, and 30 from its first weights."""
    train("dilemma", tmp_path, {"checks": 1}, against="always_share", self_play=True, steps=30_000, algo=algo)
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    returns = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("rollout/ep_rew_mean")
    assert returns[-1].value == pytest.approx((50 + 10) / 2, abs=6)


@pytest.mark.parametrize("sharing", ["shared", "separate"])
def test_all_seats_learn_to_snatch_in_a_single_round(tmp_path, sharing):
    train("dilemma", tmp_path, settings={"rounds": 1}, against="joss", all_seats=sharing, steps=10_000)
    together = hagglegym.evaluate_policies(
        "dilemma", f"{tmp_path}:sample=true", against=f"{tmp_path}:sample=true", settings={"rounds": 1}
    )
    assert together.results[0].statistics["cooperation"] < 0.2


def test_each_seat_learns_by_its_own_hyperparameters_and_resumes(tmp_path):
    """In one round, only a seat that learns comes to snatch."""
    recipe = {"by_seat.learning_rate": "0,0.01", "by_seat.n_epochs": [1, 2]}
    train("dilemma", tmp_path, recipe, settings={"rounds": 1}, all_seats="separate", steps=10_000)
    same = {"by_seat": {"epochs": ["1", 2], "learning_rate": [0, 1e-2]}}
    hagglegym.train_policy("dilemma", tmp_path, recipe=same, resume=True, steps=12_000)
    observations, masks = hagglegym.batch("dilemma", rounds=1).reset(seed=0)
    (chances,) = hagglegym.load_policy(tmp_path, sample=True).probabilities(observations, masks, seat=[[0, 1]])
    assert chances[0, 1] == pytest.approx(0.5, abs=0.02) and chances[1, 1] > 0.9
    thoughts = hagglegym.watch("dilemma", [tmp_path] * 2, settings={"rounds": 1})._steps[0].thoughts
    shown = [dict(line[:2] for line in thoughts[seat].sections[0].lines)["snatch"] for seat in range(2)]
    assert shown == [f"{chance:.1%}" for chance in chances[:, 1]]
    saved = load_file(tmp_path / "checkpoint.safetensors")
    steps = sorted({tensor.item() for name, tensor in saved.items() if name.endswith("/step")})
    assert len(steps) == 2 and steps[1] == 2 * steps[0]


@pytest.mark.slow
def test_independent_bidders_come_near_the_equilibrium(tmp_path):
    two = {"players": 2}
    hagglegym.train_policy("auction", tmp_path, settings=two, all_seats="separate", recipe={"final_deals": 2})
    (result,) = hagglegym.evaluate_policies("auction", tmp_path, settings=two, team=True, deals=40_000).results
    assert result.by_seat == pytest.approx([100 / 6] * 2, abs=1.2)


@pytest.mark.parametrize(
    "recipe, message",
    [
        ({"algo": "ppo", "seats": "separate"}, "needs algo=fast_ppo"),
        ({"by_seat.gamma": [1, 1]}, "needs --all-seats separate"),
        ({"seats": "separate", "by_seat.gamma": [1]}, "needs 2 values"),
        ({"seats": "separate", "by_seat.gamma": [1, 7]}, "gamma=7"),
        ({"seats": "separate", "by_seat.envs": [1, 2]}, "Unknown entry of by_seat"),
    ],
)
def test_bad_independent_learners_are_refused(tmp_path, recipe, message):
    with pytest.raises(UsageError, match=message):
        train("dilemma", tmp_path, recipe)


def test_a_run_on_several_scenarios_meets_each_and_is_judged_in_each(tmp_path, own_registry, cli):
    """A policy that can't tell the two apart does best by snatching, as it would not against `grudger` alone."""
    hagglegym.register_scenario("dilemma", "kind", "always_share", yardstick="always_snatch")
    hagglegym.register_scenario("dilemma", "brief", "grudger", yardstick="always_snatch", settings={"rounds": 1})
    study = train("dilemma", tmp_path, {"compare_with": "always_share"}, scenario="kind,brief", steps=20_000)
    assert [each.results[0].mean for each in study.evaluations] == [50, 5]
    assert study.verdict.startswith("Over kind-v0, brief-v0")
    assert json.loads((tmp_path / "run.json").read_text())["curve"][-1][1] == (50 + 5) / 2
    code, out, _ = cli("train", "dilemma", "--out", tmp_path, "--resume", "--steps", 22_000)
    assert code == 0 and "--scenario kind-v0,brief-v0" in out
    with pytest.raises(UsageError, match="trained with scenario='kind-v0,brief-v0'"):
        hagglegym.train_policy("dilemma", tmp_path, scenario="kind", resume=True)


@pytest.mark.parametrize("how", [{"self_play": True}, {"seeds": 2}, {"algo": "a2c"}, {"all_seats": "shared"}])
def test_several_scenarios_go_with_every_way_of_training(tmp_path, how):
    seen = []

    def look(local, _):
        tables = local["self"].env.get_attr("tables")[0]
        seen.append((tables.variants.scenarios, tables.lineup))

    recipe = {"envs": 32, "check_deals": 2, "final_deals": 2, "compare_with": "random"}
    hagglegym.train_policy("dilemma", tmp_path, scenario="all", steps=64, recipe=recipe, callback=look, **how)
    scenarios, lineup = seen[0]
    assert scenarios == ("field-v1", "noisy-v1", "open_ended-v1")
    if "self_play" in how:
        assert lineup.running_chances[:, -2] == pytest.approx([0.5] * 3)


def test_a_run_can_draw_one_opponent_for_the_whole_table(tmp_path):
    tables = []
    recipe = {"draw": "table", "envs": 64, "early_steps": 0, "check_deals": 1, "final_deals": 2}
    options = {"against": "sniper,miser,miser", "settings": {"ticks": 20}, "recipe": recipe}
    callback = lambda local, _: tables.append(local["self"].env.tables)  # noqa: E731
    hagglegym.train_policy("market", tmp_path, steps=64, callback=callback, **options)
    assert {len(set(tables[0].names(row))) for row in range(64)} == {2}  # the learner and one opponent
    assert json.loads((tmp_path / "run.json").read_text())["weights"] == [1, 2]
    assert hagglegym.train_policy("market", tmp_path, steps=2000, resume=True).against == ["sniper", "miser"]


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
