"""A game's own `Trainer`, as a plugin would write one."""

import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import hagglegym
from hagglegym import UsageError
from hagglegym.baselines.dilemma import ROSTER
from hagglegym.baselines.kit import BatchPolicy, Trainer
from hagglegym.envs.kit import Settings, setting


class Playing(Settings):
    move: int = setting(0, "what it always plays", 0, 1)


class Training(Playing):
    stride: int = setting(1, "what a round adds to the weight")


class Plain(Trainer):
    """It has only what every trainer must."""

    options = Playing()

    def make_model(self, options):
        model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(model.weight)
        return model

    def learn(self, model, optimizer, options, this):
        return this.envs, 0.0

    def seat(self, game, label, weights, options):
        assert type(options) is Playing
        return BatchPolicy(label, lambda view: np.full(len(view.seat), options.move))


class Counting(Plain):
    """Its weight is the stride, times the rounds that it remembers, times the recipe's `gamma`."""

    training_options = Training()
    recipe_entries = ("envs", "gamma")
    rounds = 0

    def learn(self, model, optimizer, options, this):
        self.rounds += 1
        model.weight.data[:] = options.stride * self.rounds * this.recipe["gamma"]
        return this.envs, 0.0

    def state_arrays(self):
        return {"rounds": np.array(self.rounds)}

    def load_state_arrays(self, arrays):
        self.rounds = arrays["rounds"].item()


def train_and_resume(monkeypatch, out, trainer, **recipe):
    monkeypatch.setitem(ROSTER.trainers, "own", trainer)
    recipe |= {"algo": "own", "envs": 10, "check_deals": 1, "final_deals": 2, "compare_with": ["random"]}
    hagglegym.train_policy("dilemma", out, against="grudger", recipe=recipe, steps=20)
    hagglegym.train_policy("dilemma", out, resume=True, steps=50)
    return json.loads((out / "run.json").read_text())


def test_a_trainer_needs_only_its_three_methods(monkeypatch, tmp_path):
    run = train_and_resume(monkeypatch, tmp_path, Plain, network={"move": 1})
    assert (run["steps"], run["network"]) == (50, {"move": 1})


def test_its_state_survives_a_resume_and_its_training_options_stay_out_of_play(monkeypatch, tmp_path):
    run = train_and_resume(monkeypatch, tmp_path, Counting, network={"stride": 4}, gamma=0.5)
    assert load_file(tmp_path / "checkpoint.safetensors")["policy/weight"].item() == 4 * 5 * 0.5
    assert run["network"] == {"move": 0}
    with pytest.raises(UsageError, match="stride"):
        hagglegym.evaluate_policies("dilemma", f"{tmp_path}:stride=2")
