"""Our own PPO. Read `algorithm.py` first: `rollouts.py` gathers its decisions, from the games in `feeds.py`."""
