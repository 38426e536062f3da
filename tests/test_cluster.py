"""A Ray cluster gives the same results as threads."""

import os
import signal

import numpy as np
import pytest

import hagglegym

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
