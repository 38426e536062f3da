"""Each way to train, on a GPU."""

import json

import pytest
import torch
from safetensors.torch import load_file

import hagglegym
from tests.helpers import score_alike
from tests.train.test_methods import train
from tests.train.test_trouble import Features, Heads

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture(autouse=True)
def uses_the_gpu():
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    yield
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before + 100


def learned_to_snatch(folder):
    """An untrained network may do so by luck, which would show nothing."""
    (_, first), *_, (_, last) = json.loads((folder / "run.json").read_text())["curve"]
    return first < 48 <= last


@pytest.mark.parametrize("algo", ["fast_ppo", "maskable_ppo", "ppo", "a2c", "dqn"])
def test_a_run_learns_on_the_gpu_and_resumes_on_either_device(tmp_path, algo):
    train("dilemma", tmp_path, against="always_share", algo=algo, steps=40_000, seed=1, device="cuda")
    assert learned_to_snatch(tmp_path)
    for device, steps in ("cpu", 45_000), ("cuda", 50_000):
        resumed = hagglegym.train_policy("dilemma", tmp_path, resume=True, steps=steps, device=device, workers=1)
        assert resumed.results[0].mean == 50


@pytest.mark.parametrize("algo", ["fast_ppo", "maskable_ppo"])
def test_imitation_copies_its_teacher(tmp_path, algo):
    options = {"against": "random", "imitate": "two_tits_for_tat", "algo": algo, "steps": 1, "device": "cuda"}
    train("dilemma", tmp_path, {"imitation_steps": 60_000, "imitation_rate": 0.01, "learning_rate": 0}, **options)
    assert score_alike(hagglegym.evaluate_policies("dilemma", [tmp_path, "two_tits_for_tat"], against="random"))


@pytest.mark.parametrize(
    ("game", "recipe"),
    [
        ("market", {}),
        ("market", {"critic": True, "network.memory": 16}),
        ("dilemma", {"imitate": "joss", "imitation_steps": 2000, "network.memory": 8}),
        ("dilemma", {"seats": "self_play"}),
        ("dilemma", {"seats": "self_play", "algo": "maskable_ppo"}),
        ("dilemma", {"seats": "shared"}),
        ("dilemma", {"seats": "separate"}),
        ("trading", {"imitation_steps": 2000, "check_deals": 1, "final_deals": 2}),
    ],
)
def test_a_seed_repeats_a_run(tmp_path, game, recipe):
    def weights(name, seed):
        train(game, tmp_path / name, {**recipe, "checks": 1}, steps=8000, seed=seed, device="cuda")
        checkpoint = load_file(tmp_path / name / "checkpoint.safetensors")
        return torch.cat([tensor.flatten() for key, tensor in checkpoint.items() if key.startswith("policy/")])

    first = weights("first", 1)
    assert first.equal(weights("again", 1)) and not first.equal(weights("other", 2))


def test_a_model_saves_loads_and_takes_a_seat(tmp_path):
    env = hagglegym.batch("dilemma", 128, learners=1, against="always_share")
    model = hagglegym.PPO("MlpPolicy", env, device="cuda", seed=0, policy_kwargs={"memory": 8}).learn(40_000)
    model.save(tmp_path / "model")
    loaded = [hagglegym.PPO.load(tmp_path / "model", device=device) for device in ("cpu", "cuda")]
    for each in model, *loaded:
        assert hagglegym.evaluate_policies("dilemma", [each], against="always_share", deals=4).results[0].mean == 50


@pytest.mark.parametrize(("network", "seed"), [(Features, 0), (Heads, 1)])
def test_a_users_own_network_learns(tmp_path, network, seed):
    train("dilemma", tmp_path, against="always_share", steps=40_000, network=network, seed=seed, device="cuda")
    assert learned_to_snatch(tmp_path)
