"""Ctrl-C ends a command, even one that would never look at it."""

import signal
import subprocess
import sys

import pytest

# One call of the kernel takes most of a minute. The bot says when play has begun.
ENDLESS = "evaluate market bot.py:act --set ticks=100000 --deals 100000"
BOT = """
import sys, time
from hagglegym.envs.engine.tables import Tables

play_on = Tables._play_on

def announced(tables, rows):
    print("playing", file=sys.stderr, flush=True)
    return play_on(tables, rows)

def act(view):
    print("playing", file=sys.stderr, flush=True)
    time.sleep(1000)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "policy, workers", [("sniper", 1), ("bot.py:act", 2)], ids=["in a kernel", "in a worker thread"]
)
def test_ctrl_c_ends_a_command_that_is_not_listening(tmp_path, policy, workers):
    (tmp_path / "bot.py").write_text(BOT)
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "  # a background job ignores it
    start += "import bot, hagglegym.cli; bot.Tables._play_on = bot.announced; hagglegym.cli.main()"
    arguments = [*ENDLESS.replace("bot.py:act", policy).split(), "--workers", str(workers), "--report", "r.html"]
    with subprocess.Popen([sys.executable, "-c", start, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as child:
        try:
            assert b"playing" in child.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            child.send_signal(signal.SIGINT)
            assert child.wait(10) == 130 and b"Stopped." in child.stderr.read()
        finally:
            child.kill()
    assert not list(tmp_path.glob("*r.html*"))


SLOW_OPPONENT = """
import pathlib, sys, time

def act(view):
    if not hasattr(act, "waited") and pathlib.Path("run/checkpoint.safetensors").exists():
        act.waited = True
        print("waiting", file=sys.stderr, flush=True)
        time.sleep(2.5)
    return view.action_mask.argmax(axis=1)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_training_is_given_time_to_save(tmp_path, number):
    (tmp_path / "bot.py").write_text(SLOW_OPPONENT)
    command = "train dilemma --out run --against bot.py:act --recipe envs=16 --recipe check_deals=1"
    with subprocess.Popen(
        [sys.executable, "-m", "hagglegym", *command.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert any("waiting" in line for line in child.stderr)
            child.send_signal(number)
            assert child.wait(60) == 128 + number
            assert "Stopped at 160 steps. The last good checkpoint stays" in child.stderr.read()
        finally:
            child.kill()
    assert not (tmp_path / "run/.lock").exists()
