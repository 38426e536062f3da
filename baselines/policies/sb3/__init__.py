"""Users' own Stable-Baselines3 models in a seat. These modules load torch."""
