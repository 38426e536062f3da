"""Replays, and the pictures, pages and videos that show them. Generic over the game contract."""
