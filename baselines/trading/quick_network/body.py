"""From an observation to every action's logit, and a value."""

import numpy as np
import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.network.sight import field, part, span
from hagglegym.baselines.trading.network.traits import AT_RIVALS, action_traits
from hagglegym.baselines.trading.quick_network.reading import read
from hagglegym.envs.games.trading.actions import ACTIONS, FIRST_ACTION, Move
from hagglegym.envs.games.trading.observation import FEATURES
from hagglegym.envs.games.trading.pieces import MAX_RIVALS
from hagglegym.envs.games.trading.state import Phase

RIVAL_WIDTH, CANDIDATE_WIDTH, VALUE_WIDTH = 32, 48, 32
BLOCK = 512  # candidates that a seated policy scores at a time
_COMMON = slice(span(FEATURES.dtype, "seats").start)  # the numbers that belong to no seat or place
_TRAITS = action_traits()
_PLACES = int(FIRST_ACTION[Move.TAKE] - FIRST_ACTION[Move.SETTLEMENT])


class Stretch(nn.Module):
    """The logits of the moves from `first` to `last`, from the scores of the few traits that they have."""

    used: Tensor
    traits: Tensor

    def __init__(self, first: Move, last: Move) -> None:
        super().__init__()
        traits = torch.from_numpy(_TRAITS[:, FIRST_ACTION[first] : FIRST_ACTION[last + 1]])
        self.register_buffer("used", traits.any(dim=1).nonzero()[:, 0], persistent=False)
        self.register_buffer("traits", traits[self.used], persistent=False)

    def forward(self, scores: Tensor, rows: Tensor | None = None) -> Tensor:
        """Any other than these `rows` get zeros."""
        scores = scores.index_select(1, self.used)
        if rows is None:
            return scores @ self.traits
        blank = scores.new_zeros(len(scores), self.traits.shape[1])
        return blank.index_add_(0, rows, scores.index_select(0, rows) @ self.traits)


class QuickBody(nn.Module):
    """An action's logit is the sum of its traits' scores, and of its own score if it is a candidate.

    A seated policy runs in inference mode. There every product keeps its shape, so that results repeat exactly.
    """

    spaces = FEATURES.size, len(ACTIONS)

    def __init__(self, width: int, depth: int, activation: type[nn.Module]) -> None:
        super().__init__()
        blank = read(np.zeros((1, FEATURES.size), np.float32))
        self.before_places, self.after_places = Stretch(Move.WAIT, Move.BANK), Stretch(Move.TAKE, Move.REQUEST)
        self.terms, self.after_terms = Stretch(Move.TERMS, Move.TERMS), Stretch(Move.ASK, Move.WITHDRAW)
        self.rival = nn.Sequential(nn.Linear(blank.rivals.shape[2], RIVAL_WIDTH), activation())
        self.own = nn.Linear(_COMMON.stop + blank.own.shape[1], width)
        self.others = nn.Linear(2 * RIVAL_WIDTH, width, bias=False)  # apart, as only its inputs need a gradient
        self.activation = activation()
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(width, width), activation()) for _ in range(depth - 1))
        self.scores = nn.Linear(width, len(_TRAITS) - MAX_RIVALS * len(AT_RIVALS))
        self.rival_context = nn.Linear(width, RIVAL_WIDTH)
        self.rival_scores = nn.Linear(RIVAL_WIDTH, len(AT_RIVALS), bias=False)
        self.candidate = nn.Sequential(nn.Linear(blank.candidates.shape[1], CANDIDATE_WIDTH), activation())
        self.tastes = nn.Linear(width, CANDIDATE_WIDTH)
        self.value = nn.Sequential(nn.Linear(width, VALUE_WIDTH), activation(), nn.Linear(VALUE_WIDTH, 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        reading = read(observations.numpy(force=True))
        own, rivals, candidates, rows, actions = (torch.as_tensor(each, device=observations.device) for each in reading)
        seats, rivals = field(observations, "seats")[:, 1:], self.rival(rivals)
        shares = torch.cat([part(seats, "present") / MAX_RIVALS, part(seats, "on_turn")], dim=2)
        others = (shares.transpose(1, 2) @ rivals).flatten(1)  # the average rival, and the one on turn
        mind = self.activation(self.own(torch.cat([observations[:, _COMMON], own], dim=1)) + self.others(others))
        for layer in self.layers:
            mind = mind + layer(mind)

        at_rivals = self.rival_scores(rivals * self.rival_context(mind)[:, None])
        scores = torch.cat([self.scores(mind), at_rivals.flatten(1)], dim=1)
        logits = self._spread(scores, observations)
        appeal = (self._merits(candidates) * self.tastes(mind).index_select(0, rows)).sum(dim=1)
        return logits.index_put_((rows, actions), appeal, accumulate=True), self.value(mind)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[1]

    def _spread(self, scores: Tensor, observations: Tensor) -> Tensor:
        phase, offers_left = field(observations, "phase"), field(observations, "offers_left")[:, 0]
        may_name_terms = phase[:, Phase.MAIN] * offers_left + phase[:, Phase.ANSWER]
        rows = None if torch.is_inference_mode_enabled() else may_name_terms.nonzero()[:, 0]
        in_play = self.before_places(scores), scores.new_zeros(len(scores), _PLACES), self.after_places(scores)
        return torch.cat([*in_play, self.terms(scores, rows), self.after_terms(scores)], dim=1)

    def _merits(self, candidates: Tensor) -> Tensor:
        if not torch.is_inference_mode_enabled():
            return self.candidate(candidates)
        padded = nn.functional.pad(candidates, (0, 0, 0, -len(candidates) % BLOCK))
        return torch.cat([self.candidate(block) for block in padded.split(BLOCK)])[: len(candidates)]
