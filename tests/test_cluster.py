"""A Ray cluster gives the same results as threads."""

import os
import signal
import time
import traceback

import numpy as np
import pytest

import hagglegym
from hagglegym.evaluate.play.workers import Cluster, map_in_order

pytestmark = pytest.mark.cluster


def test_one_worker_two_workers_and_ray_agree_even_if_a_worker_is_killed(address, tmp_path):
    driver = os.getpid()

    def doomed(view):
        if os.getpid() != driver:
            import ray

            (tmp_path / f"node {ray.get_runtime_context().get_node_id()}").touch()
            (tmp_path / f"call {view.luck[0]}").touch()
            if len(list(tmp_path.glob("call*"))) > 25 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return (view.luck < 0.3).astype(int)

    def evaluate(**where):
        return hagglegym.evaluate_policies("dilemma", [doomed, "trained", "joss"], deals=4000, **where)

    assert evaluate(workers=1) == evaluate(workers=2) == evaluate(ray=address)
    assert (tmp_path / "killed").exists() and len(list(tmp_path.glob("node*"))) == 2


def test_tournaments_agree(address):
    here, there = (hagglegym.tournament("dilemma", repetitions=20, **where) for where in ({}, {"ray": address}))
    assert here == there


def test_seeds_train_alike_in_turn_on_processes_and_on_ray(address, tmp_path):
    recipe = {"envs": 64, "checks": 1, "check_deals": 2, "final_deals": 2, "compare_with": ["random"]}
    places = {"turn": {}, "processes": {"workers": 2}, "ray": {"ray": address}}
    for name, where in places.items():
        hagglegym.train_policy("dilemma", tmp_path / name, against="joss", steps=2000, seeds=2, recipe=recipe, **where)
    for seed in range(2):
        assert len({(tmp_path / name / f"seed_{seed}/policy.safetensors").read_bytes() for name in places}) == 1


def test_a_failing_policy_gets_one_plain_message(address):
    with pytest.raises(hagglegym.UsageError, match=r"^Policy '<lambda>' failed: Expected actions of shape"):
        hagglegym.evaluate_policies("dilemma", [lambda view: np.zeros(1, int)], against="joss", ray=address)


def test_the_traceback_reaches_into_the_users_bot(address):
    def faulty(view):
        return view.no_such_thing

    with pytest.raises(hagglegym.UsageError) as caught:
        hagglegym.evaluate_policies("dilemma", faulty, against="joss", deals=2, ray=address)
    assert "in faulty" in "".join(traceback.format_exception(caught.value))


def test_stopping_cancels_the_tasks(address):
    def job(number):
        for _ in range(9000 if number else 0):  # longer than the test waits, but later tests must not hang on it
            time.sleep(0.01)

    results = map_in_order(job, [(number,) for number in range(6)], Cluster(address))
    next(results)
    results.close()
    import ray

    whole_node = ray.remote(num_cpus=2)(lambda: "free")
    assert ray.get(whole_node.remote(), timeout=60) == "free"


def test_the_function_is_exported_once(address, monkeypatch):
    assert list(map_in_order(abs, [(-1,)], Cluster(address))) == [1]
    import ray

    exported, manager = [], ray._private.worker.global_worker.function_actor_manager
    monkeypatch.setattr(manager, "export", lambda function, export=manager.export: exported.append(export(function)))
    assert list(map_in_order(abs, [(-2,)] * 5, Cluster(address))) == [2] * 5 and not exported


def test_another_address_than_the_one_in_use_is_refused(address):
    for same in address, "auto", address.replace("127.0.0.1", "localhost"):
        assert list(map_in_order(abs, [(-1,)], Cluster(same))) == [1]
    with pytest.raises(hagglegym.UsageError, match=f"already uses the Ray cluster at {address}"):
        hagglegym.tournament("dilemma", ray="127.0.0.1:1")


def test_training_reserves_its_threads_and_its_gpu(address, tmp_path, monkeypatch):
    def tell(plan, files):
        import ray

        reserved = ray.get_runtime_context().get_assigned_resources()
        raise hagglegym.UsageError(f"{reserved['CPU']:g} threads and {reserved.get('GPU', 0):g} of {plan.device}")

    monkeypatch.setattr("hagglegym.train.seeds._train_elsewhere", tell)
    for threads, device, told in (1, "cpu", "1 threads and 0 of cpu"), (8, "cuda:1", "2 threads and 1 of cuda"):
        with pytest.raises(hagglegym.UsageError, match=f"^{told}$"):
            hagglegym.train_policy(
                "dilemma", tmp_path, seeds=2, recipe={"threads": threads}, device=device, ray=address
            )
    with pytest.raises(hagglegym.UsageError, match="has a GPU"):
        list(map_in_order(abs, [(1,)], Cluster(address, gpus=2)))
