"""How each game plays, in a form that can be compared: `python -m tests.promises.record` notes what is new.

It never changes what is already noted. A game that must play differently takes a new version.
"""

import json
import zlib
from pathlib import Path

import numpy as np

import hagglegym
from hagglegym import catalogue

HERE = Path(__file__).parent
GOLDEN = HERE / "golden"
TABLES, STEPS, STRIDE = 4, 3000, 100
LATER_STATISTICS = {"auction": ("welfare", "efficiency", "lots_sold")}  # pinned apart, so older lines stay as they are


def checksum(*parts):
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def playthrough(game, settings):
    """Sums over each stretch of play, weighted so that a swap of two fields or seats shows."""
    env = hagglegym.batch(game, TABLES, **settings)
    luck = np.random.RandomState(0)  # frozen, where default_rng may change
    observations, masks = env.reset(seed=0)
    weights = [luck.rand(*shape) for shape in (observations.shape, masks.shape, masks.shape[:2], (TABLES,))]
    sums = np.zeros((STEPS // STRIDE, len(weights)))
    for number in range(STEPS):
        legal = (masks.cumsum(axis=-1) > luck.rand(*masks.shape[:2], 1) * masks.sum(axis=-1, keepdims=True)).argmax(-1)
        step = env.step(luck.randint(masks.shape[-1], size=legal.shape) if number % 10 == 9 else legal)
        masks, ends = step.action_mask, step.terminated + 2 * step.truncated
        parts = step.observation, masks, step.reward, ends
        sums[number // STRIDE] += [np.vdot(part, weight) for part, weight in zip(parts, weights, strict=True)]
    return sums.round(3).tolist()


def behaviour(game):
    """By a name for each thing that is pinned."""
    chosen, roster = catalogue.make_game(game, {}), catalogue.roster(game)
    features = chosen.features
    pinned = {"spaces": checksum(features.names, features.low.tolist(), features.high.tolist(), chosen.actions)}
    pinned |= {f"default {name}": value for name, value in chosen.settings.model_dump(mode="json").items()}
    played = []
    for label, scenario in roster.every_scenario.items():
        if (settings := dict(scenario.settings)) not in played:
            played.append(settings)
            pinned[f"play under {scenario.name}"] = playthrough(game, settings)
        (result,) = hagglegym.evaluate_policies(game, scenario.yardstick, scenario=label, deals=3).results
        pinned |= figures(game, f"scenario {label}", result)
    results = hagglegym.evaluate_policies(game, list(roster.baselines), against="random", deals=3).results
    for result in results:
        pinned |= figures(game, f"baseline {result.policy}", result)
    return pinned


def figures(game, name, result):
    first = dict(result.statistics)
    later = [first.pop(statistic) for statistic in LATER_STATISTICS.get(game, ()) if statistic in first]
    parts = {name: [*result.by_seat, *first.values()], f"later statistics of {name}": later}
    return {key: np.round(part, 4).tolist() for key, part in parts.items() if part}


def golden_file(entry):
    return GOLDEN / f"{entry['id'].removeprefix('hagglegym/')}.json"


def main():
    GOLDEN.mkdir(exist_ok=True)
    for entry in hagglegym.list_games():
        path = golden_file(entry)
        pinned = behaviour(entry["name"]) | (json.loads(path.read_text()) if path.exists() else {})
        lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in pinned.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
