"""Stable-Baselines3 runs and their recipes."""
