"""Why a seat chose as it did: a network's odds and value, or what a script's own game makes of its notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hagglegym.baselines.roster import Roster
from hagglegym.envs.policy import BatchPolicy, Script
from hagglegym.envs.viewing.story import Decision, Line, Section, Thought

LIKELIEST = 5
VALUE_NOTE = "The return that it expects, as discounted and scaled in its training."


@dataclass(frozen=True)
class MindReader:
    roster: Roster
    names: Sequence[str]

    def __call__(self, decision: Decision) -> Thought | None:
        policy = decision.policy
        if isinstance(policy, Script):
            return self.roster.think(decision) if self.roster.think else None
        return None if policy.sampling is None else self._opinion(policy, decision)

    def _opinion(self, policy: BatchPolicy, decision: Decision) -> Thought | None:
        import torch  # a network has taken a seat, so it is loaded already
        from scipy.special import softmax

        from hagglegym.baselines.learned import Actor

        if not isinstance(policy.act, Actor):
            return None
        observations, network = decision.observation[None], policy.act.network
        odds = softmax(np.where(decision.mask, policy.act.logits(observations)[0], -np.inf).astype(float))
        with torch.inference_mode():
            value = network.predict_values(torch.from_numpy(observations).to(network.device)).item()
        legal = sorted(np.flatnonzero(decision.mask).tolist(), key=lambda action: -odds[action])
        picture = decision.game.picture(decision.game, self.names, decision.state)
        lines = tuple(
            Line(
                picture.action_label(decision.state, decision.seat, action), f"{odds[action]:.1%}", float(odds[action])
            )
            for action in legal[:LIKELIEST]
        )
        estimate = Section("Value estimate", (Line("value", f"{value:.3f}"),), VALUE_NOTE)
        return Thought((Section("Likeliest actions", lines, "When it last had a choice."), estimate))
