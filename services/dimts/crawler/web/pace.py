"""How long to wait between two requests to one host."""

import asyncio
import math
import time

_FIRST_PENALTY_SECONDS = 0.25
_MAX_PENALTY_SECONDS = 30.0
_SLOW_SECONDS = 1.0


class Pace:
    """Held around each request. The gap counts from the end of one to the start of the next."""

    def __init__(self, least_seconds: float) -> None:
        self.least_seconds = least_seconds
        self.penalty_seconds = 0.0
        self._ended_at = time.monotonic()
        self._lock = asyncio.Lock()

    async def __aenter__(self) -> None:
        await self._lock.acquire()
        try:
            while (left := self.wait_seconds()) > 0:  # noqa: ASYNC110  (a timer may fire early)
                await asyncio.sleep(left)
        except BaseException:
            self._lock.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._ended_at = time.monotonic()
        self._lock.release()

    def taken_over(self) -> None:
        """Whoever had the host before us may only just have let go, whenever our own last request was."""
        self._ended_at = time.monotonic()

    def rested(self) -> None:
        """The gap is known to have passed already."""
        self._ended_at = -math.inf

    def wait_seconds(self) -> float:
        return self._ended_at + max(self.least_seconds, self.penalty_seconds) - time.monotonic()

    def answered(self, latency_seconds: float) -> None:
        """Speed up by degrees, and give a slow host as long to rest as it took."""
        slowness = latency_seconds if latency_seconds > _SLOW_SECONDS else 0
        self.penalty_seconds = min(_MAX_PENALTY_SECONDS, max(slowness, self.penalty_seconds / 2))

    def strained(self) -> None:
        """Slow down at once. Error pages come quickly, so their latency is no sign of health."""
        doubled = 2 * max(self.penalty_seconds, self.least_seconds)
        self.penalty_seconds = min(_MAX_PENALTY_SECONDS, max(_FIRST_PENALTY_SECONDS, doubled))
