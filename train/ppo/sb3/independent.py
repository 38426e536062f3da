"""Independent learners: each seat has a network, an optimiser and hyperparameters of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from hagglegym.baselines.networks.actor_critic import SeatNetworks
from hagglegym.envs.core.errors import UsageError
from hagglegym.train.ppo.optimizer import Optimizers
from hagglegym.train.ppo.sb3.model import PPO


class IndependentPPO(PPO):
    """For a batch in which every seat learns. `by_seat` holds the arguments that differ, for each seat."""

    def __init__(self, *arguments: Any, by_seat: Sequence[Mapping[str, Any]], **keywords: Any) -> None:
        self._by_seat = by_seat
        super().__init__(*arguments, **keywords)

    def _make_policy(self) -> Any:
        members: list[Any] = [self._make_member(arguments, seats=len(self._by_seat)) for arguments in self._arguments()]
        policy: Any = SeatNetworks(members)
        policy.optimizer = Optimizers([member.optimizer for member in members])
        policy.architecture = members[0].architecture
        return policy

    def _arguments(self) -> list[dict[str, Any]]:
        (shared,) = super()._arguments()
        return [shared | dict(own) for own in self._by_seat]

    def predict(self, *arguments: Any, **keywords: Any) -> Any:
        raise UsageError("Each seat has a network of its own. Ask one of them, as in model.policy.members[0].predict.")
