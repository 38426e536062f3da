"""All that a run needs to go on, in one file of plain tensors that is replaced whole."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import safetensors
import safetensors.torch
import torch

from hagglegym.baselines.networks.actor import weights_of
from hagglegym.baselines.runs import migrate
from hagglegym.baselines.runs.folder import WEIGHTS, Run, write_atomically
from hagglegym.envs.core.errors import UsageError

CHECKPOINT = "checkpoint.safetensors"

Tensors: TypeAlias = dict[str, torch.Tensor]


@dataclass
class Progress:
    """The live objects of a run."""

    run: Run
    learner: Any
    pool: list[torch.nn.Module]  # past checkpoints, seated as opponents
    kept: Tensors = field(default_factory=dict)  # the weights that the run stands for

    def save(self, folder: Path) -> None:
        """The checkpoint goes first. The other two files follow from it, so a crash in between loses nothing."""
        policy = self.learner.policy
        groups = {"policy": weights_of(policy), "kept": self.kept}
        groups |= {f"pool{place}": weights_of(network) for place, network in enumerate(self.pool)}
        groups |= {f"optimizer{index}": state for index, state in policy.optimizer.state_dict()["state"].items()}
        if trainer := getattr(self.learner, "trainer", None):
            groups["trainer"] = {name: torch.tensor(array) for name, array in trainer.state_arrays().items()}
        tensors = {
            f"{group}/{name}": tensor.cpu() for group, members in groups.items() for name, tensor in members.items()
        }
        write_atomically(folder / CHECKPOINT, safetensors.torch.save(tensors, {"run": self.run.model_dump_json()}))
        write_atomically(folder / WEIGHTS, safetensors.torch.save(self.kept))
        self.run.write(folder)

    def restore(self, folder: Path) -> None:
        path, policy = folder / CHECKPOINT, self.learner.policy
        groups: dict[str, Tensors] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                saved = Run.from_stored(json.loads(file.metadata()["run"]))
                stored = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
                for key, tensor in migrate.trader_arrays(stored).items():
                    group, name = key.split("/", 1)
                    groups.setdefault(group, {})[name] = torch.as_tensor(tensor).clone()
            policy.load_state_dict(groups["policy"])
            for place, network in enumerate(self.pool):
                network.load_state_dict(groups[f"pool{place}"])
            state = {int(group.removeprefix("optimizer")): groups[group] for group in groups if "optimizer" in group}
            policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": state})
            self.kept = groups["kept"]
            if trainer := getattr(self.learner, "trainer", None):
                trainer.load_state_arrays({name: each.numpy() for name, each in groups.get("trainer", {}).items()})
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise UsageError(f"{path} is damaged or from another run: {' '.join(str(error).split())[:200]}") from None
        # The steps may have been raised, and an opponent's folder renamed.
        self.run = saved.model_copy(update={key: getattr(self.run, key) for key in ("recipe", "against", "sources")})
        self.learner.num_timesteps = saved.steps
