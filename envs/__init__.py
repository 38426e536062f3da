"""The game contract, the engine that runs it, the API adapters, and one folder a game."""
