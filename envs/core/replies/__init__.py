"""Reading the move in a language model's reply."""
