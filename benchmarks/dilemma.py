import itertools
from collections.abc import Iterator

import axelrod
import numpy as np
import pettingzoo
import pyspiel

import hagglegym
from benchmarks.measure import Figure, Work, peak_megabytes, ratio
from benchmarks.workloads import parallel_episodes
from tests.dilemma.twins import DETERMINISTIC, STOCHASTIC

ROUNDS, REPETITIONS, NOISE = 200, 10, 0.05
ENTRANTS = dict([*itertools.islice(DETERMINISTIC.items(), 15), *itertools.islice(STOCHASTIC.items(), 5)])
TOURNAMENT = "import hagglegym; hagglegym.tournament('dilemma', repetitions={}, settings=dict(noise=0.05), workers=1)"


def batched_steps(num_envs: int = 8192) -> Work:
    """Both seats' observations and masks, with restarts. Like the peer's, the actions are drawn beforehand."""
    env = hagglegym.batch("dilemma", num_envs)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(2, size=(50, num_envs, 2))

    def work() -> int:
        for joint in actions:
            env.step(joint)
        return len(actions) * num_envs

    return work


def open_spiel_steps() -> Work:
    game = pyspiel.create_repeated_game("matrix_pd", {"num_repetitions": 10})
    matches = np.random.default_rng(0).integers(2, size=(100, 10, 2)).tolist()

    def work() -> int:
        for match in matches:
            state = game.new_initial_state()
            for joint in match:
                state.apply_actions(joint)
                state.observation_tensor(0), state.observation_tensor(1), state.rewards()
        return 10 * len(matches)

    return work


def rps_steps() -> Work:
    env = pettingzoo.make("parallel", "classic/rps-v2")
    moves = np.random.default_rng(0).integers(3, size=(100, 2)).tolist()
    joints = [dict(zip(env.possible_agents, pair, strict=True)) for pair in moves]
    env.reset(seed=0)

    def work() -> int:
        for joint in joints:
            if not env.agents:
                env.reset()
            env.step(joint)
        return len(joints)

    return work


def our_tournament() -> int:
    settings = {"rounds": ROUNDS, "noise": NOISE}
    hagglegym.tournament("dilemma", list(ENTRANTS), settings=settings, repetitions=REPETITIONS, workers=1)
    return 1


def axelrod_tournament() -> int:
    players = [make() for make in ENTRANTS.values()]
    axelrod.Tournament(players, turns=ROUNDS, repetitions=REPETITIONS, noise=NOISE, seed=0).play(progress_bar=False)
    return 1


def figures() -> Iterator[Figure]:
    yield ratio("batched / OpenSpiel's repeated matrix_pd", batched_steps(), open_spiel_steps(), 100)
    yield ratio("one Parallel env / PettingZoo's rps_v2", parallel_episodes("dilemma"), rps_steps(), 8)
    yield ratio("tournament / Axelrod's", our_tournament, axelrod_tournament, 300, rounds=5)
    few, many = (peak_megabytes(TOURNAMENT.format(repetitions)) for repetitions in (2000, 20_000))
    yield Figure("memory at ten times the repetitions", many / few, "x", at_most=1.02, detail=f"{many:.0f} MB")
