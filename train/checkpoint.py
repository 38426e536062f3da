"""All that a run needs to go on, in one file of plain tensors that is replaced whole."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import safetensors
import safetensors.torch
import torch

from hagglegym.baselines.networks.actor import weights_of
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
                saved = Run.model_validate_json(file.metadata()["run"])
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
            policy.load_state_dict(groups["policy"])
            for place, network in enumerate(self.pool):
                network.load_state_dict(groups[f"pool{place}"])
            state = {int(group.removeprefix("optimizer")): groups[group] for group in groups if "optimizer" in group}
            policy.optimizer.load_state_dict({**policy.optimizer.state_dict(), "state": state})
            self.kept = groups["kept"]
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise UsageError(f"{path} is damaged or from another run: {' '.join(str(error).split())[:200]}") from None
        # The steps may have been raised, and an opponent's folder renamed.
        self.run = saved.model_copy(update={key: getattr(self.run, key) for key in ("recipe", "against", "sources")})
        self.learner.num_timesteps = saved.steps
