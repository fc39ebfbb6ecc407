"""A service as both transports see it: its methods, and the guard in front of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from google.protobuf.descriptor import ServiceDescriptor

from dimts.core.domain.errors import DimtsError

DEADLINE_SECONDS = 60  # for a method that does not stream, whatever the caller allows


@dataclass(frozen=True, slots=True)
class Caller:
    address: str  # behind a trusted proxy, the address that it names
    key: str = ""
    base_url: str = ""  # where this caller reaches our HTTP port; no slash at the end


class Guard(Protocol):
    async def admit(self, caller: Caller) -> None:
        """Return, or raise the `Refusal`."""


# (request, caller) to an awaitable reply. Where the proto says "stream", an async iterator stands for the message.
Handler = Callable[[Any, Caller], Any]


@dataclass(frozen=True, slots=True)
class Service:
    descriptor: ServiceDescriptor
    handlers: Mapping[str, Handler]  # by the method's name in the proto
    guard: Guard
    deadline_seconds: float = DEADLINE_SECONDS
    max_request_bytes: int = 4 * 2**20


class PortError(DimtsError):
    """The address is in use, or is not this machine's."""


def bearer(authorization: str) -> str:
    """The key in an Authorization header. Other schemes belong to a proxy in front of us."""
    scheme, _, key = authorization.strip().partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
