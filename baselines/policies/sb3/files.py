"""Reading from a Stable-Baselines3 `.zip` only what playing needs. This unpickles."""

import base64
import io
import json
import pickle
import re
import zipfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

from hagglegym.baselines.networks.actor_critic import ActorCritic
from hagglegym.baselines.policies.sb3.players import borrowed_generators
from hagglegym.envs.core.errors import UsageError

NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space", "_described", "exploration_rate")
CLUES = ("_last_obs", "_last_original_obs")  # to how it was shown its observations


def load_model(path: Path) -> Any:
    """A stand-in for the model, with its `policy`. Schedules, buffers and the optimizer's state stay in the file."""
    try:
        with borrowed_generators(0), zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read("data"))
            model = SimpleNamespace(**{key: _decoded(stored[key]) for key in (*NEEDED, *CLUES) if key in stored})
            model.policy = _policy_of(model)
            weights = torch.load(io.BytesIO(archive.read("policy.pth")), map_location="cpu", weights_only=True)
            model.policy.load_state_dict(weights)
    except Exception as error:
        raise UsageError(f"{path} is not a model of Stable-Baselines3 that can be loaded here: {error}") from error
    return model


def _policy_of(model: Any) -> Any:
    kind, spaces = model.policy_class, (model.observation_space, model.action_space)
    keywords = {key: value for key, value in model.policy_kwargs.items() if not key.startswith("optimizer_")}
    if hasattr(model, "_described") or (isinstance(kind, type) and issubclass(kind, ActorCritic)):
        return kind(*spaces, **keywords | getattr(model, "_described", {}))
    if isinstance(kind, type) and issubclass(kind, ActorCriticPolicy):
        keywords.setdefault("use_sde", False)
    return kind(*spaces, lambda _: 0.0, **keywords)


def statistics_beside(path: Path) -> Path | None:
    """Under a name that can belong to no other model. The second is the one that `CheckpointCallback` gives."""
    names = f"{path.stem}_vecnormalize.pkl", re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", path.stem) + ".pkl"
    return next(
        (path.with_name(name) for name in names if "vecnormalize" in name and path.with_name(name).is_file()), None
    )


def load_statistics(path: Path) -> VecNormalize:
    try:
        wrapper = _Unpickler(io.BytesIO(path.read_bytes())).load()
    except Exception as error:
        raise UsageError(f"Can't read the statistics in {path}: {getattr(error, 'strerror', error)}.") from error
    if not isinstance(wrapper, VecNormalize):
        raise UsageError(f"{path} was not written by VecNormalize.save().")
    return wrapper


def _decoded(entry: Any) -> Any:
    if isinstance(entry, dict) and ":serialized:" in entry:
        return _Unpickler(io.BytesIO(base64.b64decode(entry[":serialized:"]))).load()
    return entry


class _Unpickler(pickle.Unpickler):
    """Code that is not installed, such as an optimizer's, is missed only if it is called."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            return partial(_missing, f"{module}.{name}")


def _missing(name: str, /, *arguments: Any, **keywords: Any) -> None:
    raise UsageError(f"it needs {name}, which can't be imported")
