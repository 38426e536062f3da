"""A network that reads the board through compiled code, and scores only the places where the seat can move."""
