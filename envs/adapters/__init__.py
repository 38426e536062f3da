"""The faces that other libraries expect, each generic over the game contract."""

RENDER_MODES = ["ansi", "human", "rgb_array"]  # here, since registering an id must not load numba
