"""Calls the operator's functions on a remote installation."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import grpc

from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store
from dimts.core.runtime.api.client import Endpoint, bearing
from dimts.crawler.api import wire
from dimts.crawler.api.calls import DESCRIPTOR, FUNCTIONS
from dimts.crawler.api.service import DEADLINE_SECONDS
from dimts.v1.operator_pb2 import UploadRequest, UploadResponse
from dimts.v1.operator_pb2_grpc import OperatorServiceStub

P = ParamSpec("P")
T = TypeVar("T")

_CHUNK_BYTES = 2**20
_METHODS = {function: name for name, function in FUNCTIONS.items()}


class RemoteCollection:
    store = None
    backends = None

    def __init__(self, channel: grpc.Channel, endpoint: Endpoint, key: str) -> None:
        self._stub: Any = OperatorServiceStub(channel)  # type: ignore[no-untyped-call]
        self._endpoint = endpoint
        self._metadata = bearing(key)

    def __call__(self, function: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """What `function(store, ...)` gives on the server."""
        method = DESCRIPTOR.methods_by_name[_METHODS[function]]
        request, call = wire.request_for(function, method.input_type, *args, **kwargs), getattr(self._stub, method.name)
        result: Any
        if method.server_streaming:
            result = self._results(call(request, metadata=self._metadata), function)
        else:
            with self._translated():
                result = wire.result_of(call(request, timeout=DEADLINE_SECONDS, metadata=self._metadata), function)
        return result  # type: ignore[no-any-return]

    def upload(self, path: Path, first: UploadRequest) -> UploadResponse:
        """`first` describes the file."""
        with path.open("rb") as file, self._translated():

            def pieces() -> Iterator[UploadRequest]:
                yield first
                with suppress(OSError, ValueError):  # the server sees that the file came short
                    while chunk := file.read(_CHUNK_BYTES):
                        yield UploadRequest(chunk=chunk)

            reply: UploadResponse = self._stub.Upload(pieces(), metadata=self._metadata)
        return reply

    def _results(self, replies: Iterator[Any], function: Callable[..., Any]) -> Iterator[Any]:
        with self._translated():
            yield from (wire.result_of(reply, function) for reply in replies)

    def _translated(self) -> AbstractContextManager[None]:
        return self._endpoint.translated("the operator's", "--operator-host, --operator-port")


@contextmanager
def connected(server: str, key: str, authority: Path | None, default_port: int) -> Iterator[RemoteCollection]:
    if not bearing(key):
        raise InvalidError(
            "--server needs an operator's key in DIMTS_KEY or --key; "
            "make one on the server with `dimts keys create NAME --operator`"
        )
    endpoint = Endpoint.parsed(server, default_port, "--server")
    with endpoint.channel(authority) as channel:
        yield RemoteCollection(channel, endpoint, key)
