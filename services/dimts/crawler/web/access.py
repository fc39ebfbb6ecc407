"""Requests to one host, by its rules."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from msgspec.structs import replace

from dimts.core.admin.status import PATIENCE_SECONDS
from dimts.core.domain import urls
from dimts.core.domain.errors import DimtsError, PermanentError, TransientError
from dimts.core.domain.host import Host
from dimts.core.domain.source import Source
from dimts.core.domain.store import Store
from dimts.crawler.limits import Limits
from dimts.crawler.web import robots
from dimts.crawler.web.client import Client, Reply
from dimts.crawler.web.faults import SkippedError, StrainError
from dimts.crawler.web.robots import Robots

_ROBOTS_REDIRECTS = 5
_STRAINS_IN_A_ROW = 6


class DisallowedError(SkippedError):
    pass


class PostponedError(DimtsError):
    """Nothing more is asked of this host for now."""

    def __init__(self, reason: str, asked_seconds: float = 0) -> None:
        super().__init__(reason)
        self.asked_seconds = asked_seconds


class Access:
    def __init__(self, store: Store, client: Client, limits: Limits, host: Host) -> None:
        self.pace = client.pace(host.id, 0)
        self.pace.taken_over()
        self.pace.penalty_seconds = host.penalty_seconds
        self._store = store
        self._client = client
        self._limits = limits
        self._host_id = host.id
        self._robots = {scheme: (read_at, Robots(text)) for scheme, (read_at, text) in host.robots.items()}
        self._delay_seconds = 0.0
        self._contact = ""
        self._strains = 0
        self.has_answered = False
        self.postponement: PostponedError | None = None

    def serve(self, sources: list[Source]) -> None:
        """Where several sources share a host, the gentlest decides."""
        self._delay_seconds = max(source.options.delay_seconds for source in sources)
        self._contact = next((source.options.contact for source in sources if source.options.contact), "")
        self._set_pace()

    async def rules(self, url: str) -> Robots:
        scheme = url.partition(":")[0]
        if scheme not in self._robots or time.time() > self._robots[scheme][0] + robots.KEEP_SECONDS:
            entry = (time.time(), await self._fetch_robots(f"{scheme}://{self._host_id}/robots.txt"))
            await asyncio.to_thread(
                self._store.update, Host, self._host_id, lambda now: replace(now, robots={**now.robots, scheme: entry})
            )
            self._robots[scheme] = (entry[0], Robots(entry[1]))
            self._set_pace()
        return self._robots[scheme][1]

    @asynccontextmanager
    async def get(self, url: str, headers: Mapping[str, str]) -> AsyncIterator[Reply]:
        self._check_patience()
        if not (await self.rules(url)).allows(url):
            raise DisallowedError("robots.txt does not allow it")
        self._check_patience()
        try:
            async with self._client.get(url, self.pace, self._contact, headers) as reply:
                yield reply
        except StrainError as error:
            self._strains += 1
            self._slow_down(error)
            if self._strains >= _STRAINS_IN_A_ROW:
                self.postponement = self.postponement or PostponedError(str(error))
            raise
        except PermanentError:
            self._strains = 0
            raise
        self._strains, self.has_answered = 0, True

    def _check_patience(self) -> None:
        """A long Crawl-delay is waited out between turns, where the operator can see it."""
        wait_seconds, gap_seconds = self.pace.wait_seconds(), self.pace.least_seconds
        if not self.postponement and wait_seconds > PATIENCE_SECONDS and gap_seconds > self._delay_seconds:
            raise PostponedError(f"robots.txt asks for {gap_seconds:g} seconds between requests", wait_seconds)
        if self.postponement:
            raise self.postponement

    def _slow_down(self, error: StrainError) -> None:
        self.pace.strained()
        if error.retry_after_seconds:
            self.postponement = PostponedError(
                f"{error} and asked us to wait", max(error.retry_after_seconds, self.pace.least_seconds)
            )

    def _set_pace(self) -> None:
        self.pace.least_seconds = max(
            [self._delay_seconds, *(rules.delay_seconds for _, rules in self._robots.values())]
        )

    async def _fetch_robots(self, url: str) -> str:
        """While it is unknown whether there are rules, nothing else is fetched."""
        for _ in range(self._limits.attempts):
            try:
                return await self._robots_at(url)
            except TransientError as error:
                self._slow_down(error if isinstance(error, StrainError) else StrainError(str(error)))
                is_answer = str(error).startswith("the server answered")
                reason = f"robots.txt cannot be read: {error}" if is_answer else str(error)
            if self.postponement:
                raise self.postponement
        raise PostponedError(reason)

    async def _robots_at(self, url: str) -> str:
        for hop in range(_ROBOTS_REDIRECTS + 1):
            pace = self._client.pace(urls.host_of(url), self.pace.least_seconds)
            try:
                async with self._client.get(url, pace, self._contact, {}) as reply:
                    if not (target := reply.redirect()):
                        reply.raise_for_status()
                        return robots.robots_text(await _start_of(reply))
            except PermanentError as error:
                if isinstance(error, SkippedError) and not hop:
                    raise
                break
            url = target
        return ""


async def _start_of(reply: Reply) -> bytes:
    body = b""
    async for chunk in reply.chunks():
        if len(body := body + chunk) >= robots.MAX_BYTES:
            break
    return body
