"""Calls the service's methods for HTTP requests. A stream goes out as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from google.protobuf.message import Message
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from dimts.core.runtime.api.json_form import to_json
from dimts.core.runtime.api.methods import Service
from dimts.core.runtime.api.refusals import overloaded, refusal_for, too_large
from dimts.core.runtime.voice import MAX_VOICE_BYTES
from dimts.query.api.http.bindings import BINDINGS, Binding
from dimts.query.api.http.edge import caller_of
from dimts.query.api.http.errors import error_json

_ARRIVING_BYTES = 100 * 2**20
_LARGE_REPLY_BYTES = 50_000  # turned into JSON on a thread, so that other requests go on


def method_routes(service: Service) -> list[Route]:
    return [_route(service, binding) for binding in BINDINGS]


def _route(service: Service, binding: Binding) -> Route:
    handle, bodies = service.handlers[binding.name], _Bodies()

    async def endpoint(request: Request) -> Response:
        caller = caller_of(request)
        await service.guard.admit(caller)
        given = [*request.query_params.multi_items(), *request.path_params.items()]
        if binding.method.server_streaming:
            resumed = ("cursor", request.headers.get("last-event-id", ""))
            return await _event_stream(handle(binding.request([*given, resumed]), caller))
        message = binding.request(given)
        async with asyncio.timeout(service.deadline_seconds):
            if binding.body:
                setattr(message, binding.body, await bodies.read(request))
            reply: Message = await handle(message, caller)
        body = await asyncio.to_thread(to_json, reply) if reply.ByteSize() > _LARGE_REPLY_BYTES else to_json(reply)
        return Response(body, media_type="application/json")

    return Route(binding.path, endpoint, methods=[binding.verb], name=binding.name)


class _Bodies:
    """Reads bodies, and bounds the memory of all that are still arriving."""

    def __init__(self) -> None:
        self._held = 0

    async def read(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async for chunk in request.stream():
                if len(body) + len(chunk) > MAX_VOICE_BYTES:
                    raise too_large("the clip", MAX_VOICE_BYTES)
                if self._held + len(chunk) > _ARRIVING_BYTES:
                    raise overloaded()
                body += chunk
                self._held += len(chunk)
            return bytes(body)
        finally:
            self._held -= len(body)


async def _event_stream(replies: AsyncGenerator[Any]) -> Response:
    first = await anext(replies)  # a request that is refused gets its own status, not a stream

    def event(reply: Any) -> bytes:
        return b"id: %b\ndata: %b\n\n" % (reply.cursor.encode(), to_json(reply))

    async def events() -> AsyncGenerator[bytes]:
        yield event(first)
        try:
            async with aclosing(replies):
                async for reply in replies:
                    yield event(reply)
        except Exception as error:
            yield b"event: error\ndata: %b\n\n" % error_json(refusal_for(error))

    async def close() -> None:
        await replies.aclose()

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), 200, headers, "text/event-stream", BackgroundTask(close))
