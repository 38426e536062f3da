"""A dataset in Minari's form."""

import re
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from gymnasium import spaces

from hagglegym.envs.core.errors import UsageError, unknown
from hagglegym.envs.core.records import Array

DATASET_ID = re.compile(r"([-\w]{2,}/)*[-\w]+-v\d+")
DETAILS = ("algorithm_name", "author", "author_email", "code_permalink", "description")


def write_minari(dataset_id: str, arrays: dict[str, Array], about: dict[str, Any], details: dict[str, Any]) -> Any:
    # Minari makes the dataset's folder before it checks anything, and a mistake would leave the id taken.
    if not (find_spec("minari") and find_spec("h5py")):
        raise UsageError("Saving for Minari needs an extra: pip install 'hagglegym[minari]'.")
    if not isinstance(dataset_id, str) or not DATASET_ID.fullmatch(dataset_id):
        raise UsageError(f"A Minari id looks like 'market/sniper-v0' or 'sniper-v0', not {dataset_id!r}.")
    for name, value in details.items():
        if name not in DETAILS:
            raise unknown("detail of a Minari dataset", name, DETAILS)
        if not isinstance(value, str):
            raise UsageError(f"{name} must be text, not {value!r}.")
    import minari

    low, high = (np.array(about[bound], np.float32) for bound in ("low", "high"))
    defaults = {
        "algorithm_name": ", ".join(np.unique(arrays["episode_policy"])),
        "description": f"Play in hagglegym's {about['game']}-v{about['game_version']}, with {about['settings']}.",
    }
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"`\w+` is set to None|env_spec is None")
            made = minari.create_dataset_from_buffers(
                dataset_id,
                [],
                observation_space=spaces.Box(low, high, dtype=np.float32),
                action_space=spaces.Discrete(len(about["actions"])),
                **(defaults | details),
            )
    except (ValueError, OSError) as error:
        raise UsageError(f"Can't save {dataset_id} for Minari: {error}") from None
    try:
        made.storage.update_episodes(minari.data_collector.EpisodeBuffer(**episode) for episode in _episodes(arrays))
        if about["env_spec"]:  # given as `env`, it would be made now, which loads whatever opponents it names
            made.storage.update_metadata({"env_spec": about["env_spec"]})
    except BaseException:
        minari.delete_dataset(dataset_id)  # half of it would pass for the whole
        raise
    return minari.load_dataset(dataset_id)


def _episodes(arrays: dict[str, Array]) -> Iterator[dict[str, Any]]:
    """Observations and infos have one more row than the actions: the first is what `reset` gives."""
    start = 0
    for episode, last in enumerate(np.flatnonzero(arrays["terminated"] | arrays["truncated"]).tolist()):
        rows = slice(start, last + 1)
        length = last + 1 - start
        masks = np.vstack([arrays["action_mask"][rows], arrays["final_action_mask"][episode]])
        yield {
            "seed": int(arrays["episode_seed"][episode]),
            "options": {"deal": int(arrays["deal"][last])},  # with these two, `reset` deals the episode again
            "observations": np.vstack([arrays["observation"][rows], arrays["final_observation"][episode]]),
            "actions": arrays["action"][rows],
            "rewards": arrays["reward"][rows],
            "terminations": arrays["terminated"][rows],
            "truncations": arrays["truncated"][rows],
            "infos": {
                "action_mask": masks.astype(np.int8),  # as in the environment's `info`
                "elapsed": np.append(0, arrays["elapsed"][rows]),
                "seat": np.full(length + 1, arrays["seat"][last]),
                "deal": np.full(length + 1, arrays["deal"][last]),
            },
        }
        start = last + 1
