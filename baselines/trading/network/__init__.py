"""A network that shares its weights across vertices, edges, hexes and rivals."""
