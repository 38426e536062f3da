"""Why a seat chose as it did: a network's odds and value, or what a script's own game makes of its notes."""

import numpy as np

from hagglegym.baselines.networks.actor import Actor
from hagglegym.baselines.roster import Roster
from hagglegym.envs.core.policy import Script
from hagglegym.envs.core.source import Kind
from hagglegym.envs.viewing.draw.story import Decision, Line, Section, Thought

LIKELIEST = 5
VALUE_NOTE = "The reward still to come, as its training counted it."


def read_mind(roster: Roster, decision: Decision) -> Thought | None:
    policy = decision.policy
    if isinstance(policy, Script):
        return roster.think(decision) if roster.think else _summary(roster, policy)
    return _opinion(policy.act, decision) if isinstance(policy.act, Actor) else None


def _summary(roster: Roster, script: Script) -> Thought | None:
    if script.source is None or script.source.kind is not Kind.SCRIPT:
        return None
    name = script.source.name
    options = ",".join(f"{key}={value}" for key, value in script.source.options.items())
    changes = f" Changed by {options}." if options else ""
    return Thought((Section("Its rule", (), f"{name}: {roster.baselines[name].summary}.{changes}"),))


def _opinion(actor: Actor, decision: Decision) -> Thought:
    figures, value = actor.appraise(decision.observation, decision.mask, decision.seat, decision.notes())
    title, form = ("Best actions by Q-value", ".2f") if actor.has_q_values else ("Likeliest actions", ".1%")
    legal = sorted(np.flatnonzero(decision.mask).tolist(), key=lambda action: -figures[action])
    labels = {a: decision.picture.action_label(decision.state, decision.seat, a) for a in legal[:LIKELIEST]}
    lines = tuple(Line(label, format(figures[a], form), round(float(figures[a]), 4)) for a, label in labels.items())
    estimate = [] if value is None else [Section("Value estimate", (Line("value", f"{value:.2f}"),), VALUE_NOTE)]
    note = f"The first {len(lines)} of {len(legal)} legal actions." if len(legal) > len(lines) else ""
    return Thought((Section(title, lines, note, 0 if actor.has_q_values else 1), *estimate))
