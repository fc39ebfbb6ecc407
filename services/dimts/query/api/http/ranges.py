"""Answers range requests for audio that never changes, wherever it is stored."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable

from grpc import StatusCode
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dimts.core.runtime.api.refusals import Refusal
from dimts.query.api.http.errors import error_response

_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)
_FIRST_BLOCK_BYTES = 32 * 1024  # a player often wants only the start of what it asks for
_LARGEST_BLOCK_BYTES = 512 * 1024

Read = Callable[[int, int], Awaitable[bytes]]


def ranged_response(request: Request, read: Read, size: int, media_type: str, name: str) -> Response:
    """`name` must change whenever the bytes do."""
    tag = f'"{name}-{size}"'
    # Short, so that a removal also takes effect in the caches on the way.
    headers = {"Accept-Ranges": "bytes", "ETag": tag, "Cache-Control": "public, max-age=3600"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    asked = _asked(request.headers.get("range", ""), size) if request.headers.get("if-range", tag) == tag else None
    start, end = asked or (0, size)
    if asked:
        if start >= end:
            refusal = Refusal(StatusCode.OUT_OF_RANGE, "RANGE", f"the audio has only {size} bytes")
            return error_response(refusal, **{"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    blocks = _blocks(read, start, start if request.method == "HEAD" else end)
    return StreamingResponse(blocks, 206 if asked else 200, headers, media_type)


def _asked(header: str, size: int) -> tuple[int, int] | None:
    """None for a malformed range or several, which a server may answer with the whole."""
    first, last = match.groups() if (match := _RANGE.fullmatch(header.strip())) else ("", "")
    if not first:
        return (max(0, size - int(last)), size) if last else None
    if last and int(last) < int(first):
        return None
    return int(first), min(size, int(last) + 1) if last else size


async def _blocks(read: Read, start: int, end: int) -> AsyncIterator[bytes]:
    block = _FIRST_BLOCK_BYTES
    while start < end:
        yield await read(start, min(end, start + block))
        start, block = start + block, min(2 * block, _LARGEST_BLOCK_BYTES)
