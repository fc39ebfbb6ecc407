"""Streams audio to disk within limits, and carries on where a transfer broke off."""

import asyncio
import re
import time
import uuid
from pathlib import Path
from typing import Self

from dimts.core.domain.errors import OutageError, TransientError
from dimts.crawler.intake import Gate
from dimts.crawler.limits import Limits
from dimts.crawler.reading.lists import LIVE
from dimts.crawler.web.client import Reply
from dimts.crawler.web.faults import SkippedError

_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_BLOCK_BYTES = 1 << 20


class Download:
    """One scratch file, made of one body or of a stream's segments. It is gone when the block ends."""

    def __init__(self, scratch: Path, limits: Limits, gate: Gate) -> None:
        self._scratch = scratch
        self._path: Path | None = None
        self.size = 0
        self._limits = limits
        self._gate = gate
        self._started_at = time.monotonic()
        self._body_start = 0
        self._validator = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    @property
    def path(self) -> Path:
        self._path = self._path or self._scratch / uuid.uuid4().hex
        return self._path

    def resume_headers(self) -> dict[str, str]:
        """Without a validator the rest might belong to another version, as with inserted adverts."""
        if not self._validator:
            return {}
        return {"Range": f"bytes={self.size - self._body_start}-", "If-Range": self._validator}

    async def receive(self, reply: Reply) -> None:
        """A body, or the rest of the one that broke off."""
        total = self._position(reply)
        if total and self._body_start + total > self._limits.download_bytes:
            raise self._too_large()
        block = bytearray()
        try:
            async for chunk in reply.chunks():
                block += chunk
                self._check(self.size + len(block), is_sized=bool(total or self._body_start))
                if len(block) >= _BLOCK_BYTES:
                    await self._flush(block)
        finally:
            await self._flush(block)
        if total and self.size - self._body_start != total:
            raise TransientError("the transfer broke off")
        self._body_start, self._validator = self.size, ""

    def _position(self, reply: Reply) -> int | None:
        """Go to where this reply's bytes belong. Returns the length of the whole body, if it is stated."""
        if reply.status != 206:
            etag = reply.header("ETag")
            validator = reply.header("Last-Modified") if not etag or etag.startswith("W/") else etag
            self.size, self._validator = self._body_start, validator if reply.length else ""
            return reply.length
        stated = _RANGE.fullmatch(reply.header("Content-Range"))
        if not stated or int(stated[1]) != self.size - self._body_start:
            self.size, self._validator = self._body_start, ""
            raise TransientError("the server sent the wrong part of it")
        return int(stated[2])

    def _check(self, size: int, *, is_sized: bool) -> None:
        seconds = time.monotonic() - self._started_at
        if size > self._limits.download_bytes:
            raise self._too_large()
        if not is_sized and seconds > self._limits.unsized_download_seconds:
            raise SkippedError(f"{LIVE}, it seems: it has no length and does not end")
        if seconds > self._limits.download_seconds:
            raise SkippedError(f"it takes more than {self._limits.download_seconds / 3600:g} hours to download")

    def _too_large(self) -> SkippedError:
        return SkippedError(f"it is larger than {self._limits.download_bytes / 1e6:g} MB")

    async def _flush(self, block: bytearray) -> None:
        data = bytes(block)
        block.clear()
        await asyncio.to_thread(self._write, self.size, data)
        self.size += len(data)

    def _write(self, offset: int, data: bytes) -> None:
        if self._gate.disk_is_low():
            raise OutageError("the disk is nearly full")
        with self.path.open("ab") as file:
            file.truncate(offset)
            file.write(data)


def is_live(reply: Reply) -> bool:
    is_icy = any(name.lower().startswith(("icy-", "ice-")) for name in reply.headers)
    return is_icy or reply.header("Content-Type").startswith("multipart/x-mixed-replace")
