"""A user's model plays in a seat exactly as its own `predict` does, or is refused. The judge is a plain loop."""

import base64
import copy
import pickle
import random
import sys
import types

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnvWrapper, VecMonitor, VecNormalize

import hagglegym
from hagglegym import UsageError
from hagglegym.baselines.policies.sb3.files import decoded
from hagglegym.baselines.policies.sb3.policy import MlpPolicy
from hagglegym.baselines.runs.migrate import MOVED_NAMES
from tests.helpers import optimum, run_python

GAME, TABLES = "dilemma", 6


class Contrary(MaskableActorCriticPolicy):
    def get_distribution(self, obs, action_masks=None):
        return super().get_distribution(-obs, action_masks)


class OursContrary(MlpPolicy):
    def forward(self, observations, *rest):
        return super().forward(observations.flip(1), *rest)


class OursShifted(hagglegym.PPO):
    def predict(self, observation, *arguments, **keywords):
        return super().predict(1 - observation, *arguments, **keywords)


class Counting(PPO):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        count = {"moves": 0} if state is None else state
        return super().predict(observation * (-1) ** count["moves"], deterministic=deterministic)[0], {
            "moves": count["moves"] + 1
        }


class Dropping(FlattenExtractor):
    def __init__(self, space):
        super().__init__(space)
        self.flatten = torch.nn.Dropout(0.5)


SHORT = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
MODELS = {
    "ppo": (PPO, "MlpPolicy", SHORT),
    "a2c": (A2C, "MlpPolicy", {}),
    "dqn": (DQN, "MlpPolicy", {"buffer_size": 100}),
    "qrdqn": (QRDQN, "MlpPolicy", {"buffer_size": 100, "policy_kwargs": {"n_quantiles": 3}}),
    "maskable": (MaskablePPO, "MlpPolicy", SHORT),
    "maskable subclass": (MaskablePPO, Contrary, SHORT),
    "dropout": (PPO, "MlpPolicy", {**SHORT, "policy_kwargs": {"features_extractor_class": Dropping}}),
    "recurrent": (RecurrentPPO, "MlpLstmPolicy", {**SHORT, "policy_kwargs": {"lstm_hidden_size": 8}}),
    "own state": (Counting, "MlpPolicy", SHORT),
    "ours": (hagglegym.PPO, "MlpPolicy", {**SHORT, "policy_kwargs": {"memory": 4}}),
    "our policy's subclass": (hagglegym.PPO, OursContrary, {**SHORT, "policy_kwargs": {"memory": 4}}),
    "our subclass": (OursShifted, "MlpPolicy", SHORT),
}


def trained(name, normalize=None, callback=None, game=GAME):
    algorithm, policy, keywords = MODELS[name]
    env = hagglegym.vec_env(game, 2, against="random")
    model = algorithm(policy, env if normalize is None else VecNormalize(env, **normalize), seed=1, **keywords)
    model.learn(32, callback)
    with torch.no_grad():  # so that its moves depend on all that it sees
        for weights in model.policy.parameters():
            weights.normal_(
                0, 0.6 if weights.ndim > 1 else 0.0, generator=torch.Generator().manual_seed(weights.numel())
            )
    return model


def moves_by_predict(model, game=GAME, tables=TABLES):
    moves, wrapper = [], model.get_vec_normalize_env()
    for table in range(tables):
        env, state, over = gymnasium.make(f"hagglegym/{game.title()}-v0", against="random"), None, False
        observation, info = env.reset(seed=table)
        moves.append([])
        while not over:
            seen = (wrapper.normalize_obs(observation) if wrapper else observation)[None]
            masks = {"action_masks": info["action_mask"]} if isinstance(model, MaskablePPO | hagglegym.PPO) else {}
            (action,), state = model.predict(seen, state, deterministic=True, **masks)
            observation, reward, over, _, info = env.step(action)
            moves[-1].append((observation.tobytes(), np.float32(reward)))
    return moves


def moves_in_a_seat(policy, clone=lambda env: env, tables=TABLES, game=GAME):
    env = clone(hagglegym.vec_env(game, tables, against="random", teacher=policy))
    env.seed(0)
    env.reset()
    infos, moves, playing = env.reset_infos, [[] for _ in range(tables)], np.ones(tables, bool)
    while playing.any():
        observations, rewards, dones, infos = env.step(np.array([info["teacher_action"] for info in infos]))
        for row in np.flatnonzero(playing):
            moves[row].append((infos[row].get("terminal_observation", observations[row]).tobytes(), rewards[row]))
        playing &= ~dones
    return moves


def surroundings(model):
    generators = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002
    modes = [part.training for part in model.policy.modules()]
    wrapper = model.get_vec_normalize_env()
    return pickle.dumps((generators, modes, wrapper and wrapper.obs_rms, getattr(model, "_predictions", None)))


def pickled_twice(env):
    return pickle.loads(pickle.dumps(copy.deepcopy(env)))


@pytest.mark.parametrize("normalize", [None, {"clip_obs": 2}], ids=["raw", "normalised"])
@pytest.mark.parametrize("name", MODELS)
def test_it_plays_as_it_predicts_and_changes_nothing(name, normalize, tmp_path):
    model = trained(name, normalize)
    model.save(tmp_path / "model.zip")
    file = f"{tmp_path}/model.zip:unpickle=true"
    if normalize:
        with pytest.raises(UsageError, match="trained under VecNormalize"):
            moves_in_a_seat(file)
        model.env.save(tmp_path / "Stats.pkl")
        file += ",normalize=Stats.pkl"
    expected = moves_by_predict(model)
    assert {reward > 3 or reward == 1 for moves in expected for _, reward in moves} == {True, False}  # both moves
    model.policy.set_training_mode(True)
    before = surroundings(model)
    assert moves_in_a_seat(model) == moves_in_a_seat(model, pickled_twice) == expected
    if name not in ("own state", "our subclass"):  # a file does not record its algorithm's class
        assert moves_in_a_seat(file) == moves_in_a_seat(file, pickled_twice) == expected
    assert surroundings(model) == before


@pytest.mark.parametrize("name", MODELS)
def test_a_seed_fixes_its_samples_table_by_table(name, monkeypatch):
    model = trained(name)
    model.exploration_rate = 0.5 if "dqn" in name else 0.0
    monkeypatch.setitem(sys.modules, "my_models", types.SimpleNamespace(model=model))
    before, sampling = surroundings(model), "my_models:model:sample=true"
    moves = moves_in_a_seat(sampling)
    assert moves[:2] == moves_in_a_seat(sampling, tables=2) and moves != moves_in_a_seat(model)
    assert surroundings(model) == before


@pytest.mark.parametrize("name", ["ppo", "dqn", "recurrent", "maskable", "maskable subclass", "our subclass"])
def test_it_is_given_masks_only_if_its_predict_takes_them(name):
    model = trained(name, game="market")
    assert moves_in_a_seat(model, tables=1, game="market") == moves_by_predict(model, "market", tables=1)


def test_statistics_are_found_beside_a_checkpoint_and_needed_only_for_observations(tmp_path):
    trained("ppo", {}, CheckpointCallback(16, str(tmp_path), save_vecnormalize=True))
    file, statistics = tmp_path / "rl_model_32_steps.zip", tmp_path / "rl_model_vecnormalize_32_steps.pkl"
    env = hagglegym.vec_env(GAME)
    expected = moves_by_predict(PPO.load(file, VecNormalize.load(statistics, env)))
    assert (
        moves_in_a_seat(f"{file}:unpickle=true") == expected != moves_in_a_seat(f"{file}:unpickle=true,normalize=none")
    )
    for stripped in PPO.load(file), PPO.load(file, env):
        with pytest.raises(UsageError, match="trained under VecNormalize"):
            moves_in_a_seat(stripped)
    with pytest.raises(UsageError, match=r"Can't read the statistics in .*absent"):
        moves_in_a_seat(f"{file}:unpickle=true,normalize=absent.pkl")
    (rewards_only := trained("ppo", {"norm_obs": False})).save(file := tmp_path / "rewards.zip")
    assert moves_in_a_seat(f"{file}:unpickle=true") == moves_by_predict(rewards_only)


class Stepping(gymnasium.Wrapper):
    def __init__(self, env, observations=1, rewards=1):
        super().__init__(env)
        self.factors = observations, rewards

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation * self.factors[0], reward * self.factors[1], *rest


class VecStepping(VecEnvWrapper):
    def __init__(self, env, observations=1, rewards=1):
        super().__init__(env)
        self.factors = observations, rewards

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, *rest = self.venv.step_wait()
        return observations * self.factors[0], rewards * self.factors[1], *rest


def single():
    return gymnasium.make("hagglegym:hagglegym/Dilemma-v0")


def rescaled():
    return wrappers.RescaleObservation(single(), np.float32(0), np.float32(1))


def halved():
    env = single()
    return wrappers.TransformObservation(env, lambda seen: seen / 2, env.observation_space)


# A file of Stable-Baselines3's own holds no trace of the second kind, which keep the space and its bounds.
LEAVING_TRACES = {
    "rescaled": rescaled,
    "standardised": lambda: wrappers.NormalizeObservation(single()),
    "doubled": lambda: Stepping(single(), observations=2),
    "rescaled and normalised": lambda: VecNormalize(DummyVecEnv([rescaled])),
}
TRANSFORMING = {
    **LEAVING_TRACES,
    "halved": halved,
    "delayed": lambda: wrappers.DelayObservation(single(), 1),
    "other actions": lambda: wrappers.TransformAction(single(), lambda action: 1 - action, None),
    "own wrapper": lambda: Stepping(single(), observations=0.5),
    "own VecEnv wrapper": lambda: VecMonitor(VecStepping(hagglegym.vec_env(GAME, 2), observations=0.5)),
    "own around normalised": lambda: VecStepping(VecNormalize(hagglegym.vec_env(GAME, 2)), observations=0.5),
}
HARMLESS = {
    "flattened": lambda: wrappers.FlattenObservation(single()),
    "rewards": lambda: wrappers.NormalizeReward(wrappers.ClipReward(single(), 0, 3)),
    "own wrapper": lambda: Stepping(single(), rewards=0.1),
    "own VecEnv wrapper": lambda: VecStepping(hagglegym.vec_env(GAME, 2), rewards=0.1),
    "normalised rewards": lambda: VecNormalize(hagglegym.vec_env(GAME, 2), norm_obs=False),
}
OURS_AND_THEIRS = pytest.mark.parametrize("algorithm", [hagglegym.PPO, PPO], ids=["ours", "theirs"])


def briefly_trained(algorithm, env, file):
    model = algorithm("MlpPolicy", env, n_steps=4, batch_size=4, n_epochs=1, seed=0).learn(4)
    model.save(file)
    return model


@OURS_AND_THEIRS
@pytest.mark.parametrize("name", TRANSFORMING)
def test_a_model_that_was_trained_on_other_observations_is_refused(algorithm, name, tmp_path):
    model = briefly_trained(algorithm, TRANSFORMING[name](), file := tmp_path / "model.zip")
    forms = [model, algorithm.load(file, TRANSFORMING[name]())]
    if algorithm is hagglegym.PPO or name in LEAVING_TRACES:
        forms += [algorithm.load(file), f"{file}:unpickle=true"]
        if statistics := model.get_vec_normalize_env():
            statistics.save(tmp_path / "model_vecnormalize.pkl")
    for form in forms:
        with pytest.raises(UsageError, match="another wrapper"):
            moves_in_a_seat(form)


@OURS_AND_THEIRS
@pytest.mark.parametrize("name", HARMLESS)
def test_wrappers_that_leave_observations_alone_do_not_keep_it_from_a_seat(algorithm, name, tmp_path):
    model = briefly_trained(algorithm, HARMLESS[name](), file := tmp_path / "model.zip")
    expected = moves_by_predict(model, tables=1)
    assert moves_in_a_seat(model, tables=1) == moves_in_a_seat(f"{file}:unpickle=true", tables=1) == expected


@pytest.mark.slow
@pytest.mark.parametrize("make", [halved, TRANSFORMING["own wrapper"]])
def test_wrappers_in_other_processes_are_noticed(make, tmp_path):
    env = SubprocVecEnv([make], "fork")
    try:
        for algorithm in hagglegym.PPO, PPO:
            with pytest.raises(UsageError, match="another wrapper"):
                moves_in_a_seat(briefly_trained(algorithm, env, tmp_path / "model.zip"))
    finally:
        env.close()


@pytest.mark.parametrize("pickled", [*MOVED_NAMES, "hagglegym.baselines.learned.networks:Network.make"])
def test_names_that_older_files_hold_lead_to_present_ones(pickled):
    stored = b"\x80\x04c" + pickled.replace(":", "\n").encode() + b"\n."
    found = decoded({":serialized:": base64.b64encode(stored).decode()})
    assert found.__module__.startswith("hagglegym.")


def test_a_forward_that_predict_ignores_gets_a_warning():
    class OwnForward(ActorCriticPolicy):
        def forward(self, obs, deterministic=False):
            return super().forward(-obs, deterministic)

    model = PPO(OwnForward, hagglegym.vec_env(GAME), seed=0)
    with pytest.warns(UserWarning, match="never calls"):
        assert moves_in_a_seat(model) == moves_by_predict(model)


def test_a_file_needs_none_of_the_code_that_only_trained_it(tmp_path, monkeypatch):
    (tmp_path / "my_training.py").write_text("import torch\nclass Own(torch.optim.SGD): pass\ndef rate(_): return 0.1")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        own = __import__("my_training")
        env = hagglegym.vec_env(GAME)
        model = DQN("MlpPolicy", env, own.rate, buffer_size=10, policy_kwargs={"optimizer_class": own.Own})
        model.buffer_size = 10**15
        model.save(tmp_path / "model.zip")
    del sys.modules["my_training"]
    assert moves_in_a_seat(f"{tmp_path}/model.zip:unpickle=true") == moves_by_predict(model)


@pytest.mark.parametrize("name", ["ppo", "maskable subclass"])
def test_the_exact_best_reply_is_to_what_it_really_plays(name):
    model = trained(name, game="ultimatum")

    def predict(view):
        masks = {"action_masks": view.action_mask} if "mask" in name else {}
        return model.predict(view.observation, deterministic=True, **masks)[0]

    assert optimum("ultimatum", [model]) == optimum("ultimatum", [predict])


def test_an_environment_from_the_registry_is_copied_without_its_models_training():
    env = gymnasium.make("hagglegym/Dilemma-v0", against=trained("maskable", {}))
    assert np.array_equal(pickled_twice(env).reset(seed=1)[0], env.reset(seed=1)[0])


def test_only_networks_that_hold_no_users_code_are_stepped_on_two_threads():
    def thread_safe(name):
        return hagglegym.vec_env(GAME, against=trained(name, {})).tables.thread_safe

    assert [thread_safe(name) for name in ("ours", "maskable", "dropout", "recurrent")] == [True, True, False, False]
    assert hagglegym.vec_env("dilemma", against="trained").tables.thread_safe


@pytest.mark.slow
def test_a_network_plays_in_forked_environments():
    code = """
import gymnasium, hagglegym, torch
torch.ones(10**6).exp().sum()
env = gymnasium.make_vec("hagglegym/Market-v0", 2, "async", {"context": "fork"}, against="trained")
env.reset_async(seed=0)
print(env.reset_wait(timeout=120)[0].shape[0])
"""
    assert run_python(code, OMP_NUM_THREADS="2") == "2"
