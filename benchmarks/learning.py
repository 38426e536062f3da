"""How soon the default recipes learn, against `preset=sb3` and two other libraries. It takes about an hour."""

import copy
import math
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from matplotlib.figure import Figure as Picture
from stable_baselines3.common.callbacks import BaseCallback

import hagglegym
from benchmarks import learning_peers
from benchmarks.measure import Figure, Work, ratio
from hagglegym.baselines.networks.modules import seat_network
from hagglegym.evaluate.play.deals import play_deals
from hagglegym.train.recipe import recipe_for

SEEDS, GAIN, DEALS = range(5), 45, 100
FRESH = 1000  # added to a run's seed for the deals that measure it
SMALL_GAMES = {"dilemma": 10_000, "auction": 20_000, "ultimatum": 5000, "farm": 100}  # and their deals
SMALL_SEEDS = {"dilemma": SEEDS}  # both recipes end so near its optimum that one seed would be a toss-up
FINAL_DEALS = {"market": 400}
PEER_SECONDS, PEER_STEPS = 40, 400_000  # where the runs that are compared with the peers stop
PICTURE = Path("runs/learning.png")
SB3 = {"preset": "sb3"}


class Point(NamedTuple):
    cpu: float
    score: float


class Snapshots(BaseCallback):
    """Copies the policy whenever the processor time has grown by a fifth, to be measured afterwards.

    As for the peers, the time that a run spends measuring itself is left out.
    """

    def __init__(self, stop: float) -> None:
        super().__init__()
        self._stop = stop
        self._began, self.taken = time.process_time(), list[tuple[float, Any]]()

    def off_the_clock(self, *arguments: Any, **keywords: Any) -> Any:
        began = time.process_time()
        by_deal = play_deals(*arguments, **keywords)
        self._began += time.process_time() - began
        return by_deal

    def _on_step(self) -> bool:
        return self.num_timesteps < self._stop

    def _on_rollout_start(self) -> None:
        if time.process_time() - self._began > (1.2 * self.taken[-1][0] if self.taken else 0.5):
            self._on_training_end()

    def _on_training_end(self) -> None:
        self.taken.append((time.process_time() - self._began, copy.deepcopy(self.model.policy.state_dict())))


class Trial(NamedTuple):
    curve: list[Point]
    final: float  # of the weights that the run kept
    wall: float


def trial(
    game: str, seed: int, recipe: dict[str, Any], deals: int, less: str | None = None, stop: float = math.inf
) -> Trial:
    def score(policy: Any, deals: int = deals) -> Any:
        evaluation = hagglegym.evaluate_policies(game, [policy, *filter(None, [less])], deals=deals, seed=FRESH + seed)
        return (evaluation.differences or evaluation.results)[0]

    with tempfile.TemporaryDirectory() as folder:
        began, snapshots = time.perf_counter(), Snapshots(stop)
        with mock.patch("hagglegym.train.run.play_deals", snapshots.off_the_clock):
            hagglegym.train_policy(game, folder, seed=seed, recipe=recipe, callback=snapshots)
        wall, final = time.perf_counter() - began, score(Path(folder), FINAL_DEALS.get(game, deals))
    curve, network = [], snapshots.model.policy
    for cpu, weights in snapshots.taken:
        network.load_state_dict(weights)
        curve.append(Point(cpu, score(seat_network("snapshot", network)).mean))
    return Trial(curve, final.mean, wall)


def time_to(score: float, curve: list[Point]) -> float:
    return next((point.cpu for point in curve if point.score >= score), math.inf)


def at_least(score: float, curve: list[Point]) -> float:
    """A peer that never gets there is counted as if it did at its end, which favours it."""
    return min(time_to(score, curve), curve[-1].cpu)


def warm_up(game: str) -> None:
    """So that no run pays for compiling or importing."""
    for preset in {}, SB3:
        with tempfile.TemporaryDirectory() as folder:
            brief = {"steps": 1, "imitation_steps": 1, "envs": 64, "check_deals": 1, "final_deals": 2}
            hagglegym.train_policy(game, folder, recipe={**preset, **brief})


def updates(threads: int) -> Work:
    """Of the default recipe's learner, with all of its tables in play, once they hold typical games."""
    recipe = recipe_for("market", {})
    model = hagglegym.PPO(
        "MlpPolicy",
        hagglegym.vec_env("market", recipe.envs, **recipe.game_settings),
        n_steps=recipe.rollout,
        n_epochs=recipe.epochs,
        batch_size=recipe.minibatch_size(),
        policy_kwargs=recipe.network,
        threads=threads,
        seed=0,
        **recipe.model_dump(include={"learning_rate", "muon_ratio", "gamma", "gae_lambda", "reward_scale"}),
    ).learn(300_000)
    stretch = 2 * recipe.envs * recipe.rollout
    return lambda: model.learn(stretch, reset_num_timesteps=False) and stretch


def market_figures(curves: dict[str, list[list[Point]]]) -> Iterator[Figure]:
    pairs = [[trial("market", seed, recipe, DEALS, "sniper") for recipe in ({}, SB3)] for seed in SEEDS]
    ours, theirs = zip(*pairs, strict=True)
    curves |= {"default": [run.curve for run in ours], "preset=sb3": [run.curve for run in theirs]}
    soon = statistics.median(time_to(GAIN, run.curve) for run in ours)
    late = statistics.median(at_least(GAIN, run.curve) for run in theirs)
    yield Figure(
        f"CPU time to +{GAIN}: preset=sb3 / default", late / soon, "x", 10, detail=f"{late:.1f} s against {soon:.1f} s"
    )
    gains = " against ".join(", ".join(f"{run.final:+.1f}" for run in runs) for runs in (ours, theirs))
    yield Figure("the default run's gain, worst seed", min(run.final for run in ours), "", 65, detail=gains)
    short, long = (statistics.median(run.wall for run in runs) for runs in (ours, theirs))
    yield Figure(
        "wall time: default / preset=sb3", short / long, "x", at_most=0.5, detail=f"{short:.0f} s against {long:.0f} s"
    )
    yield ratio(
        "two cores / one", updates(2), updates(1), 1.5, rounds=25, clocks=(time.perf_counter, time.perf_counter)
    )
    yield from peer_figures(curves)


def peer_figures(curves: dict[str, list[list[Point]]]) -> Iterator[Figure]:
    """All run on one thread. They take turns, seed by seed, since a shared machine's speed drifts."""
    alone, theirs = [], {peer: [] for peer in learning_peers.PEERS}
    for seed in SEEDS:
        alone.append(trial("market", seed, {"threads": 1}, DEALS, "sniper", PEER_STEPS).curve)
        for peer, runs in theirs.items():
            runs.append(learning_peers.curve(peer, seed, PEER_SECONDS))
    curves["default, one thread"], soon = alone, statistics.median(time_to(GAIN, curve) for curve in alone)
    for peer, runs in theirs.items():
        if None in runs:
            print(f"learning  SKIPPED {peer}: see docs/performance.md for how to install it")
            continue
        curves[peer] = [[Point(point["cpu"], point["gain"]) for point in run or ()] for run in runs]
        late = statistics.median(at_least(GAIN, curve) for curve in curves[peer])
        each = " against ".join(
            ", ".join(f"{at_least(GAIN, run):.1f}" for run in side) for side in (curves[peer], alone)
        )
        yield Figure(f"time to +{GAIN} on one thread: {peer} / default", late / soon, "x", 1, detail=f"{each} s")


def draw(panels: dict[str, dict[str, list[list[Point]]]]) -> None:
    picture = Picture(figsize=(13, 6), layout="constrained")
    layout = picture.subplot_mosaic(
        [["market", "market", "dilemma", "auction"], ["market", "market", "ultimatum", "farm"]]
    )
    for game, curves in panels.items():
        axes = layout[game]
        for colour, (name, runs) in enumerate(curves.items()):
            for place, curve in enumerate(runs):
                axes.plot(*zip(*curve, strict=True), color=f"C{colour}", alpha=0.7, label=None if place else name)
        axes.set(title=game, xscale="log", xlabel="processor seconds", ylabel="score on fresh deals")
        axes.tick_params(which="minor", labelbottom=False)
    layout["market"].axhline(GAIN, color="grey", linestyle="--")
    layout["market"].set(ylim=(-40, 90), ylabel="profit less sniper's")
    layout["market"].legend(loc="upper left", frameon=False)
    PICTURE.parent.mkdir(exist_ok=True)
    picture.savefig(PICTURE, dpi=90)
    print(f"learning  score against time is drawn in {PICTURE}")


def small_game_figure(game: str, curves: dict[str, list[list[Point]]]) -> Figure:
    seeds = SMALL_SEEDS.get(game, [0])
    pairs = [[trial(game, seed, recipe, SMALL_GAMES[game]) for recipe in ({}, SB3)] for seed in seeds]
    curves |= {"default": [ours.curve for ours, _ in pairs], "preset=sb3": [theirs.curve for _, theirs in pairs]}
    soon = [time_to(theirs.final, ours.curve) for ours, theirs in pairs]
    late = statistics.median(theirs.curve[-1].cpu for _, theirs in pairs)
    times = ", ".join(f"{seconds:.1f}" for seconds in soon)
    finals = ", ".join(f"{theirs.final:.5g} and {ours.final:.5g}" for ours, theirs in pairs)
    detail = f"{late:.1f} s against {times} s; final scores {finals}"
    return Figure(f"{game}: CPU time to sb3's final score", late / statistics.median(soon), "x", 3, detail=detail)


def figures() -> Iterator[Figure]:
    panels: dict[str, dict[str, list[list[Point]]]] = {game: {} for game in ("market", *SMALL_GAMES)}
    for game, curves in panels.items():
        warm_up(game)
        yield from market_figures(curves) if game == "market" else [small_game_figure(game, curves)]
    draw(panels)
