"""Opponents: scripted seats, frozen scenarios and learned policies, one folder a game."""
