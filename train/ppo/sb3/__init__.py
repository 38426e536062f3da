"""`hagglegym.PPO`: our algorithm behind Stable-Baselines3's interface."""
