"""Reads documents: in this process at first, and on a second core once the crawl proves large."""

import asyncio

import msgspec

from dimts.core.domain.errors import UnreadableError
from dimts.core.runtime.child import Child
from dimts.core.runtime.cores import available_cores
from dimts.core.runtime.worker import Progress
from dimts.crawler.limits import Limits
from dimts.crawler.reading.document import read_document
from dimts.crawler.reading.links import Document

_BATCH = 32
_decode = msgspec.msgpack.Decoder(list[Document | str]).decode


class Body(msgspec.Struct, frozen=True):
    data: bytes
    url: str
    charset: str | None
    wishes: frozenset[str]


class Reader:
    def __init__(self, limits: Limits) -> None:
        self._max_bytes = limits.document_bytes
        self._left_to_read_here = limits.documents_before_second_process if available_cores() > 1 else float("inf")
        self._child = Child()
        self._waiting: list[tuple[Body, asyncio.Future[Document]]] = []
        self._sending: asyncio.Task[None] | None = None

    async def read(self, body: Body) -> Document:
        self._left_to_read_here -= 1
        if self._left_to_read_here >= 0:
            return _read(body, self._max_bytes)
        answer: asyncio.Future[Document] = asyncio.get_running_loop().create_future()
        self._waiting.append((body, answer))
        if not self._sending or self._sending.done():
            self._sending = asyncio.create_task(self._send())
        return await answer

    async def read_large(self, body: Body) -> Document:
        """In a thread, so that the small ones do not queue behind it."""
        return await asyncio.to_thread(_read, body, self._max_bytes)

    async def close(self) -> None:
        if self._sending:
            self._sending.cancel()
            await asyncio.wait([self._sending])
        self._child.close()

    async def _send(self) -> None:
        """Many at a time, since the exchange costs as much as a page."""
        while batch := self._waiting[:_BATCH]:
            del self._waiting[:_BATCH]
            bodies = [body for body, _ in batch]
            results: list[Document | Exception]
            try:
                encoded = await self._child.call(_read_all, lambda _: None, bodies, self._max_bytes)
                results = [UnreadableError(one) if isinstance(one, str) else one for one in _decode(encoded)]
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)


def _read(body: Body, max_bytes: int) -> Document:
    return read_document(body.data, body.url, max_bytes=max_bytes, charset=body.charset, wishes=body.wishes)


def _read_all(_: Progress, bodies: list[Body], max_bytes: int) -> bytes:
    """For each body its document, or why there is none: one bad page must not fail the others."""
    results: list[Document | str] = []
    for body in bodies:
        try:
            results.append(_read(body, max_bytes))
        except Exception as error:
            results.append(str(error) if isinstance(error, UnreadableError) else f"unexpected {error!r}")
    return msgspec.msgpack.encode(results)
