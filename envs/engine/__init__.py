"""Batches of games, and the kernels that play them."""
