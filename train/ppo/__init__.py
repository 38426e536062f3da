"""Our own PPO. Read `algorithm.py` first. `sb3/` gives it the interface of a Stable-Baselines3 algorithm."""
