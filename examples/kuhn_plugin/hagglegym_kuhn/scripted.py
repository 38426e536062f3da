"""A scripted bot. It answers for many tables at once, a row each."""

import numpy as np

PASS, BET = 0, 1


def honest(view):
    """Bet with the king. With the queen, call one bet in three."""
    _, queen, king = view.named["card"].T > 0
    calls = queen & (view.named["facing_bet"] > 0) & (view.luck < 1 / 3)
    return np.where(king | calls, BET, PASS)
