import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import hagglegym
from hagglegym import catalogue

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/kuhn_plugin"


def random_legal(rng, masks):
    """One legal action for each mask, whatever their leading shape."""
    return (rng.random(np.shape(masks)) + masks).argmax(axis=-1)


def run_python(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def optimum(game, against, **settings):
    matchup, _ = catalogue.make_matchup(game, against, None, settings)
    return matchup.best_reply(matchup.game, matchup.against).value


def score_alike(evaluation):
    """Whether all its policies had the same result in every single game."""
    games, names = evaluation.games(), evaluation.ranking
    results = {tuple(game[evaluation.metric] for game in games if game["policy"] == name) for name in names}
    return len(names) > 1 and len(results) == 1


def assert_no_baseline_beats_the_yardstick(game, scenario, deals):
    roster = catalogue.roster(game)
    yardstick = roster.scenarios[scenario].yardstick
    evaluation = hagglegym.evaluate_policies(game, [*roster.baselines, yardstick], scenario=scenario, deals=deals)
    for ahead in (gap.policy for gap in evaluation.differences if gap.mean > 0):  # alone, its interval is narrower
        (gap,) = hagglegym.evaluate_policies(game, [ahead, yardstick], scenario=scenario, deals=deals).differences
        assert gap.ci[0] <= 0, ahead
