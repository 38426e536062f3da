"""The faces that other libraries expect, each generic over the game contract."""
