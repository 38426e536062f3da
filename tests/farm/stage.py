"""A farm set up by hand, and played through the rules as plain Python."""

import numpy as np

from hagglegym.baselines.farm import ROSTER
from hagglegym.envs.engine.layouts import table_layout
from hagglegym.envs.games.farm import jobs, rules
from hagglegym.envs.games.farm.game import Farm
from hagglegym.envs.games.farm.state import FIRST_JOB, Kind

NEVER = 10**8
NO_BOTS = {f"{kind.name.lower()}_bots": 0 for kind in Kind}


class Stage:
    """No spot has work, and growth is steady. Every bot is held busy until `wake` frees it."""

    def __init__(self, key=0, **settings):
        self.game = Farm(**{"growth_spread": 0, **settings})
        self.config = self.game.config[0]
        self.state = np.zeros(1, self.game.state)[0]
        rules.reset(self.state, self.config, np.uint64(key))
        self.bots, self.spots, self.places = self.state["bots"], self.state["spots"], self.config["places"]
        for field in "wanted", "holding", "ripe_at":
            self.spots[field] = 0
        self.state["free_at"] = NEVER
        self.seat = None

    def wake(self, who):
        """Free one bot alone: a seat, or the first of a kind. Returns its record."""
        self.seat = self.config["posts"]["kind"].tolist().index(who) if isinstance(who, Kind) else who
        self.state["free_at"] = NEVER
        self.state["free_at"][self.seat] = self.state["now"]
        return self.bots[self.seat]

    @property
    def reach(self):
        post = self.config["posts"][self.seat]
        return post["spots"][: post["in_reach"]].tolist()

    def patches(self, plants):
        """Those of this size in its reach, nearest first."""
        sized = [n for n in self.reach if self.places[n]["width"] * self.places[n]["height"] == plants]
        return sorted(sized, key=self.tiles_to)

    def tiles_to(self, place):
        here, there = self.places[self.bots[self.seat]["place"]], self.places[place]
        return float(np.hypot(here["x"] - there["x"], here["y"] - there["y"]))

    def mask(self):
        jobs.list_jobs(self.state, self.config, self.seat)
        mask = np.zeros(len(self.game.actions), np.uint8)
        rules.legal(self.state, self.config, self.seat, mask)
        return mask

    def legal(self):
        return {name for name, allowed in zip(self.game.actions, self.mask(), strict=True) if allowed}

    def listed(self):
        self.mask()
        bot = self.bots[self.seat]
        return bot["jobs"]["spot"][: bot["listed"]].tolist()

    def do(self, move):
        """Every free bot makes this move. Returns the tenths that passed."""
        assert move in self.legal()
        start, self.rewards = int(self.state["now"]), np.zeros(self.game.players)
        actions = np.full(self.game.players, self.game.actions.index(move))
        self.status = rules.step(self.state, self.config, actions, self.rewards)
        return int(self.state["now"]) - start

    def work(self, spot):
        return self.do(f"job{self.listed().index(spot)}")

    def ask(self, name, **options):
        """What this baseline would do: a move's name, or a job's spot."""
        policy = ROSTER.baselines[name].policy(self.game, name, options)
        seat = np.zeros(1, table_layout(self.game))[0]["seats"][0]
        seat["number"], seat["mask"] = self.seat, self.mask()
        action = policy.act(self.state, self.config, seat, policy.options[0], np.zeros(1, policy.memory)[0])
        assert seat["mask"][action]
        return self.listed()[action - FIRST_JOB] if action >= FIRST_JOB else self.game.actions[action]
