"""The page that shows a game, and the server behind `play`."""
