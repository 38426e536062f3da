"""A paired difference, said in a sentence."""

from hagglegym.evaluate.evaluation import Difference
from hagglegym.evaluate.output.text import figure, span


def verdict(gap: Difference, metric: str, *, subject: str | None = None, aside: str = "") -> str:
    """Clear means that the interval leaves out 0.

    `subject` replaces the policy's name, and `aside` describes the reference.
    """
    subject, other = subject or gap.policy, f"{gap.reference}, {aside}," if aside else gap.reference
    measure, interval = metric.replace("_", " "), f"95% interval {span(gap.ci, '+')}"
    amount = f"by {figure(abs(gap.mean))} in {measure} ({interval})"
    if gap.ci[0] > 0:
        return f"{subject} beats {other} {amount}, which is a clear lead."
    if gap.ci[1] < 0:
        return f"{subject} trails {other} {amount}, which is a clear gap."
    if gap.mean == 0:
        return f"{subject} ties with {other} in {measure} ({interval}), so neither is clearly better."
    side = "ahead of" if gap.mean > 0 else "behind"
    return f"{subject} is {side} {other} {amount}, which is not clear: it could be luck."
