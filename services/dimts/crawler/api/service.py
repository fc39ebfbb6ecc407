"""Serves dimts.v1.OperatorService."""

import asyncio
from collections.abc import AsyncGenerator

from google.protobuf.message import Message
from grpc import StatusCode

from dimts.core.admin.lookup import is_web, locate
from dimts.core.domain.store import Store
from dimts.core.runtime.api.keys import Role, valid_key
from dimts.core.runtime.api.methods import Caller, Handler, Service
from dimts.core.runtime.api.refusals import Refusal, invalid, unknown_key
from dimts.core.speech import captions
from dimts.crawler.api import wire
from dimts.crawler.api.calls import DESCRIPTOR, FUNCTIONS
from dimts.crawler.api.uploads import receive_upload
from dimts.crawler.limits import Limits
from dimts.v1.operator_pb2 import AddSourceRequest

DEADLINE_SECONDS = 900  # removing a large site reads every record


class OperatorGuard:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def admit(self, caller: Caller) -> None:
        if not caller.key:
            message = "this needs an operator's key; make one on the server with `dimts keys create NAME --operator`"
            raise Refusal(StatusCode.UNAUTHENTICATED, "KEY_MISSING", message)
        if not (key := await asyncio.to_thread(valid_key, self._store, caller.key)):
            raise unknown_key()
        if key.role != Role.OPERATOR:
            raise Refusal(StatusCode.PERMISSION_DENIED, "NOT_AN_OPERATOR", "this is a partner's key, not an operator's")


def operator_service(store: Store, limits: Limits | None = None) -> Service:
    handlers = {name: _handler(store, name) for name in FUNCTIONS}
    add_any_source = handlers["AddSource"]

    async def add_source(request: AddSourceRequest, caller: Caller) -> object:
        # A key must not be a way to publish whatever audio lies on the server's disks.
        if not is_web(locate(request.location)):
            raise invalid("location", "must be an http or https address; upload files, or add a folder on the server")
        return await add_any_source(request, caller)

    handlers["AddSource"] = add_source
    handlers["Upload"] = lambda pieces, _: receive_upload(store, pieces, limits or Limits())
    return Service(DESCRIPTOR, handlers, OperatorGuard(store), DEADLINE_SECONDS, captions.MAX_BYTES + 2**21)


def _handler(store: Store, name: str) -> Handler:
    function, method = FUNCTIONS[name], DESCRIPTOR.methods_by_name[name]

    async def unary(request: Message, _: Caller) -> Message:
        result = await asyncio.to_thread(function, store, **wire.arguments_of(request, function))
        return wire.reply_for(result, method.output_type)

    async def streaming(request: Message, _: Caller) -> AsyncGenerator[Message]:
        results = function(store, **wire.arguments_of(request, function))
        while (result := await asyncio.to_thread(next, results, None)) is not None:
            yield wire.reply_for(result, method.output_type)

    return streaming if method.server_streaming else unary
