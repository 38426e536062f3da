import json

import pytest

from hagglegym.baselines.policies.names import split_policies
from tests.helpers import ROOT, run_python


def test_list(cli):
    assert "hagglegym/Market-v0" in cli("list")[1]
    assert all(
        word in cli("list", "market")[1] for word in ("scarce_power", "last_tick", "opportunity_cap", "job5_open")
    )
    about = json.loads(cli("list", "market", "--json", "--set", "players=12")[1])
    assert about["settings"][0]["value"] == 12 and "jobs[5].margin" in about["observation_names"]


def test_evaluate_prints_the_documented_json(cli):
    code, out, _ = cli("evaluate", "market", "courier:max_trip=30,undercut=1", "sniper", "--deals", 5, "--json")
    document = json.loads(out)
    assert code == 0
    assert {"game": "market", "metric": "profit", "seed": 0, "deals": 5, "format": 1}.items() <= document.items()
    first, second = document["results"]
    assert first["games"] == 40 and len(first["by_seat"]) == 8 and first["ci"][0] < first["mean"] < first["ci"][1]
    (difference,) = document["differences"]
    assert difference["reference"] == "sniper"
    assert difference["mean"] == pytest.approx(first["mean"] - second["mean"])


def test_a_users_own_policy_may_print(cli, tmp_path, monkeypatch):
    (tmp_path / "idle_bot.py").write_text("def act(view):\n    print('thinking')\n    return [0] * len(view.luck)\n")
    monkeypatch.chdir(tmp_path)
    _, out, _ = cli("evaluate", "market", "idle_bot:act", "--deals", 2, "--json")
    assert json.loads(out)["results"][0]["mean"] == 0


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("list markte", "Did you mean 'market'?"),
        ("evaluate market snipr", "Did you mean 'sniper'?"),
        ("evaluate market sniper --against curier", "Did you mean 'courier'?"),
        ("evaluate market sniper --scenario rushh", "Did you mean 'rush'?"),
        ("evaluate market sniper --set tiks=5", "Did you mean 'ticks'"),
        ("evaluate market sniper:undercutt=1", "Did you mean 'undercut'"),
        ("evaluate market sniper:undercut=9", "undercut='9' should be less than or equal to 3"),
        ("evaluate market sniper --set players=257", "players='257' should be less than or equal to 256"),
        ("evaluate market sniper --set players=2.5", "players='2.5' should be a valid integer"),
        ("evaluate market sniper --set job_rate=nan", "job_rate='nan' should be a finite number"),
        ("evaluate market sniper --set drain=5", "battery must last"),
        ("evaluate market sniper --set ticks", "key=value"),
        ("evaluate market sniper --deals 1", "deals must be a whole number from 2"),
        ("evaluate market sniper --seed -1", "seed must be"),
        ("evaluate market sniper --against miser --scenario rush", "not both"),
        ("evaluate market sniper --against ,", "at least one opponent"),
        pytest.param("evaluate market sniper --report " + "x" * 300, "too long", id="long name"),
        ("evaluate market runs/none", "no run folder or file at runs/none"),
        ("evaluate market nowhere:act", "No module named 'nowhere'"),
        ("evaluate market math:pi", "is not a policy, but a float"),
        ("evaluate market sniper --against miser --against sniper", "Give it once, as --against A,B"),
        ("tournament dilemma --config a.toml --config=b.toml", "--config is given more than once"),
        ("evaluate market sniper --scenario rush-v1", "market has no scenario rush-v1. Use rush-v0"),
        ("evaluate market sniper --config none.toml", "Can't read none.toml"),
    ],
)
def test_a_mistake_exits_2_with_one_plain_message(cli, arguments, message):
    code, out, error = cli(*arguments.split())
    assert (code, out) == (2, "") and message in error and error.count("\n") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_files_read_as_people_save_them(cli, tmp_path, encoding):
    path = tmp_path / "my réglages.toml"
    path.write_bytes('# café\r\n Players = " 4 "\r\nticks = 1e3\r\nbattery = "1_000"\r\n'.encode(encoding))
    about = json.loads(cli("list", "market", "--config", path, "--set", "battery=12", "--json")[1])
    assert {"players": 4, "ticks": 1000, "battery": 12}.items() <= {
        s["name"]: s["value"] for s in about["settings"]
    }.items()


def test_a_broken_settings_file_names_the_line(cli, tmp_path):
    (tmp_path / "bad.toml").write_text("ticks = 5\nplayers = four\n")
    assert "line 2" in cli("list", "market", "--config", tmp_path / "bad.toml")[2]


def test_commas_separate_policies_but_not_their_options():
    assert split_policies("a, b:x=1,y=2,c:z=3,runs/lr=3") == ["a", "b:x=1,y=2", "c:z=3", "runs/lr=3"]


def test_names_are_taken_as_results_print_them(cli, tmp_path):
    strategy, report = tmp_path / "mine, second try.toml", tmp_path / "new folder/report.html"
    strategy.write_bytes((ROOT / "examples/strategies/two_strikes.toml").read_bytes())
    first = json.loads(cli("evaluate", "dilemma", "grudger,joss", "--scenario", "noisy-v1", "--json")[1])
    assert (first["scenario"], [r["policy"] for r in first["results"]]) == ("noisy-v1", ["grudger", "joss"])
    second = json.loads(cli("evaluate", "dilemma", "joss", "--against", strategy, "--report", report, "--json")[1])
    assert second["against"] == [str(strategy)] and "second try" in report.read_text()
    assert "ultimatum seats no such files" in cli("evaluate", "ultimatum", strategy)[2]


def test_help_never_imports_numba():
    code = "import sys, hagglegym.cli as c\ntry: c.main(['train', '--help'])\nfinally: print('numba' in sys.modules)"
    assert run_python(code).endswith("False")


def test_stepping_and_scripted_evaluation_never_import_torch():
    code = """
import sys, gymnasium, hagglegym
for game in hagglegym.list_games():
    env = gymnasium.make(game["id"])
    env.reset(), env.step(0)
    str(hagglegym.evaluate_policies(game["name"], "random", against="random", deals=2))
print("torch" in sys.modules)
"""
    assert run_python(code) == "False"
