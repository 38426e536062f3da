"""What was removed gives an error that names its replacement, and stored text that holds it is migrated."""

import json

import pytest

import hagglegym
from hagglegym import UsageError
from hagglegym.baselines.runs import migrate


@pytest.mark.parametrize(
    "recipe, advice",
    [
        ({"algo": "leaf"}, "preset=veteran"),
        ({"preset": "search"}, "preset=veteran"),
        ({"preset": "trader"}, "preset=veteran"),
        ({"preset": "network"}, "preset=student"),
        ({"preset": "veteran", "network.version": 1}, "Leave it out"),
    ],
)
def test_a_removed_recipe_names_its_replacement(tmp_path, recipe, advice):
    with pytest.raises(UsageError, match=f"was removed.*{advice}"):
        hagglegym.train_policy("trading", tmp_path / "run", recipe=recipe)


@pytest.mark.parametrize("option", ["version=2", "reads_rivals=true", "sparring=true"])
def test_a_removed_option_names_its_replacement(option):
    with pytest.raises(UsageError, match=r"was removed\. (Leave it out|Train with)"):
        hagglegym.evaluate_policies("trading", f"trained:{option}")


@pytest.mark.parametrize(
    "stored, now",
    [
        ("trained_v2:reads_rivals=false", "trained_v2"),
        ("trained_v2:Version=2, nodes=4", "trained_v2: nodes=4"),
        ("runs/a:nodes=4,sparring=true,margin=1", "runs/a:nodes=4:margin=1"),
        ("trained_v2:nodes=4,margin=1", "trained_v2:nodes=4,margin=1"),
    ],
)
def test_stored_names_lose_the_removed_options(stored, now):
    assert migrate.policy("trading", stored) == now


def test_a_stored_dataset_moves_to_the_present_scenario(tmp_path):
    data = hagglegym.collect("auction", "random", scenario="jar-v1", deals=2)
    assert '"scenario": "jar-v1"' in data.about["env_spec"]
    data.about["env_spec"] = data.about["env_spec"].replace("jar-v1", "jar-v0")
    data.save(tmp_path / "old.npz")
    spec = json.loads(hagglegym.load_dataset(tmp_path / "old.npz").about["env_spec"])
    assert spec["kwargs"]["scenario"] == "jar-v1"
