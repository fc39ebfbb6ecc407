"""Calls the operator's functions on a remote installation."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import urlsplit

import grpc

from dimts.core.domain.errors import InvalidError, NotFoundError, TransientError
from dimts.core.domain.store import Store
from dimts.core.domain.text import printable
from dimts.core.runtime.api.methods import host_and_port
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

    def __init__(self, channel: grpc.Channel, server: str, key: str) -> None:
        self._stub: Any = OperatorServiceStub(channel)  # type: ignore[no-untyped-call]
        self._server = server
        self._metadata = [("authorization", f"Bearer {key}")]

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

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            words = printable(error.details() or error.code().name)
            match error.code():
                case grpc.StatusCode.INVALID_ARGUMENT | grpc.StatusCode.FAILED_PRECONDITION:
                    raise InvalidError(words) from error
                case grpc.StatusCode.NOT_FOUND:
                    raise NotFoundError(words) from error
                case grpc.StatusCode.UNIMPLEMENTED:
                    words = "this is not the operator's port"
                case grpc.StatusCode.UNAVAILABLE:
                    words = f"cannot be reached; check its --operator-host, --operator-port and TLS ({words})"
            raise TransientError(f"{self._server}: {words}") from error


@contextmanager
def connected(server: str, key: str, authority: Path | None, default_port: int) -> Iterator[RemoteCollection]:
    """The key travels without TLS only to this machine, or when the address says http://."""
    if not re.fullmatch(r"[!-~]+", key := key.strip()):
        raise InvalidError(
            "--server needs an operator's key in DIMTS_KEY or --key; "
            "make one on the server with `dimts keys create NAME --operator`"
        )
    try:
        parts = urlsplit(server.strip() if "://" in server else f"//{server.strip()}")
        host, port = parts.hostname or "", parts.port or default_port
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("", "http", "https") or parts.path.strip("/"):
        raise InvalidError(f"--server is a host and a port, such as search.example:{default_port}")
    target, options = host_and_port(host, port), [("grpc.max_receive_message_length", -1)]
    if _is_this_machine(host):
        options.append(("grpc.enable_http_proxy", 0))
    if parts.scheme == "http" or (not parts.scheme and not authority and _is_this_machine(host)):
        channel = grpc.insecure_channel(target, options)
    else:
        channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(_certificates(authority)), options)
    with channel:
        yield RemoteCollection(channel, target, key)


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _certificates(authority: Path | None) -> bytes | None:
    try:
        return authority.read_bytes() if authority else None
    except OSError as error:
        raise InvalidError(f"cannot read {authority}: {error.strerror}") from error
