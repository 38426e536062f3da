"""The examples for other libraries run, and learn."""

import re
from importlib.util import find_spec

import numpy as np
import pytest

import hagglegym
from tests.helpers import ROOT, run_python

pytestmark = pytest.mark.ecosystem


def learning_curve(library, needs, **environment):
    if not find_spec(needs):
        pytest.skip(f"install the {library} extra")
    script = ROOT / f"examples/ecosystem/with_{library}.py"
    printed = run_python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')", **environment)
    return [float(number) for number in re.findall(r"(?:10: |bidder: |episode_reward=)(-?[\d.]+)", printed)]


def test_rllib(address):
    first, *_, last = learning_curve("rllib", needs="tree", RAY_ADDRESS=address, PYTHONHASHSEED="1")  # it walks sets
    assert first < 7.5 and last > 9


def test_torchrl():
    first, *_, last = learning_curve("torchrl", needs="torchrl")
    assert first < 6.5 and last > 9


def test_supersuit():
    first, *_, last = learning_curve("supersuit", needs="supersuit")
    assert first < 0 < last


def through_supersuit(game, view=None, **settings):
    supersuit = pytest.importorskip("supersuit")
    env = hagglegym.parallel_env(game, **settings)
    if view:
        env = supersuit.observation_lambda_v0(env, view, lambda space: space["observation"])
    env = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return supersuit.concat_vec_envs_v1(env, 4, base_class="stable_baselines3")


def test_our_ppo_learns_through_supersuit_and_takes_a_seat():
    def trained(factor, steps):
        env = through_supersuit("dilemma", lambda view, _: view["observation"] * factor, rounds=1)
        return hagglegym.PPO("MlpPolicy", env, 0.01, n_steps=16, seed=0, policy_kwargs={"memory": 4}).learn(steps)

    model = trained(1, 1000)
    assert np.array_equal(model.policy.parameters_to_vector(), trained(1, 1000).policy.parameters_to_vector())
    assert np.median([episode["r"] for episode in model.ep_info_buffer]) == 1, "both seats snatch"
    table = {"against": "always_share", "settings": {"rounds": 1}, "deals": 2}
    assert hagglegym.evaluate_policies("dilemma", model, **table).results[0].mean == 5
    with pytest.raises(hagglegym.UsageError, match="another wrapper"):
        hagglegym.evaluate_policies("dilemma", trained(0.5, 1), **table)


def test_our_ppo_reads_masks_from_supersuits_observations(tmp_path):
    env = through_supersuit("ultimatum", illegal="raise")
    hagglegym.PPO("MlpPolicy", env, n_steps=8, seed=0).learn(128).save(tmp_path / "model")
    actions, _ = hagglegym.PPO.load(tmp_path / "model").predict(seen := env.reset())
    assert seen["action_mask"][range(8), actions].all()
    assert hagglegym.evaluate_policies("ultimatum", f"{tmp_path}/model.zip:unpickle=true", deals=2).results


def test_tianshou():
    first, *_, last = learning_curve("tianshou", needs="tianshou")
    assert first < 3.5 and last > 4.5


def test_stable_baselines3():
    first, *_, last = learning_curve("sb3", needs="sb3_contrib")
    assert first < 3.5 and last > 4.5
