"""A network that shares its weights across vertices, edges, hexes and rivals."""

from hagglegym.baselines.trading.network.body import Body

__all__ = ["Body"]
