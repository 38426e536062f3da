"""The replay file: a deal and the choices made in it. It is plain JSON, so opening one executes nothing."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic

from hagglegym.envs.core.errors import UsageError

REPLAY_FORMAT = 1
MAX_FILE_BYTES = 100_000_000

Word = Annotated[int, pydantic.Field(ge=0, lt=2**64)]


class Said(pydantic.BaseModel):
    """What a language model replied in one decision."""

    model_config = pydantic.ConfigDict(frozen=True, strict=True)

    step: int  # from 1
    seat: int
    replies: Annotated[list[str], pydantic.Field(min_length=1)]  # try by try
    move: str | None  # None if it ran out of tries


class Replay(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    format: int = REPLAY_FORMAT
    game: str
    game_version: int
    settings: dict[str, Any]
    seed: Word
    deal: Word
    policies: list[str]  # seat by seat
    sources: list[str | None] | None = None  # the text that seats each again, unless their names all do
    person: int | None = None  # the seat that a person took
    returns: list[float]  # after the last step, so that a playback can tell whether it went the same way
    actions: list[list[int | None]]  # [step][seat]; None where the seat had no choice
    said: list[Said] | None = None  # by any language models

    @pydantic.field_validator("sources")
    @classmethod
    def _one_for_each_policy(cls, sources: list[str | None] | None, info: pydantic.ValidationInfo) -> Any:
        if sources is not None and len(sources) != len(info.data.get("policies", sources)):
            raise ValueError("should have an entry for each policy")
        return sources

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UsageError(f"Can't read the replay {path}: {error.strerror}.") from None
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes.")
        try:
            content = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is damaged, or not a replay: {error}.") from None
        if not isinstance(content, dict) or not isinstance(content.get("format"), int):
            raise UsageError(f"{path} is damaged, or not a replay: it has no format number.")
        if content["format"] > REPLAY_FORMAT:
            raise UsageError(f"{path} has format {content['format']}, from a newer hagglegym. Upgrade to open it.")
        try:
            return cls.model_validate(content)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise UsageError(f"{path} is damaged, or not a replay: {where}: {problem['msg']}.") from None

    def encode(self) -> bytes:
        return (
            self.model_dump_json(exclude={key for key in ("sources", "said") if not getattr(self, key)}).encode()
            + b"\n"
        )
