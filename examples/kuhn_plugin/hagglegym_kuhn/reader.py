"""A bot that knows only what a language model would: its view in words, and the names of its legal moves."""

import hagglegym


@hagglegym.text_policy
def reader(text, moves):
    return reply(f"{text}\nAnswer with one of: {', '.join(moves)}.")


def reply(prompt):
    """Call your model here. These rules take its place, so that the example needs no network."""
    if "You hold the king" in prompt:
        return "Bet."
    if "has bet" in prompt:
        return "Bet." if "You hold the queen" in prompt else "Pass."
    return "Bet."
