"""Each seat's `info` at a single table."""

from typing import Any

import numpy as np

from hagglegym.envs.engine.tables import Tables


class SeatInfos:
    """Decoding a record costs more than a step of the game, so only those whose bytes changed are decoded."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._agents = tables, tables.game.agents
        self._sources = []
        for key, records in tables.game.seat_info(tables.records[0]["state"]).items():
            raw = records.view(np.dtype((np.void, records.itemsize)))[: tables.game.players]
            self._sources.append((key, records, raw, [b""] * len(raw), list[dict[str, Any]]([{}] * len(raw))))

    def __reduce__(self) -> tuple[Any, ...]:
        return SeatInfos, (self._tables,)  # a copy must look into the copied tables

    def __call__(self, illegal: list[bool]) -> dict[str, dict[str, Any]]:
        agents = self._agents
        infos: dict[str, Any] = {agent: {"illegal_action": flag} for agent, flag in zip(agents, illegal)}  # noqa: B905
        for key, records, raw, seen, decoded in self._sources:
            for seat, content in enumerate(raw.tolist()):
                if content != seen[seat]:
                    seen[seat] = content
                    decoded[seat] = dict(zip(records.dtype.names or (), records.item(seat), strict=True))
                infos[agents[seat]][key] = decoded[seat].copy()
        return infos
