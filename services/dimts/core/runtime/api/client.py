"""How a command reaches another installation's gRPC port, and words its refusals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import grpc

from dimts.core.domain.errors import InvalidError, NotFoundError, TransientError
from dimts.core.domain.text import printable
from dimts.core.runtime.api.methods import host_and_port


@dataclass(frozen=True, slots=True)
class Endpoint:
    scheme: str  # may be empty
    host: str
    port: int

    @classmethod
    def parsed(cls, address: str, default_port: int, flag: str) -> Self:
        with suppress(ValueError):
            parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
            if parts.hostname and parts.scheme in ("", "http", "https") and not parts.path.strip("/"):
                return cls(parts.scheme, parts.hostname, parts.port or default_port)
        raise InvalidError(f"{flag} is a host and a port, such as search.example:{default_port}")

    def __str__(self) -> str:
        return host_and_port(self.host, self.port)

    def channel(self, authority: Path | None) -> grpc.Channel:
        """A key travels without TLS only to this machine, or when the address says http://."""
        options = [("grpc.max_receive_message_length", -1)]
        if is_here := is_this_machine(self.host):
            options.append(("grpc.enable_http_proxy", 0))
        if self.scheme == "http" or (not self.scheme and not authority and is_here):
            return grpc.insecure_channel(str(self), options)
        return grpc.secure_channel(str(self), grpc.ssl_channel_credentials(_certificates(authority)), options)

    @contextmanager
    def translated(self, whose: str, flags: str) -> Iterator[None]:
        """`whose` port it should be, and the server's `flags` that open it."""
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
                    words = f"this is not {whose} port"
                case grpc.StatusCode.UNAVAILABLE if not error.trailing_metadata():  # or the server itself said so
                    words = f"cannot be reached; check its {flags} and TLS ({words})"
            raise TransientError(f"{self}: {words}") from error


def bearing(key: str) -> list[tuple[str, str]]:
    """A call's metadata. Empty for what cannot be a key."""
    return [("authorization", f"Bearer {key.strip()}")] if re.fullmatch(r"[!-~]+", key.strip()) else []


def is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _certificates(authority: Path | None) -> bytes | None:
    try:
        return authority.read_bytes() if authority else None
    except OSError as error:
        raise InvalidError(f"cannot read {authority}: {error.strerror}") from error
