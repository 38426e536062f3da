"""Seating a language model: its prompts, its answers, its calls and their transcript."""
