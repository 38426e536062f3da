"""The examples for other libraries run, and learn."""

import re
from importlib.util import find_spec

import pytest

from tests.helpers import ROOT, run_python

pytestmark = pytest.mark.ecosystem


def learning_curve(library, needs, **environment):
    if not find_spec(needs):
        pytest.skip(f"install the {library} extra")
    script = ROOT / f"examples/ecosystem/with_{library}.py"
    printed = run_python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')", **environment)
    return [float(number) for number in re.findall(r"(?:10: |bidder: |episode_reward=)(-?[\d.]+)", printed)]


def test_rllib(address):
    first, *_, last = learning_curve("rllib", needs="tree", RAY_ADDRESS=address, PYTHONHASHSEED="1")  # it walks sets
    assert first < 7.5 and last > 9


def test_torchrl():
    first, *_, last = learning_curve("torchrl", needs="torchrl")
    assert first < 6.5 and last > 9


def test_supersuit():
    first, *_, last = learning_curve("supersuit", needs="supersuit")
    assert first < 0 < last


def test_tianshou():
    first, *_, last = learning_curve("tianshou", needs="tianshou")
    assert first < 3.5 and last > 4.5


def test_stable_baselines3():
    first, *_, last = learning_curve("sb3", needs="sb3_contrib")
    assert first < 3.5 and last > 4.5
