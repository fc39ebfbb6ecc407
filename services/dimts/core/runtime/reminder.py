"""Wakes a stage that has been scaled to no replicas while work waits for it whose message was lost."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from dimts.core.domain.errors import OutageError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.domain.store import Store
from dimts.core.runtime.inbox import overdue


async def remind(store: Store, seconds: float = 60) -> NoReturn:
    """One message gives the stage a lag, which starts a replica, whose own sweeps find the rest."""
    oldest: dict[Stage, list[str]] = {}
    while True:
        for stage in (Stage.DETECT, Stage.TRANSCRIBE, Stage.INDEX):
            with suppress(OutageError):
                ids = [one.id for one in (await asyncio.to_thread(overdue, store, Recording, stage, 1))[:1]]
                if ids and ids == oldest.get(stage):  # otherwise somebody is at work there
                    await asyncio.to_thread(store.bus.send, stage, ids)
                oldest[stage] = ids
        await asyncio.sleep(seconds)
