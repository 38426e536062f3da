"""The transcript: a line of JSON for each call to a model. It is also what an evaluation resumes from."""

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import pydantic

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import held

TRANSCRIPT_FORMAT = 1
LINE_START = b'{"format":'


class Question(pydantic.BaseModel):
    """One try at one decision."""

    model_config = pydantic.ConfigDict(frozen=True, strict=True)

    format: int = TRANSCRIPT_FORMAT
    setup: str  # a digest of the game, its settings, the seed, the opponents and the three names below
    scenario: str | None
    policy: str  # the focal policy of this game
    model: str  # the policy that was asked: the focal one, or an opponent
    deal: int
    focal_seat: int | None
    seat: int
    step: int
    attempt: int
    prompt: str

    @property
    def key(self) -> tuple[object, ...]:
        return self.setup, self.deal, self.focal_seat, self.seat, self.step, self.attempt


class Call(Question):
    reply: str | None
    move: str | None
    problem: str | None  # why the reply has no move
    error: str | None  # what was raised in place of a reply
    time: str
    seconds: float


class Transcript:
    """The caller lets one thread use it at a time."""

    def __init__(self, path: Path, file: BinaryIO, setups: Collection[str]) -> None:
        self.path, self._file, self.earlier_calls = path, file, 0
        self._replies: dict[tuple[object, ...], tuple[bytes, str]] = {}  # each after a digest of its prompt
        end = file.seek(0)
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"\n") and LINE_START.startswith(line[: len(LINE_START)]):
                file.truncate(end)  # the run was killed while it wrote this
                break
            call, end = self._parse(line, number), end + len(line)
            if call.setup not in setups:
                raise UsageError(
                    f"Can't resume {path}: line {number} is from another evaluation. "
                    "Give the same game, settings, seed, opponents and names of policies as before."
                )
            self.earlier_calls += 1
            if call.reply is not None:
                self._replies[call.key] = _digest(call.prompt), call.reply

    def _parse(self, line: bytes, number: int) -> Call:
        try:
            content = json.loads(line)
            if content["format"] <= TRANSCRIPT_FORMAT:
                return Call.model_validate(content)
        except (ValueError, RecursionError, KeyError, TypeError):
            raise UsageError(f"{self.path} is damaged, or not a transcript: line {number} is not a call.") from None
        raise UsageError(f"{self.path} has format {content['format']}, from a newer hagglegym. Upgrade to open it.")

    def recall(self, question: Question) -> str | None:
        if question.key not in self._replies:
            return None
        digest, reply = self._replies[question.key]
        if digest != _digest(question.prompt):
            raise UsageError(
                f"Can't resume {self.path}: in deal {question.deal}, step {question.step}, the prompt is not the one "
                "that was answered. An option of the policy has changed, or another seat plays differently."
            )
        return reply

    def write(self, call: Call) -> None:
        """At once, since the call has been paid for."""
        line = json.dumps(call.model_dump()).encode() + b"\n"
        try:
            self._file.write(line)
            self._file.flush()
        except OSError as error:
            raise UsageError(f"Can't write {self.path}: {error.strerror}.") from None


@contextlib.contextmanager
def open_transcript(path: Path, setups: Collection[str]) -> Iterator[Transcript]:
    """To go on with, if it exists. Its calls must all be from these `setups`."""
    with held(path, is_file=True):
        try:
            file = path.open("a+b")
        except OSError as error:
            raise UsageError(f"Can't write {path}: {error.strerror}.") from None
        with file:
            yield Transcript(path, file, setups)


def _digest(prompt: str) -> bytes:
    return hashlib.sha256(prompt.encode(errors="replace")).digest()
