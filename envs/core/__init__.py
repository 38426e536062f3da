"""The contract between a game and all generic code."""
