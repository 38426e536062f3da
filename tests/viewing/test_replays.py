import json

import gymnasium
import numpy as np
import pytest

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.viewing.replay.file import Replay
from hagglegym.envs.viewing.replay.playback import play_back
from tests.helpers import ROOT, random_legal

SHORT = {"market": {"ticks": 40}, "trading": {"turns": 8}, "dilemma": {"noise": 0.2}, "ultimatum": {"rounds": 3}}
GAMES = {game["name"]: game["id"] for game in hagglegym.list_games()}


def steps_of(path):
    replay = Replay.read(path)
    return list(play_back(catalogue.make_game(replay.game, replay.settings), replay))


def same_state(one, other):
    return np.array([one]) == np.array([other])


@pytest.mark.parametrize("game", GAMES)
def test_a_watched_game_ends_as_the_engine_ends_it_in_one_go(game, tmp_path):
    settings = SHORT.get(game, {})
    hagglegym.watch(game, against="random", settings=settings, seed=5).save(tmp_path / "game.json")
    matchup, _ = catalogue.make_matchup(game, "random", None, settings)
    unwatched = Tables(matchup.game, 1, matchup.against[0])
    unwatched.start(5)
    steps = steps_of(tmp_path / "game.json")
    assert len(steps) == unwatched.records["steps"][0] and steps[-1].last
    assert same_state(steps[-1].after, unwatched.states[0])


@pytest.mark.parametrize("game", GAMES)
def test_recording_one_seat_changes_nothing_and_keeps_every_episode(game, tmp_path):
    recorded, plain = (gymnasium.make(GAMES[game], against="random", **SHORT.get(game, {})) for _ in range(2))
    hagglegym.record(recorded, tmp_path)
    rng = np.random.default_rng(0)
    for episode, seed in enumerate([3, None]):
        recorded.reset(seed=seed)
        _, info = plain.reset(seed=seed)
        over, total = False, 0.0
        while not over:
            masked = rng.random() < 0.2  # these are recorded as the default moves that replace them
            action = rng.integers(plain.action_space.n) if masked else random_legal(rng, info["action_mask"])
            observation, reward, *ends, info = plain.step(action)
            twin = recorded.step(action)
            assert np.array_equal(twin[0], observation) and list(twin[1:4]) == [reward, *ends]
            over, total = any(ends), total + reward
        path = tmp_path / f"{game}-{episode:04}.json"
        assert same_state(steps_of(path)[-1].after, plain.unwrapped.tables.states[0])
        assert Replay.read(path).returns[info["seat"]] == pytest.approx(total)


def play_aec(env, rng):
    env.reset(seed=0)
    for _ in env.agent_iter():
        *_, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else rng.integers(2))


def play_parallel(env, rng):
    env.reset(seed=0)
    while env.agents:
        env.step({agent: rng.integers(2) for agent in env.agents})


def play_rows(shape, steps):
    def play(env, rng):
        env.reset()
        for _ in range(steps):
            env.step(rng.integers(2, size=shape))

    return play


@pytest.mark.parametrize(
    "make, play, games",
    [
        (lambda **options: hagglegym.env("dilemma", **options), play_aec, 1),
        (lambda **options: hagglegym.parallel_env("dilemma", **options), play_parallel, 1),
        (lambda **options: hagglegym.batch("dilemma", 3, **options), play_rows((3, 2), 8), 6),
        (lambda **options: gymnasium.make_vec(GAMES["dilemma"], 3, **options), play_rows(3, 9), 6),
        (lambda **options: hagglegym.vec_env("dilemma", 3, **options), play_rows(3, 8), 6),
    ],
    ids=["aec", "parallel", "batch", "vector", "sb3"],
)
def test_every_face_records_games_that_are_cut_off(make, play, games, tmp_path):
    (tmp_path / "dilemma-0000.json").write_text("mine")
    play(hagglegym.record(make(noise=0.3, max_cycles=4), tmp_path), np.random.default_rng(0))
    mine, *paths = sorted(tmp_path.iterdir())
    assert mine.read_text() == "mine" and [len(steps_of(path)) for path in paths] == [4] * games
    assert len({(replay.seed, replay.deal) for replay in map(Replay.read, paths)}) == games


def test_evaluate_saves_the_games_that_it_scored(cli, tmp_path):
    options = "--against", "joss", "--set", "noise=0.2", "--deals", 3, "--json"
    out = cli("evaluate", "dilemma", "grudger", "alternator", *options, "--replays", tmp_path, "--replay-deals", 3)[1]
    replays = [Replay.read(path) for path in tmp_path.iterdir()]
    for result in json.loads(out)["results"]:
        scores = [r.returns[r.policies.index(result["policy"])] for r in replays if result["policy"] in r.policies]
        assert len(scores) == 6 and np.mean(scores) == pytest.approx(result["mean"])


def test_a_team_is_recorded_once_a_deal(tmp_path):
    hagglegym.evaluate_policies("dilemma", "joss", team=True, deals=2, replays=tmp_path, replay_deals=2)
    assert [Replay.read(path).policies for path in tmp_path.iterdir()] == [["joss", "joss"]] * 2


def test_a_replay_gives_the_same_page_with_the_same_thoughts(tmp_path):
    watched = hagglegym.watch("market", settings=SHORT["market"])
    watched.save(tmp_path / "game.json")
    assert hagglegym.load_replay(tmp_path / "game.json").html == watched.html


def test_opening_a_replay_imports_nothing_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "noisy_bot.py").write_text("open('imported', 'w')\nact = lambda view: [0]\n")
    content = json.loads(hagglegym.watch("dilemma", against="grudger")._replay.encode())
    (tmp_path / "game.json").write_text(json.dumps(content | {"policies": ["noisy_bot:act", "alternator"]}))
    assert hagglegym.load_replay("game.json").to_dict()["returns"] == [30, 30]  # not what an alternator would do
    assert not (tmp_path / "imported").exists()


def test_opening_a_replay_unpickles_nothing_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "hagglegym.baselines.policies.loaders.Loader._model", lambda *_: pytest.fail("the file gave its own consent")
    )
    (tmp_path / "model.zip").touch()
    replay = hagglegym.watch("dilemma", against="grudger")._replay
    names = ["model.zip:unpickle=true", "model.zip:sample=true,unpickle=true"]
    (tmp_path / "game.json").write_bytes(replay.model_copy(update={"policies": names}).encode())
    assert hagglegym.load_replay("game.json").to_dict()["policies"] == names


@pytest.mark.parametrize("path", sorted((ROOT / "tests/promises/samples").glob("replay-*")), ids=lambda path: path.name)
def test_a_replay_from_an_earlier_release_still_opens(cli, tmp_path, path):
    code, out, _ = cli("watch", path, "--out", tmp_path / "again.json", "--json")
    assert code == 0 and json.loads(out)["returns"] == json.loads(path.read_text())["returns"]
    assert Replay.read(tmp_path / "again.json") == Replay.read(path)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 2}, "from a newer hagglegym"),
        ({"game_version": 7}, "is of dilemma-v7"),
        ({"game": "chess"}, "Unknown game 'chess'"),
        ({"settings": {"luck": 1}}, "Unknown dilemma setting 'luck'"),
        ({"seed": -1}, "not a replay: seed"),
        ({"person": 2}, "no seat 2"),
        ({"actions": [[0]]}, "each of 2 seats"),
        ({"actions": [[0, 0], [0, 9]]}, "player_1 can't play 9 in step 2"),
        ({"actions": [[0, 0]] * 11}, "over before step 11"),
        ({"actions": [[0, 1]] * 10}, "don't lead to its returns"),
        (b'{"format": 1, "game": "dil', "damaged, or not a replay"),
        (b"\x89PNG\xff", "damaged, or not a replay"),
        (b"[]", "no format number"),
    ],
)
def test_a_damaged_replay_gets_one_plain_message(cli, tmp_path, change, message):
    path = tmp_path / "game.json"
    hagglegym.watch("dilemma", against="grudger").save(path)
    path.write_bytes(
        change if isinstance(change, bytes) else json.dumps(json.loads(path.read_text()) | change).encode()
    )
    code, out, error = cli("watch", path, "--out", tmp_path / "game.html")
    assert (code, out) == (2, "") and message in error and error.count("\n") == 1
    assert not (tmp_path / "game.html").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("watch dilemma --out mine.html", "already exists"),
        ("watch dilemma --out a.html --out a.mp4", "Choose from: .html, .gif, .png, .json"),
        ("watch dilemma joss joss joss --out a.html", "too many for 2 seats"),
        ("watch dilemma --step 11 --out a.png", "step must be a whole number from 0 to 10"),
        ("watch dilemma --out mine.html/a.html", "Can't make the folder"),
        ("watch none.json --out a.html", "Can't read the replay none.json"),
        ("watch none.json --seed 1 --out a.html", "already has its"),
        ("evaluate dilemma joss --replays .", "not an empty folder"),
        ("evaluate dilemma joss --replays games --replay-deals 0", "replay_deals must be"),
        ("play dilemma --out mine.html", "already exists"),
        ("play dilemma --out new.html", "saves a JSON replay"),
        ("play dilemma --out new.json --resume --seed 1", "leave out the scenario"),
        ("play dilemma --seat 2", "seat must be"),
        ("play dilemma --resume", "name the game's file"),
    ],
)
def test_a_mistake_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.html").write_text("mine")
    code, _, error = cli(*arguments.split())
    assert code == 2 and message in error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
