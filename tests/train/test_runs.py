import json
import pickle
import shutil
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.baselines.networks.actor import Actor
from hagglegym.baselines.networks.modules import TorchNetwork
from hagglegym.baselines.networks.sb3 import Network
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.core.policy import View

pytestmark = pytest.mark.slow

TINY = {"envs": 16, "rollout": 8, "checks": 1, "check_deals": 1, "final_deals": 2, "compare_with": ["random"]}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "a run, é"
    recipe = {"checks": 3, "check_deals": 8, "final_deals": 30, "compare_with": ["sniper", "random", "steady"]}
    return out, hagglegym.train_policy("market", out, steps=250_000, recipe=recipe)


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "copy")


def test_the_recipe_soon_beats_weak_seats(trained):
    policy, *rivals = trained[1].results
    assert [rival.policy for rival in rivals][-2:] == ["sniper", "last_tick"]
    assert policy.ci[0] > rivals[1].ci[1]
    assert policy.illegal_moves == 0 and policy.actions == "likeliest"


def test_the_folder_holds_the_whole_run(trained):
    out, evaluation = trained
    manifest = json.loads((out / "run.json").read_text())
    assert manifest["format"] == 2 and manifest["versions"]["torch"] == torch.__version__
    assert manifest["settings"]["accrual"] is False, "shaping is for the training tables alone"
    assert max(manifest["curve"], key=lambda point: point[1])[0] == manifest["chosen_step"]
    assert (out / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"rollout/ep_rew_mean" in next((out / "tensorboard").iterdir()).read_bytes()
    (again,) = hagglegym.evaluate_policies("market", [out], deals=30).results
    assert again == replace(evaluation.results[0], curves=[list(map(tuple, manifest["curve"]))])


def test_a_seed_repeats_a_run(tmp_path):
    def weights(name, seed):
        hagglegym.train_policy("market", tmp_path / name, steps=256, seed=seed, recipe=TINY)
        return (tmp_path / name / "policy.safetensors").read_bytes()

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_sampling_is_reported_and_repeats_with_any_workers(run):
    one, two = (hagglegym.evaluate_policies("market", f"{run}:sample=true", deals=70, workers=n) for n in (1, 2))
    assert one == two and one.results[0].actions == "sampled"


def test_a_seated_network_acts_as_stable_baselines_does():
    game, rng = catalogue.make_game("market", {}), np.random.default_rng(0)
    network = Network().build(observation_box(game), action_space(game))
    network.action_net.weight.data *= 100
    observations = rng.random((300, game.features.size), np.float32)
    masks = rng.random((300, len(game.actions))) < 0.5
    view = View(observations, masks, rng.random(300), [], game.features, None)
    assert np.array_equal(
        Actor(TorchNetwork(network), False)(view),
        network.predict(observations, action_masks=masks, deterministic=True)[0],
    )

    same = View(observations[[0] * 9000], masks[[0] * 9000], rng.random(9000), [], game.features, None)
    expected = network.get_distribution(torch.tensor(observations[:1]), masks[:1]).distribution.probs[0]
    shares = np.bincount(Actor(TorchNetwork(network), True)(same), minlength=len(game.actions)) / 9000
    assert shares == pytest.approx(expected.detach().numpy(), abs=0.015)


def test_a_run_can_be_an_opponent_and_play_in_a_larger_fleet(run):
    env = gymnasium.make("hagglegym/Market-v0", against=[run], players=5, ticks=60)
    env.reset(seed=0)
    while not env.step(0)[2]:
        pass
    assert env.unwrapped.tables.states["totals"]["awarded"][0] > 0


def test_loading_runs_no_code(run, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (run / "policy.safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(UsageError, match="damaged"):
        hagglegym.evaluate_policies("market", [run])
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 3}, "newer hagglegym"),
        ({"game": "other"}, "trained on other-v0, not market-v0"),
        ({"game_version": 3}, "trained on market-v3"),
        ({"actions": ["a", "b"]}, "made for other spaces"),
        ({"network": {"width": 7}}, "from another network"),
        ({"network": {"activation": "os.system"}}, "activation"),
        ({"seed": "x"}, "damaged"),
    ],
)
def test_a_foreign_run_gets_a_clear_error(run, change, message):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | change))
    with pytest.raises(UsageError, match=message):
        hagglegym.evaluate_policies("market", [run])


@pytest.mark.parametrize("name", ["run.json", "policy.safetensors"])
def test_a_truncated_file_gets_a_clear_error(run, name):
    (run / name).write_bytes((run / name).read_bytes()[:500])
    with pytest.raises(UsageError, match=f"{name} is .*damaged"):
        hagglegym.evaluate_policies("market", [run])


def test_out_never_overwrites(run, cli):
    before = {path: path.read_bytes() for path in run.iterdir() if path.is_file()}
    for out in run, run / "run.json":
        code, _, error = cli("train", "market", "--out", out)
        assert code == 2 and "already exists" in error
    assert before == {path: path.read_bytes() for path in run.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "mistake",
    [
        ("--steps", 0),
        ("--seed", -1),
        ("--device", "abacus"),
        ("--recipe", "network.widht=3"),
        ("--recipe", "epochs.x=2"),
        ("--workers", 0),
    ],
)
def test_a_mistake_leaves_no_folder_behind(tmp_path, cli, mistake):
    code, _, error = cli("train", "market", "--out", tmp_path / "run", *mistake)
    assert code == 2 and error.startswith("Error: ") and not (tmp_path / "run").exists()
