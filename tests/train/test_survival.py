"""Runs under kills, Ctrl-C, a full disk and rivals for their folder."""

import contextlib
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from safetensors import safe_open
from safetensors.torch import load_file

import hagglegym
from hagglegym import UsageError
from tests.helpers import EXAMPLE

pytestmark = pytest.mark.slow

RECIPE = {
    "epochs": 2,
    "envs": 32,
    "rollout": 4,
    "minibatches": 1,
    "check_deals": 1,
    "final_deals": 2,
    "compare_with": ["random"],
}
ENDLESS = {"steps": 10**8, "recipe": {**RECIPE, "checks": 10_000}, "self_play": True}
FORK = multiprocessing.get_context("fork")  # a new interpreter would spend its whole life importing


def train(out, **keywords):
    return hagglegym.train_policy("ultimatum", out, against="proud", workers=1, **keywords)


@pytest.fixture(scope="module", autouse=True)
def compiled(tmp_path_factory):
    train(tmp_path_factory.mktemp("warm"), steps=1, recipe=RECIPE, self_play=True)


def start(out, prepare=lambda: None):
    def work():
        from hagglegym.train import run

        run.SAVE_EVERY_SECONDS = 0  # so that most kills land in or near a save
        prepare()
        try:
            train(out, resume=True, **ENDLESS)
        except (UsageError, KeyboardInterrupt) as error:
            os._exit(130 if isinstance(error, KeyboardInterrupt) else 2 if "Can't write" in str(error) else 3)

    (child := FORK.Process(target=work)).start()
    return child


def saved_steps(out):
    if not (out / "checkpoint.safetensors").exists():
        return -1
    with safe_open(out / "checkpoint.safetensors", "pt") as file:
        return json.loads(file.metadata()["run"])["steps"]


def wait_until_past(out, steps, child):
    deadline = time.monotonic() + 120
    while saved_steps(out) <= steps:
        assert child.is_alive() and time.monotonic() < deadline
        time.sleep(0.01)


def finish(out):
    """Resume for one more update, and check that the optimiser never missed or repeated one."""
    steps = saved_steps(out) + 128
    hagglegym.train_policy("ultimatum", out, resume=True, steps=steps, workers=1)
    assert json.loads((out / "run.json").read_text())["steps"] == steps
    assert load_file(out / "checkpoint.safetensors")["optimizer0/step"] == 2 * steps // 128  # two epochs an update


def test_twenty_kills_never_lose_a_checkpoint(tmp_path):
    rng, out, steps = random.Random(0), tmp_path / "run", -1
    for kill in range(20):
        child = start(out)
        if kill % 4:  # the others are killed while they start up
            wait_until_past(out, steps, child)
        time.sleep(rng.uniform(0, 0.1))
        assert child.is_alive()
        child.kill(), child.join()
        assert saved_steps(out) >= steps
        steps = saved_steps(out)
    finish(out)


def test_ctrl_c_saves_and_a_second_run_is_kept_out(tmp_path):
    from hagglegym.train import run

    child = start(tmp_path, lambda: setattr(run, "SAVE_EVERY_SECONDS", 10**6))
    try:
        wait_until_past(tmp_path, -1, child)
        with pytest.raises(UsageError, match="Another run is writing"):
            train(tmp_path, resume=True, **ENDLESS)
        first = saved_steps(tmp_path)
        time.sleep(0.5)
    finally:
        os.kill(child.pid, signal.SIGINT), child.join()
    manifest = json.loads((tmp_path / "run.json").read_text())
    assert child.exitcode == 130 and manifest["steps"] == saved_steps(tmp_path) > first
    finish(tmp_path)


def kill_a_worker(parent, out):
    os.kill(int((out / "seed_1/worker").read_text()), signal.SIGKILL)


def leave_its_id(local, _):
    folder = Path(local["self"].logger.dir).parent
    if local["self"].num_timesteps > 1000 and not (folder / "worker").exists():
        (folder / "draft").write_text(str(os.getpid()))
        (folder / "draft").rename(folder / "worker")


@pytest.mark.parametrize(
    "stop, code, saving",
    [
        (lambda parent, out: os.killpg(parent, signal.SIGINT), 130, 2),
        (lambda parent, out: os.kill(parent, signal.SIGTERM), 143, 2),
        (lambda parent, out: os.kill(parent, signal.SIGKILL), -9, 2),
        (kill_a_worker, 2, 1),
    ],
    ids=["Ctrl-C", "SIGTERM", "SIGKILL", "a killed worker"],
)
def test_stopping_several_seeds_saves_and_stops_them_all(tmp_path, stop, code, saving):
    def work():
        os.setsid()
        try:
            hagglegym.train_policy("ultimatum", tmp_path, seeds=3, workers=2, callback=leave_its_id, **ENDLESS)
        except (UsageError, KeyboardInterrupt) as error:
            os._exit(130 if isinstance(error, KeyboardInterrupt) else 2 if "process was killed" in str(error) else 3)

    (child := FORK.Process(target=work)).start()
    folders = [tmp_path / "seed_0", tmp_path / "seed_1"]
    try:
        deadline = time.monotonic() + 120
        while not all((folder / "worker").exists() for folder in folders):
            assert child.is_alive() and time.monotonic() < deadline
            time.sleep(0.01)
        before = list(map(saved_steps, folders))
        stop(child.pid, tmp_path)
        child.join(30)
        assert child.exitcode == code
        for folder in folders:
            FileLock(folder / ".lock").acquire(timeout=60)  # free once its worker has ended
        assert sorted(set(tmp_path.iterdir()) - {tmp_path / ".lock"}) == folders
        assert all(saved_steps(folders[seed]) > before[seed] for seed in range(saving))
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def test_a_game_from_a_file_trains_on_worker_processes(tmp_path, monkeypatch, own_registry):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "hagglegym_kuhn/game.py", "poker.py")
    for workers in 1, 2:
        hagglegym.train_policy("poker.py:Kuhn", f"on {workers}", seeds=2, workers=workers, steps=256, recipe=RECIPE)
    for seed in range(2):
        assert len({path.read_bytes() for path in tmp_path.glob(f"on ?/seed_{seed}/policy.safetensors")}) == 1
    assert len(list(tmp_path.glob("on ?/seed_?/policy.safetensors"))) == 4
    with pytest.raises(UsageError, match="top level"):
        hagglegym.train_policy("poker.py:Kuhn", "other", seeds=2, workers=2, callback=lambda *_: True)
    assert not Path("other").exists()


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path):
    wait_until_past(tmp_path, 0, child := start(tmp_path))
    child.kill(), child.join()
    before = (tmp_path / "checkpoint.safetensors").read_bytes()
    child = start(tmp_path, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2))
    child.join()
    assert child.exitcode == 2 and (tmp_path / "checkpoint.safetensors").read_bytes() == before
    assert not list(tmp_path.glob(".checkpoint*"))
    finish(tmp_path)


def test_resume_keeps_the_weights_and_the_optimiser(tmp_path):
    train(tmp_path, steps=1280, recipe={**RECIPE, "checks": 5}, self_play=True)
    before = {name: tensor.clone() for name, tensor in load_file(tmp_path / "checkpoint.safetensors").items()}
    hagglegym.train_policy("ultimatum", tmp_path, resume=True)  # nothing is left to learn, so all is written back
    after = load_file(tmp_path / "checkpoint.safetensors")
    assert {name.split("/")[0].rstrip("0123456789") for name in before} == {"policy", "kept", "optimizer"}
    assert before.keys() == after.keys() and all(torch.equal(before[name], after[name]) for name in before)

    for change in {"seed": 1}, {"against": "fair"}, {"settings": {"rounds": 2}}, {"algo": "ppo"}:
        with pytest.raises(UsageError, match="may change only steps"):
            hagglegym.train_policy("ultimatum", tmp_path, resume=True, **change)
    (tmp_path / "checkpoint.safetensors").write_bytes(b"half a file")
    with pytest.raises(UsageError, match="damaged"):
        hagglegym.train_policy("ultimatum", tmp_path, resume=True)
