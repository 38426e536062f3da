"""The networks of learned policies, described as data so that no file needs unpickling."""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy

from hagglegym.baselines.networks.distribution import QuickCategorical
from hagglegym.baselines.roster import own_roster
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError, look_up
from hagglegym.envs.core.forks import ProcessLock, in_forked_children
from hagglegym.envs.core.settings import Settings, setting

GLOBAL_GENERATORS = ProcessLock()  # held by whoever draws from them, so that runs in threads stay apart
ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}


def _use_one_thread() -> None:
    """Torch's threads don't survive a fork, and a child that gives them work waits for ever."""
    torch.set_num_threads(1)


in_forked_children(_use_one_thread)
if multiprocessing.parent_process() and multiprocessing.get_start_method(allow_none=True) == "fork":
    _use_one_thread()  # the fork came before this import


class BellHead(torch.nn.Module):
    """Logits that fall away from one peak, for actions that are amounts: what is learnt of one carries to the next."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.peak_and_width = torch.nn.Linear(inputs, 2)
        torch.nn.init.zeros_(self.peak_and_width.weight)
        torch.nn.init.zeros_(self.peak_and_width.bias)
        self.register_buffer("amounts", torch.linspace(-1, 1, actions), persistent=False)

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        peak, log_width = self.peak_and_width(latent).split(1, dim=-1)
        return -2 * ((self.get_buffer("amounts") - peak) / log_width.clamp(-5, 2).exp()) ** 2


class BellPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.action_net = BellHead(self.action_net.in_features, self.action_net.out_features)  # type: ignore[arg-type]
        _renew_optimizer(self, lr_schedule)


class Seatwise(torch.nn.Module):
    """A whole policy for each seat. The observation's last number is the seat, and picks among them."""

    def __init__(self, members: list[Any]) -> None:
        super().__init__()
        self.members = torch.nn.ModuleList(members)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return self._by_seat(logits_of, features)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return self._by_seat(lambda member, rows: member.predict_values(rows), features)

    def _by_seat(self, ask: Callable[[Any, torch.Tensor], torch.Tensor], features: torch.Tensor) -> torch.Tensor:
        seats = features[:, -1]
        answers = torch.cat([ask(member, features[seats == seat, :-1]) for seat, member in enumerate(self.members)])
        return answers[seats.argsort(stable=True).argsort()]


class SeatwisePolicy(MaskableActorCriticPolicy):
    def __init__(self, *arguments: Any, network: "Network", **keywords: Any) -> None:
        self._network = network
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        box: Any = self.observation_space
        seen, one = spaces.Box(box.low[:-1], box.high[:-1]), self._network.model_copy(update={"seats": 1})
        members = [one.make(seen, self.action_space, lr_schedule) for _ in range(self._network.seats)]
        self.mlp_extractor = Seatwise(members)  # type: ignore[assignment]
        self.action_net = self.value_net = torch.nn.Identity()  # type: ignore[assignment]
        _renew_optimizer(self, lr_schedule)


class DesignedPolicy(MaskableActorCriticPolicy):
    """A game's own `body` goes all the way from observations to logits and values."""

    def __init__(self, *arguments: Any, body: torch.nn.Module, **keywords: Any) -> None:
        keywords.update(net_arch=[], ortho_init=False)
        super().__init__(*arguments, **keywords)
        self.mlp_extractor = body  # type: ignore[assignment]
        self.action_net = self.value_net = torch.nn.Identity()  # type: ignore[assignment]
        self.action_dist = QuickCategorical(int(self.action_space.n))  # type: ignore[attr-defined]
        _renew_optimizer(self, arguments[-1])


def _renew_optimizer(policy: MaskableActorCriticPolicy, lr_schedule: Schedule) -> None:
    policy.optimizer = policy.optimizer_class(policy.parameters(), **{"lr": lr_schedule(1), **policy.optimizer_kwargs})


def logits_of(policy: Any, observations: torch.Tensor) -> torch.Tensor:
    """A score for each action: its logit, or its Q-value."""
    if isinstance(policy, DQNPolicy):
        return policy.q_net(observations)
    return policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(observations)))


HEADS = {"free": MaskableActorCriticPolicy, "bell": BellPolicy, "q": DQNPolicy}


class Network(Settings):
    width: int = setting(64, "units in each hidden layer", 1, 4096)
    depth: int = setting(2, "hidden layers", 0, 16)
    activation: Literal["tanh", "relu"] = setting("tanh", "between layers")
    head: Literal["free", "bell", "q"] = setting("free", "a logit each, a bell over ordered actions, or Q-values")
    design: str = setting("", "a game whose own network to use, in place of plain layers")
    seats: int = setting(1, "if more than 1, each seat has a network of its own", 1, 256)

    def inputs(self, observations: spaces.Box) -> spaces.Box:
        if self.seats == 1:
            return observations
        low, high = (
            np.append(ends, np.float32(seat))
            for ends, seat in ((observations.low, 0), (observations.high, self.seats - 1))
        )
        return spaces.Box(low, high)

    def make(
        self, inputs: spaces.Space, actions: spaces.Space, lr_schedule: Schedule, use_sde: bool = False, **keywords: Any
    ) -> Any:
        """Stands in for a policy class in any of Stable-Baselines3's discrete algorithms."""
        if self.seats > 1:
            return SeatwisePolicy(inputs, actions, lr_schedule, network=self, **keywords)
        if self.design:
            body = own_design(self, (inputs.shape or (0,))[0], int(actions.n))  # type: ignore[attr-defined]
            return DesignedPolicy(inputs, actions, lr_schedule, body=body, **keywords)
        layers = {"net_arch": [self.width] * self.depth, "activation_fn": ACTIVATIONS[self.activation]}
        return HEADS[self.head](inputs, actions, lr_schedule, **layers, **keywords)

    def build(self, observations: spaces.Box, actions: spaces.Discrete) -> Any:
        with own_generator():
            return self.make(self.inputs(observations), actions, lambda _: 0.0)


def own_design(shape: Any, inputs: int, actions: int) -> torch.nn.Module:
    """The network that `shape.design` names, as `GAME` or `GAME.NAME`."""
    game, _, name = shape.design.partition(".")
    design = own_roster(game).network if game in registry.GAMES else None
    if design is not None and name:
        design = look_up(f"{game} network", name, own_roster(game).other_networks)
    if design is None:
        raise UsageError(f"No game called {shape.design!r} has a network of its own.")
    body = registry.loaded(design, f"the network of {shape.design!r}")
    if (inputs, actions) != body.spaces or shape.head != "free":
        raise UsageError(f"The network of {shape.design} plays only that game, and takes no other head.")
    return body(shape.width, shape.depth, ACTIVATIONS[shape.activation])


@contextlib.contextmanager
def own_generator(seed: int = 0) -> Iterator[None]:
    """Torch draws a new module's weights from its global generator. This leaves that as a user's program had it."""
    with GLOBAL_GENERATORS, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
