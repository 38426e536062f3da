"""Play as arrays: collecting it, converting replays, and storing it."""
