import http.client
import json

import pytest

import hagglegym
from hagglegym.envs.viewing.replay.file import Replay


def ask(server, path="/game", move=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    body = move if move is None or isinstance(move, str) else json.dumps(move)
    connection.request("GET" if move is None else "POST", path, body, {"Content-Type": "application/json", **headers})
    response = connection.getresponse()
    answer = response.status, json.loads(response.read())
    connection.close()
    return answer


def test_it_listens_on_loopback_and_refuses_other_origins_and_hosts(serve):
    server = serve("dilemma")
    host, port = server.socket.getsockname()
    assert host == "127.0.0.1"
    strangers = [{"Origin": "http://example.test"}, {"Origin": "null"}, {"Origin": f"http://{host}:{port + 1}"}]
    for headers in *strangers, {"Host": f"example.test:{port}"}:
        assert ask(server, **headers)[0] == ask(server, "/move", {"step": 0, "action": 0}, **headers)[0] == 403
    assert ask(server, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[1]["step"] == 0


@pytest.mark.parametrize(
    "move, message",
    [
        ({"step": 0, "action": 1}, "You can't play accept now."),
        ({"step": 0, "action": 103}, "from 0 to 102"),
        ({"step": 0, "action": "offer5"}, "whole number"),
        ({"step": 5, "action": 50}, "moved on"),
        ({"action": 50}, "with a step and an action"),
        ("offer5", "A move is JSON"),
    ],
)
def test_an_illegal_move_gets_a_message_and_changes_nothing(serve, move, message):
    server = serve("ultimatum")
    before = ask(server)
    status, answer = ask(server, "/move", move)
    assert status == 400 and message in answer["error"] and ask(server) == before


def test_it_sends_the_persons_view_alone(serve):
    server = serve("trading", against="builder", seat=3, seed=123456789)
    match = server.session.match
    while not any(player["hand_size"] > player["known"].sum() for player in match.steps[-1].after["seats"][:3]):
        ask(server, "/move", {"step": len(match.steps), "action": match.legal()[0]})
    news = ask(server)[1]
    film, (scene,) = news["film"], news["film"]["frames"][-1]["scenes"]
    for seat, player in enumerate(match.steps[-1].after["seats"]):
        _, cards, _ = (film["groups"][number] for number in film["panels"][scene[1][1 + seat]][3])
        visible = player["hand" if seat == 3 else "known"].tolist()
        unseen = [f"? {player['hand_size'] - sum(visible)}"] * int(player["hand_size"] > sum(visible))
        assert [shape[5] for shape in cards[1] if shape[5]] == [str(count) for count in visible if count] + unseen
    assert film["sections"] == [] and "123456789" not in json.dumps(news)


def test_each_move_is_saved_and_a_new_server_resumes_with_the_opponents_memory(serve, tmp_path):
    first = serve("dilemma", against="grudger", seat=1, rounds=4)
    for step, action in enumerate([1, 0]):
        ask(first, "/move", {"step": step, "action": action})
        assert len(Replay.read(tmp_path / "game.json").actions) == step + 1
    second = serve("dilemma", resume=True)
    assert ask(second) == ask(first)
    for step in 2, 3:
        news = ask(second, "/move", {"step": step, "action": 0})[1]
    assert Replay.read(tmp_path / "game.json").actions == [[0, 1], [1, 0], [1, 0], [1, 0]]
    assert news["menu"] is None and ask(second, "/move", {"step": 4, "action": 0})[1] == {"error": "The game is over."}


def test_a_game_whose_opponent_has_changed_is_not_resumed_or_harmed(serve, tmp_path):
    ask(serve("dilemma", against="always_share"), "/move", {"step": 0, "action": 0})
    path = tmp_path / "game.json"
    path.write_text(changed := path.read_text().replace("always_share", "always_snatch"))
    with pytest.raises(hagglegym.UsageError, match="no longer play as they did"):
        serve("dilemma", resume=True)
    assert path.read_text() == changed


def test_a_busy_port_is_reported_before_a_file_is_made(serve, cli, tmp_path):
    code, _, error = cli("play", "dilemma", "--port", serve("dilemma").server_port, "--out", tmp_path / "other.json")
    assert code == 2 and "Can't listen on port" in error and not (tmp_path / "other.json").exists()
