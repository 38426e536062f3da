"""A settlers board game with offers, counters and reasons."""
