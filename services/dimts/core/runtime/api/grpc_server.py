"""Serves a `Service` over gRPC, with health and reflection."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from dimts.core.runtime.api.addresses import Proxies
from dimts.core.runtime.api.listening import GRACE_SECONDS, bound
from dimts.core.runtime.api.methods import Caller, PortError, Service, bearer, host_and_port
from dimts.core.runtime.api.refusals import Refusal, refusal_for
from dimts.core.runtime.api.tls import Tls
from dimts.core.runtime.monitoring.requests import RequestMeter, expect_requests

Context = grpc.aio.ServicerContext[Any, Any]

_MAX_CALLS = 1000
_REQUEST_SECONDS = 30


@dataclass(frozen=True, slots=True)
class GrpcOptions:
    host: str
    port: int  # 0 takes a free one
    tls: Tls | None = None
    proxies: Proxies = field(default_factory=Proxies)
    base_url: str = ""
    stopping: asyncio.Event | None = None  # once it is set, health says NOT_SERVING
    connection_seconds: int = 0  # after which a client is asked to connect afresh; 0 is never


@asynccontextmanager
async def serving_grpc(service: Service, options: GrpcOptions) -> AsyncIterator[int]:
    """Yields the port. On leaving, health turns to NOT_SERVING and calls in hand get a few seconds to finish."""
    # With gRPC's default, two servers on one port would silently share the calls.
    settings = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", service.max_request_bytes)]
    if options.connection_seconds:
        settings.append(("grpc.max_connection_age_ms", 1000 * options.connection_seconds))
    server = grpc.aio.server(options=settings, maximum_concurrent_rpcs=_MAX_CALLS)
    name = service.descriptor.full_name
    handlers = {method.name: _Method(service, method, options).handler() for method in service.descriptor.methods}
    expect_requests("grpc", handlers)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    healthy = health.aio.HealthServicer()
    await healthy.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    reflection.enable_server_reflection([name, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    port = _listen(server, options)
    await server.start()

    async def turn_unready() -> None:
        await (options.stopping or asyncio.Event()).wait()
        await healthy.enter_graceful_shutdown()

    turning = asyncio.create_task(turn_unready())
    try:
        yield port
    finally:
        turning.cancel()
        await healthy.enter_graceful_shutdown()
        await server.stop(GRACE_SECONDS)


def _listen(server: grpc.aio.Server, options: GrpcOptions) -> int:
    with bound(options.host, options.port) as trial:  # gRPC's own failure is noisy and names no cause
        address = host_and_port(socket.getnameinfo(trial.getsockname(), socket.NI_NUMERICHOST)[0], options.port)
    try:
        if tls := options.tls:
            pair = (tls.key.read_bytes(), tls.certificate.read_bytes())
            return server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        return server.add_insecure_port(address)
    except RuntimeError as error:
        raise PortError(f"cannot listen on {address}") from error


class _Method:
    def __init__(self, service: Service, method: MethodDescriptor, options: GrpcOptions) -> None:
        self._service = service
        self._method = method
        self._options = options
        self._handle = service.handlers[method.name]
        self._request_type = GetMessageClass(method.input_type)

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        """On the wire one request is a stream of one. Taken so, it is read only after its caller is admitted."""
        if self._method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream_out)
        return grpc.stream_unary_rpc_method_handler(self._stream_in if self._method.client_streaming else self._unary)

    async def _unary(self, requests: AsyncIterator[bytes], context: Context) -> bytes:
        async with self._answering(context), asyncio.timeout(self._service.deadline_seconds):
            caller = await self._admitted(context)
            reply: Message = await self._handle(await self._only(requests), caller)
        return reply.SerializeToString()

    async def _stream_in(self, requests: AsyncIterator[bytes], context: Context) -> bytes:
        async with self._answering(context):
            caller = await self._admitted(context)
            reply: Message = await self._handle((self._parsed(request) async for request in requests), caller)
        return reply.SerializeToString()

    async def _stream_out(self, requests: AsyncIterator[bytes], context: Context) -> AsyncIterator[bytes]:
        async with self._answering(context) as answered:
            caller = await self._admitted(context)
            async with aclosing(self._handle(await self._only(requests), caller)) as replies:
                async for reply in replies:
                    answered("OK")
                    yield reply.SerializeToString()

    @asynccontextmanager
    async def _answering(self, context: Context) -> AsyncIterator[Callable[[str], None]]:
        """Counts the call, and ends it with a refusal if the block fails."""
        answered = partial(RequestMeter("grpc").answered, self._method.name)
        try:
            yield answered
            answered("OK")
        except Exception as error:
            refusal = refusal_for(error)
            answered(refusal.code.name)
            await _abort(context, refusal)
        finally:
            answered("CANCELLED")

    async def _admitted(self, context: Context) -> Caller:
        headers = [(name, str(value)) for name, value in context.invocation_metadata() or ()]
        peer = unquote(context.peer()).partition(":")[2]
        address = self._options.proxies.client(peer, [value for name, value in headers if name == "x-forwarded-for"])
        caller = Caller(address, bearer(dict(headers).get("authorization", "")), self._options.base_url)
        await self._service.guard.admit(caller)
        return caller

    async def _only(self, requests: AsyncIterator[bytes]) -> Message:
        async with asyncio.timeout(_REQUEST_SECONDS):  # or silent calls could take every place
            async for request in requests:
                return self._parsed(request)
        raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "MALFORMED", "the call ended without a request")

    def _parsed(self, request: bytes) -> Message:
        try:
            return self._request_type.FromString(request)
        except DecodeError as error:
            message = f"the request is not a {self._method.input_type.full_name}"
            raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "MALFORMED", message) from error


async def _abort(context: Context, refusal: Refusal) -> NoReturn:
    message = str(refusal)[:500]  # it travels in a header, and clients drop long ones
    status = status_pb2.Status(code=refusal.code.value[0], message=message)
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(reason=refusal.reason, domain="dimts", metadata=refusal.metadata)
    )
    if refusal.retry_seconds:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": refusal.retry_seconds}))
    await context.abort(refusal.code, message, (("grpc-status-details-bin", status.SerializeToString()),))
