"""Language models as policies."""

from collections.abc import Awaitable, Callable, Sequence
from numbers import Real

from hagglegym.baselines.language.options import MAX_CONCURRENCY, LanguagePolicy
from hagglegym.baselines.policies.names import PolicyLike
from hagglegym.envs.core.errors import UsageError, whole_number


def language_policy(
    model: Callable[[str], str | Awaitable[str]],
    *,
    concurrency: int = 1,
    tries: int = 3,
    retries: int = 5,
    backoff: float = 1.0,
    history: int = 200,
    baseline: PolicyLike | None = None,
    moves: str | Sequence[str] = (),
) -> LanguagePolicy:
    """Make a policy of `model(prompt)`, a plain or `async` function that returns a reply.

    It should return `CutOff(reply)` where the token limit ended the reply.
    Up to `concurrency` calls are in flight. A decision gets `tries` replies to name a move, and then the default move
    is played. A call that raises is repeated `retries` times, after waits that double from `backoff` seconds.
    A prompt tells of the latest `history` steps. Given a `baseline`, the model chooses only among `moves`, which are
    topics such as "bargaining" or patterns such as "offer*", and the baseline makes all other moves.
    """

    if not callable(model):
        raise UsageError(f"A language policy needs a function from a prompt to a reply, not {model!r:.100}.")
    if isinstance(backoff, bool) or not isinstance(backoff, Real) or not 0 <= float(backoff) <= 60:
        raise UsageError(f"backoff must be a number of seconds from 0 to 60, not {backoff!r}.")
    wanted = tuple(moves) if isinstance(moves, list | tuple) else (moves,)
    if not all(isinstance(word, str) for word in wanted):
        raise UsageError(f"moves must be a topic, a pattern of moves' names or a list of those, not {moves!r}.")
    if (baseline is None) == bool(wanted):
        raise UsageError("Give moves and baseline together: the model's own moves, and who makes the others.")
    return LanguagePolicy(
        name=getattr(model, "__name__", type(model).__name__),
        model=model,
        concurrency=whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY),
        tries=whole_number("tries", tries, 1, 100),
        retries=whole_number("retries", retries, 0, 100),
        backoff=float(backoff),
        history=whole_number("history", history, 0, 1_000_000),
        baseline=baseline,
        moves=tuple(map(str, wanted)),
    )
