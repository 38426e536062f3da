"""What users stored with a release still opens, plays the same moves and goes on. Only public names are used here."""

import contextlib
import http.client
import json
import re
import shutil
import socketserver
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pydantic
import pytest

import hagglegym

SAMPLES = Path(__file__).with_name("samples")
RELEASE = SAMPLES / "0.1.0"
REMOVED_SETTINGS = {"hide_length"}  # `show_round=false`, which was stored beside it, does its job
INTERVALS = {"ci", "statistics_ci"}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def numbers(text):
    return [int(word) for word in text.split()]


EXPECTED = read_json(RELEASE / "expected.json")


def assert_holds_all_of(new, old, ignored=frozenset()):
    """Later releases may add keys."""
    if isinstance(old, dict):
        for key in old.keys() - REMOVED_SETTINGS - ignored:
            assert_holds_all_of(new[key], old[key], ignored)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds_all_of(*pair, ignored)
    elif isinstance(old, str):  # a verdict quotes an interval
        assert re.sub(r"interval \S+ to [^,)]+", "", new) == re.sub(r"interval \S+ to [^,)]+", "", old)
    else:
        assert new == pytest.approx(old)


def assert_plays_as_before(policy, expected):
    played = hagglegym.collect(expected["game"], policy, **expected["table"])
    assert played.action.tolist() == numbers(expected["moves"])


def test_every_stored_run_has_its_moves_pinned():
    stored = {path.parent.relative_to(RELEASE).as_posix() for path in RELEASE.rglob("run.json")}
    assert stored == EXPECTED["runs"].keys()


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_a_stored_run_plays_the_same_moves(name):
    assert_plays_as_before(RELEASE / name, EXPECTED["runs"][name])


def resumable_runs():
    yield pytest.param(SAMPLES / "run-1", id="run-1")
    for name, expected in EXPECTED["runs"].items():
        if name != "leaf" and not name.startswith("seeds/"):  # a leaf run only has to play
            marks = [pytest.mark.slow] if expected["game"] == "trading" else []
            yield pytest.param(RELEASE / name, id=name, marks=marks)


def assert_went_on(folder, sample):
    before = read_json(sample / "run.json")
    after = read_json(folder / "run.json")
    assert after["steps"] >= 2 * before["steps"]
    assert after["curve"][: len(before["curve"])] == before["curve"]
    assert after["curve"][len(before["curve"])][0] > before["steps"], "it started over"
    assert after["curve"][-1][0] == after["steps"]
    for key in "seed", "settings", "against":
        assert_holds_all_of(after[key], before[key])


@pytest.mark.parametrize("sample", list(resumable_runs()))
def test_a_stored_run_resumes(tmp_path, sample):
    folder = shutil.copytree(sample, tmp_path / "run")
    run = read_json(sample / "run.json")
    hagglegym.train_policy(run["game"], folder, resume=True, steps=2 * run["steps"])
    assert_went_on(folder, sample)


def test_a_stored_folder_of_seeds_is_evaluated_as_one_policy():
    stored = read_json(RELEASE / "seeds/seeds.json")
    against = ["tit_for_tat", "alternator"]
    (result,) = hagglegym.evaluate_policies("dilemma", RELEASE / "seeds", against=against, deals=2).results
    assert [Path(run).name for run in result.runs] == ["seed_0", "seed_1"]
    assert result.by_run == stored["by_run"]
    assert result.mean == stored["mean"]


def test_a_stored_folder_of_seeds_resumes(tmp_path):
    folder = shutil.copytree(RELEASE / "seeds", tmp_path / "seeds")
    steps = read_json(folder / "seed_0/run.json")["steps"]
    summary = hagglegym.train_policy("dilemma", folder, seeds=2, resume=True, steps=2 * steps)
    for seed in "seed_0", "seed_1":
        assert_went_on(folder / seed, RELEASE / "seeds" / seed)
    assert_opens_like(summary, RELEASE / "seeds/seeds.json")


def test_a_stored_model_takes_a_seat():
    assert_plays_as_before(f"{RELEASE / 'model.zip'}:unpickle=true", EXPECTED["model"])


def test_a_stored_model_loads_and_learns_on():
    env = hagglegym.vec_env("market", num_envs=8, against="courier", ticks=100)
    model = hagglegym.PPO.load(RELEASE / "model.zip", env)
    assert_plays_as_before(model, EXPECTED["model"])
    steps = model.num_timesteps
    weights = [tensor.clone() for tensor in model.policy.parameters()]
    model.learn(128, reset_num_timesteps=False)
    assert model.num_timesteps >= steps + 128 > 512
    assert not all(old.equal(new) for old, new in zip(weights, model.policy.parameters(), strict=True))


@pytest.mark.parametrize("name", ["replay-hide-length.json", "replay-end-chance.json"])
def test_a_stored_replay_keeps_its_moves_and_settings(tmp_path, name):
    hagglegym.load_replay(RELEASE / name).save(tmp_path / "again.json")
    stored = read_json(RELEASE / name)
    assert_holds_all_of(read_json(tmp_path / "again.json"), stored, {"format"})
    data = hagglegym.load_dataset(RELEASE / name)
    assert data.action.reshape(2, -1).T.tolist() == stored["actions"]
    assert data.terminated.sum() == 2, "the match no longer ends where it did"


DATASETS = ["dataset-hide-length.npz", "dataset-end-chance.npz"]


@pytest.mark.parametrize("name", DATASETS)
def test_a_stored_dataset_opens_and_its_settings_give_it_again(name):
    opened = hagglegym.load_dataset(RELEASE / name)
    again = hagglegym.collect("dilemma", "joss", against="random", settings=opened.about["settings"], deals=10)
    with np.load(RELEASE / name) as stored:
        for key in stored.keys() - {"format", "about"}:
            np.testing.assert_array_equal(opened[key], stored[key], err_msg=key)
            np.testing.assert_array_equal(again[key], stored[key], err_msg=key)


@pytest.mark.parametrize("name", DATASETS)
def test_a_stored_dataset_recovers_its_environment(monkeypatch, tmp_path, name):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data = hagglegym.load_dataset(RELEASE / name)
    env = data.save_minari("stored-v0").recover_environment()
    env.reset(seed=0)
    for action, reward, last in zip(data.action, data.reward, data.terminated, strict=True):
        assert env.step(action)[1:3] == (reward, last)
        if last:
            env.reset()


def test_a_stored_transcript_keeps_its_moves_and_makes_no_new_call(tmp_path):
    """Its recorded moves stand, whatever would be read in the same replies today."""
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return ""

    transcript = shutil.copy(RELEASE / "transcript.jsonl", tmp_path)
    policy = hagglegym.language_policy(model)
    options = {"transcript": transcript, "resume": True, "replays": tmp_path / "games", "replay_deals": 5}
    result = hagglegym.evaluate_policies("ultimatum", policy, against="proud", deals=5, **options)
    assert prompts == []

    lines = (RELEASE / "transcript.jsonl").read_text(encoding="utf-8").splitlines()
    last_tries = {(call["deal"], call["seat"]): call for call in map(json.loads, lines)}
    games = sorted(result.games(), key=lambda game: (game["deal"], game["seat"]))
    assert [game["coins"] for game in games] == EXPECTED["transcript"]["coins"]
    for game in games:
        call = last_tries[game["deal"], game["seat"]]
        (said,) = read_json(tmp_path / "games" / game["replay"])["said"]
        assert (said["replies"][-1], said["move"]) == (call["reply"], call["move"])
    assert Path(transcript).read_text(encoding="utf-8").splitlines() == lines


def ask(port, method, path, content=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        connection.request(method, path, content and json.dumps(content), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
    assert response.status == 200, answer
    return answer


def resume_and_play(monkeypatch, game, file, moves):
    """`play` serves until it is interrupted. Here it serves until the person has made these moves."""
    serve = socketserver.BaseServer.serve_forever

    def serve_the_person(server):
        threading.Thread(target=serve, args=(server, 0.01), daemon=True).start()
        try:
            port = server.server_address[1]
            step = ask(port, "GET", "/game")["step"]
            for action in moves:
                step = ask(port, "POST", "/move", {"step": step, "action": action})["step"]
        finally:
            server.shutdown()

    monkeypatch.setattr(socketserver.BaseServer, "serve_forever", serve_the_person)
    hagglegym.play(game, out=file, resume=True, browser=False)


@pytest.mark.parametrize("name", EXPECTED["games"])
def test_a_saved_game_goes_on_against_the_same_opponents(monkeypatch, tmp_path, name):
    expected = EXPECTED["games"][name]
    saved = read_json(RELEASE / name)
    file = shutil.copy(RELEASE / name, tmp_path / name)
    resume_and_play(monkeypatch, saved["game"], file, numbers(expected["person"]))
    actions = read_json(file)["actions"]
    assert actions[: len(saved["actions"])] == saved["actions"]
    later = actions[len(saved["actions"]) :]
    assert [move for _, *others in later for move in others if move is not None] == numbers(expected["opponents"])


def assert_opens_like(result, path):
    """The stored document is still a valid one of this result's class, which prints it and loses nothing of it."""
    stored = read_json(path)
    opened = pydantic.TypeAdapter(type(result)).validate_python(stored)
    assert_holds_all_of(json.loads(json.dumps(opened.to_dict())), stored)
    assert stored["game"] in str(opened)


evaluate = partial(hagglegym.evaluate_policies, "dilemma", ["run-1", "joss"])
RESULTS = {
    "evaluation-1.json": partial(evaluate, against=["grudger", "random"], deals=20),
    "study-1.json": partial(evaluate, scenario=["field-v1", "strangers-v1"], deals=40),
    "tournament-1.json": partial(hagglegym.tournament, "dilemma", ["run-1", "joss"], repetitions=20),
    "evolution-1.json": partial(hagglegym.evolve, "dilemma", ["joss", "grudger"], repetitions=20, generations=3),
    "exploit-1.json": partial(hagglegym.exploit, "dilemma", "run-1", deals=20),
    "contrast-1.json": partial(
        hagglegym.compare_settings, "dilemma", "run-1", [{"noise": 0}, {"noise": 0.1}], against="grudger,joss", deals=40
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_stored_results_open_and_are_given_again(monkeypatch, name):
    monkeypatch.chdir(SAMPLES)
    result = RESULTS[name]()
    assert_opens_like(result, SAMPLES / name)
    may_change = {"hagglegym_version", *INTERVALS}  # how intervals are made may improve
    assert_holds_all_of(json.loads(json.dumps(result.to_dict())), read_json(SAMPLES / name), may_change)


def test_the_closing_evaluations_of_stored_runs_open():
    result = hagglegym.evaluate_policies("dilemma", "joss", against="grudger", deals=2)
    for name in EXPECTED["runs"]:
        assert_opens_like(result, RELEASE / name / "evaluation.json")
