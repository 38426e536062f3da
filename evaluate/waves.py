"""Evaluations with language models. Deals are played in waves, so that whole deals are left when the calls stop."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hagglegym.baselines.language.ledger import Ledger, Stopped
from hagglegym.baselines.language.transcript import open_transcript
from hagglegym.envs.core.errors import UsageError, true_or_false, whole_number
from hagglegym.envs.core.files import require_new_file
from hagglegym.evaluate.contest import Contest

FEWEST_DEALS = 2  # that give an interval
FIRST_WAVE = 32  # deals; each later wave doubles what has been played


class Waves:
    """A wave counts only if every policy finishes it. Keeping just the games that ended first would favour short ones.

    The waves don't depend on how many calls are in flight, and so neither does the result.
    """

    def __init__(
        self, max_calls: int | None = None, transcript: str | Path | None = None, resume: bool = False
    ) -> None:
        self.ledger = Ledger(None if max_calls is None else whole_number("max_calls", max_calls, 1, 10**12))
        self.stopped: str | None = None  # why, if play ended early
        self._path = None if transcript is None else Path(transcript)
        if not true_or_false("resume", resume):
            if self._path and self._path.is_file():
                raise UsageError(f"{self._path} already exists. Choose another name, or add --resume to go on with it.")
            if self._path:
                require_new_file(self._path)
        elif self._path is None:
            raise UsageError("To resume, name the earlier run's transcript with --transcript.")
        elif not self._path.is_file():
            raise UsageError(f"There is no transcript at {self._path} to resume from.")

    @contextlib.contextmanager
    def recording(self, contests: Sequence[Contest]) -> Iterator[None]:
        setups = {account.setup for contest in contests for account in contest.every_account}
        if not setups and (self._path or self.ledger.max_calls):
            raise UsageError("transcript and max_calls are for a language_policy, and none plays here.")
        with contextlib.ExitStack() as stack:
            if self._path:
                self.ledger.write_to(stack.enter_context(open_transcript(self._path, setups)))
            yield

    def play_to(self, contests: Sequence[Contest], deals: int, advance: Callable[..., None]) -> None:
        """Raises `Stopped` if it can't get there, with the contests as the last whole wave left them."""
        self.ledger.on_call = lambda calls: advance(0, f"{calls:,} calls")
        while (done := contests[0].deals) < deals:
            changes: list[Callable[[], object]] = []
            end = min(deals, done + self._size(done))
            try:
                for contest in contests:
                    contest.play_to(end, 1, advance, changes.append)
            except UsageError as error:
                if isinstance(error.__cause__, Stopped):  # the engine has blamed it on the policy
                    raise self._stop(error.__cause__, done) from error.__cause__
                raise
            for change in changes:
                change()

    def _size(self, done: int) -> int:
        """Under a cap, a wave aims at half of the calls that are left, so that few are lost in the last one."""
        size, cap, used = max(FIRST_WAVE, done), self.ledger.max_calls, self.ledger.replies
        if cap is None:
            return size
        if not done:
            return FEWEST_DEALS
        affordable = (cap - used) * done // max(used, 1)
        return max(1, min(size, affordable // 2))

    def _stop(self, cause: Stopped, done: int) -> UsageError:
        way_on = (
            f"The replies are kept in {self._path}: add --resume to go on from there."
            if self._path
            else "With --transcript, such a run can be resumed."
        )
        if done < FEWEST_DEALS:
            return UsageError(f"{cause} Too few deals were complete for a result. {way_on}")
        self.stopped = f"{cause} Play stopped early, and these figures are from the first {done:,} deals. {way_on}"
        return Stopped(self.stopped)
