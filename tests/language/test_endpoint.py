"""The example of a chat endpoint, against a mock on the loopback address."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.language.test_language import lines
from tests.test_examples import load


def completion(content="share", finish_reason="stop", tokens=1):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {}, {"choices": [choice], "usage": {"completion_tokens": tokens}}


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    """It gives its `answers` first, and then shares."""
    mock = SimpleNamespace(answers=[], requests=[], transcript=tmp_path / "t")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            status, headers, answer = mock.answers.pop(0) if mock.answers else completion()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def run(*options):
        url = f"http://127.0.0.1:{server.server_port}/v1"
        common = ["--url", url, "--model", "tiny", "--deals", "2", "--concurrency", "1"]
        load("chat_endpoint")["main"](["dilemma", *common, "--transcript", str(mock.transcript), *options])
        return lines(mock.transcript)

    mock.run = run
    monkeypatch.setenv("CHAT_API_KEY", "made-up")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        server.shutdown()


def test_replies_of_every_shape_are_read(endpoint, capsys):
    parts = [{"type": "text", "text": "MOVE: "}, {"type": "text", "text": "snatch"}, {"type": "thinking", "text": "?"}]
    endpoint.answers += [completion("MOVE: share", "length"), completion(None, "length"), completion(parts)]
    endpoint.answers += [completion("MOVE: snatch", "content_filter")]
    calls = endpoint.run()
    assert [call["move"] for call in calls[:5]] == [None, None, "snatch", None, "share"]
    assert calls[0]["reply"] == "MOVE: share" and all("token limit" in call["problem"] for call in calls[:2])
    first = endpoint.requests[0]
    assert (first.path, first.headers["Authorization"]) == ("/v1/chat/completions", "Bearer made-up")
    assert first.body == {"model": "tiny", "messages": [{"role": "user", "content": calls[0]["prompt"]}]}
    assert "tiny" in capsys.readouterr().out


def test_it_waits_as_long_as_it_is_told(endpoint, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    endpoint.answers.append((429, {"Retry-After": "17"}, {}))
    assert endpoint.run()[0]["move"] == "share"
    assert waits == [pytest.approx(17, abs=1)]


@pytest.mark.parametrize(
    "first, name",
    [
        (completion(), "max_completion_tokens"),
        ((422, {}, {"detail": "unknown field max_completion_tokens"}), "max_tokens"),
        (completion(tokens=99), "max_tokens"),
    ],
)
def test_the_token_limit_has_the_name_that_the_endpoint_knows(endpoint, first, name):
    endpoint.answers.append(first)
    endpoint.run("--max-tokens", "50")
    assert "max_tokens" not in endpoint.requests[0].body
    assert {key: value for key, value in endpoint.requests[1].body.items() if "tokens" in key} == {name: 50}


@pytest.mark.parametrize("status", [307, 401])
def test_a_refusal_stops_the_run_and_the_key_is_not_written_down(endpoint, status):
    endpoint.answers.append((status, {"Location": "/elsewhere"}, {"error": {"message": "made-up is no key"}}))
    with pytest.raises(SystemExit, match=rf"{status}.*\(the key\) is no key"):
        endpoint.run()
    assert len(endpoint.requests) == 1 and "made-up" not in endpoint.transcript.read_text()


def test_an_openai_account_is_not_sent_to_the_endpoint(endpoint, monkeypatch):
    monkeypatch.delenv("CHAT_API_KEY")
    for name in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "private")
    endpoint.run()
    assert "private" not in str(endpoint.requests[0].headers)
