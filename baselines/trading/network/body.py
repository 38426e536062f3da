"""From an observation to every action's logit, and a value."""

import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.network.board import Board
from hagglegym.baselines.trading.network.sight import Scene, Sight, field, part
from hagglegym.baselines.trading.network.traits import AT_RIVALS, ON_BOARD, action_traits
from hagglegym.envs.games.trading.actions import ACTIONS
from hagglegym.envs.games.trading.observation import FEATURES
from hagglegym.envs.games.trading.pieces import MAX_RIVALS

RIVAL_WIDTH = 48


class Body(nn.Module):
    """Takes the place of Stable-Baselines3's `MlpExtractor`, but ends in logits and a value."""

    spaces = FEATURES.size, len(ACTIONS)
    traits: Tensor
    on_board: Tensor

    def __init__(self, width: int, depth: int, activation: type[nn.Module]) -> None:
        super().__init__()
        self.register_buffer("traits", torch.from_numpy(action_traits()), persistent=False)
        self.register_buffer("on_board", torch.from_numpy(ON_BOARD), persistent=False)
        self.sight = Sight()
        blank = self.sight(torch.zeros(1, FEATURES.size))
        self.rival = nn.Sequential(nn.Linear(blank.rivals.shape[2], RIVAL_WIDTH), activation())
        self.first = nn.Sequential(nn.Linear(blank.own.shape[1] + 2 * RIVAL_WIDTH, width), activation())
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(width, width), activation()) for _ in range(depth - 1))
        self.scores = nn.Linear(width, len(self.traits) - MAX_RIVALS * len(AT_RIVALS))
        self.rival_context = nn.Linear(width, RIVAL_WIDTH)
        self.rival_layer = nn.Linear(RIVAL_WIDTH, RIVAL_WIDTH)
        self.rival_scores = nn.Sequential(activation(), nn.Linear(RIVAL_WIDTH, len(AT_RIVALS)))
        self.board = Board(width, RIVAL_WIDTH)
        self.value = nn.Sequential(nn.Linear(width, RIVAL_WIDTH), activation(), nn.Linear(RIVAL_WIDTH, 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        scene, mind, rivals = self._take_in(observations)
        return self._logits(observations, scene, mind, rivals), self.value(mind)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self._logits(observations, *self._take_in(observations))

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.value(self._take_in(observations)[1])

    def _take_in(self, observations: Tensor) -> tuple[Scene, Tensor, Tensor]:
        scene, seats = self.sight(observations), field(observations, "seats")[:, 1:]
        rivals = self.rival(scene.rivals) * part(seats, "present")
        on_turn = (rivals * part(seats, "on_turn")).sum(dim=1)
        mind = self.first(torch.cat([scene.own, rivals.mean(dim=1), on_turn], dim=1))
        for layer in self.layers:
            mind = mind + layer(mind)
        return scene, mind, rivals

    def _logits(self, observations: Tensor, scene: Scene, mind: Tensor, rivals: Tensor) -> Tensor:
        at_rivals = self.rival_scores(self.rival_layer(rivals) + self.rival_context(mind)[:, None])
        logits = torch.cat([self.scores(mind), at_rivals.flatten(1)], dim=1) @ self.traits
        if torch.is_inference_mode_enabled():  # a seated policy keeps its shapes, so that results repeat exactly
            places = self.board(self.sight, observations, scene, mind, rivals) * scene.placing[:, None]
            return logits.index_add_(1, self.on_board, places)
        rows = scene.placing.nonzero()[:, 0]  # most decisions are talk, and the board is most of the work
        seen = Scene(*(each[rows] for each in scene))
        places = self.board(self.sight, observations[rows], seen, mind[rows], rivals[rows])
        return logits.index_put_((rows[:, None], self.on_board), places, accumulate=True)
