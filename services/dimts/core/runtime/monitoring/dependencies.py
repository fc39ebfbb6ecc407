"""Asks the servers that a service needs whether they are up: to wait for them at the start, and later for a gauge."""

import asyncio
import logging
import time
from collections.abc import Callable

from prometheus_client import Gauge

from dimts.core.domain.errors import DimtsError, TransientError

log = logging.getLogger(__name__)

_UP_SECONDS = 10
_DOWN_SECONDS = 2
_REMIND_SECONDS = 60

_up = Gauge("dimts_dependency_up", "Whether this process's last check of a server passed.", ["dependency"])


class Dependency:
    def __init__(self, name: str, check: Callable[[], None]) -> None:
        self._name = name
        self._check = check
        self._reported_at: float | None = None  # set while it is down
        self.has_answered = asyncio.Event()
        _up.labels(name).set(0)

    async def keep_checking(self) -> None:
        """Until cancelled. A refusal is waited out too: a server that is starting may not know its users yet."""
        while True:
            try:
                await asyncio.to_thread(self._check)
            except Exception as error:
                self._failed(error)
                await asyncio.sleep(_DOWN_SECONDS)
            else:
                self._passed()
                await asyncio.sleep(_UP_SECONDS)

    def _passed(self) -> None:
        _up.labels(self._name).set(1)
        self.has_answered.set()
        if self._reported_at is not None:
            self._reported_at = None
            log.info("%s answers", self._name, extra={"fields": {"dependency": self._name}})

    def _failed(self, error: Exception) -> None:
        _up.labels(self._name).set(0)
        if self._reported_at is None or time.monotonic() > self._reported_at + _REMIND_SECONDS:
            self._reported_at = time.monotonic()
            log.log(
                logging.WARNING if isinstance(error, TransientError) else logging.ERROR,
                "%s does not answer: %s",
                self._name,
                error,
                exc_info=not isinstance(error, DimtsError),
                extra={"fields": {"dependency": self._name}},
            )
