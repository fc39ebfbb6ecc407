"""`dimts serve`, and the serving half of `dimts run`."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from dimts.cli.options import LogFormat, LogLevel
from dimts.cli.place import DEFAULT_PLACE, Place
from dimts.core.domain.errors import InvalidError

if TYPE_CHECKING:
    import asyncio

    from dimts.core.backends.opened import Backends
    from dimts.core.domain.store import Store
    from dimts.core.runtime.api.tls import Tls
    from dimts.query.server import Query, QueryOptions

log = logging.getLogger(__name__)

DEFAULT_GRPC_PORT = 50051
DEFAULT_OPERATOR_PORT = 50052

_Port = Parameter(validator=validators.Number(gte=0, lte=65535))
_NotNegative = Parameter(validator=validators.Number(gte=0))


@dataclass(frozen=True, kw_only=True)
class QueryFlags:
    host: Annotated[str, Parameter(help="The address to listen on. 0.0.0.0 opens search to the network.")] = "127.0.0.1"
    port: Annotated[int, _Port, Parameter(help="For the search page and the HTTP API. 0 takes a free one.")] = 8080
    grpc_port: Annotated[
        int | None, _Port, Parameter(help=f"For the partners' gRPC API. Default: {DEFAULT_GRPC_PORT}, if it is free.")
    ] = None
    rate_limit: Annotated[
        int, _NotNegative, Parameter(help="Requests a minute from one address without a key. 0 is no limit.")
    ] = 1200
    clip_seconds: Annotated[
        int, _NotNegative, Parameter(help="Play only clips this long, never whole recordings. 0 is no limit.")
    ] = 0
    public_url: Annotated[str, Parameter(help="The address that visitors use, such as https://search.example.")] = ""
    allow_origin: Annotated[
        tuple[str, ...], Parameter(help="Let only this site's pages call the HTTP API. Repeatable.")
    ] = ()
    trusted_proxy: Annotated[
        tuple[str, ...], Parameter(help="An address or network whose X-Forwarded headers are believed. Repeatable.")
    ] = ()
    tls_certificate: Annotated[Path | None, Parameter(help="A PEM certificate chain, for every port.")] = None
    tls_key: Annotated[Path | None, Parameter(help="Its PEM private key.")] = None
    access_log: Annotated[bool, Parameter(help="Log every HTTP request, with its address and query.")] = False

    def options(self, stopping: "asyncio.Event | None" = None) -> "QueryOptions":
        from dimts.core.runtime.api.addresses import Proxies
        from dimts.core.runtime.api.tls import Tls
        from dimts.query.server import QueryOptions

        return QueryOptions(
            host=self.host,
            port=self.port,
            rate_limit=self.rate_limit,
            clip_seconds=self.clip_seconds,
            public_url=_origin(self.public_url, "--public-url"),
            origins=tuple(_origin(one, "--allow-origin") for one in self.allow_origin),
            proxies=Proxies(self.trusted_proxy),
            tls=Tls.checked(self.tls_certificate, self.tls_key),
            access_log=self.access_log,
            stopping=stopping,
        )


@dataclass(frozen=True, kw_only=True)
class ServeFlags(QueryFlags):
    operator_host: Annotated[str, Parameter(help="The address on which the operator's API listens.")] = "127.0.0.1"
    operator_port: Annotated[
        int | None, _Port, Parameter(help=f"For the operator's API. Default: {DEFAULT_OPERATOR_PORT}, if it is free.")
    ] = None
    ops_host: Annotated[str, Parameter(help="The address on which --ops-port listens.")] = "127.0.0.1"
    ops_port: Annotated[int | None, _Port, Parameter(help="Serve /metrics, /livez and /readyz on this port.")] = None
    log_format: LogFormat = "text"
    log_level: LogLevel = "warning"

    def start_logging(self, command: str) -> None:
        from dimts.core.runtime.monitoring import logs

        logs.configure(command, self.log_format, self.log_level)


@dataclass(frozen=True)
class Addresses:
    page: str
    grpc: str  # empty if its default port was taken; so is the next
    operator: str
    ops: str  # empty unless it was asked for


_DEFAULTS = ServeFlags()


def serve(*, place: Place = DEFAULT_PLACE, flags: Annotated[ServeFlags, Parameter(name="*")] = _DEFAULTS) -> None:
    """Serve the search page and the APIs, without adding anything."""
    import asyncio

    from dimts.core.runtime.stopping import run_until_stopped

    async def until_stopped(backends: "Backends") -> None:
        async with serving_everywhere(backends, flags) as at:
            lines = {"Search page": at.page, "gRPC": at.grpc, "Operator's API": at.operator, "Metrics": at.ops}
            print(*(f"{name}: {address}" for name, address in lines.items() if address), sep="\n", flush=True)
            await asyncio.Event().wait()

    flags.start_logging("serve")
    with place.open() as backends, suppress(KeyboardInterrupt):  # being stopped is how a server ends well
        run_until_stopped(until_stopped(backends))


@asynccontextmanager
async def serving(backends: "Backends", flags: ServeFlags) -> AsyncIterator[str]:
    """Serve inside the running event loop, and yield the search page's address."""
    async with serving_everywhere(backends, flags) as addresses:
        yield addresses.page


@asynccontextmanager
async def serving_everywhere(backends: "Backends", flags: ServeFlags) -> AsyncIterator[Addresses]:
    from dimts.core.runtime.api.grpc_server import GrpcOptions, serving_grpc
    from dimts.core.runtime.api.methods import PortError, Service, host_and_port
    from dimts.core.runtime.voice import ChildListener
    from dimts.crawler.api.service import operator_service
    from dimts.query.search.searcher import Searcher
    from dimts.query.server import serving_query

    options = flags.options()
    warn_of_bare_keys(flags.operator_host, options.tls)

    async def over_grpc(service: Service, host: str, port: int | None, default_port: int, flag: str) -> str:
        """A port that nobody asked for is not worth refusing to start."""
        where = GrpcOptions(host, default_port if port is None else port, options.tls, options.proxies, query.base_url)
        try:
            return host_and_port(host, await stack.enter_async_context(serving_grpc(service, where)))
        except PortError as error:
            if port is not None:
                raise
            log.warning("%s is not served: %s. Choose another port with %s.", service.descriptor.name, error, flag)
            return ""

    async with AsyncExitStack() as stack:
        store, index, listener = backends.store, backends.open_index(), ChildListener()
        stack.callback(index.close)
        stack.push_async_callback(listener.close)
        query = await stack.enter_async_context(serving_query(store, Searcher(store, index), listener, options))
        grpc = await over_grpc(query.service, flags.host, flags.grpc_port, DEFAULT_GRPC_PORT, "--grpc-port")
        operator = await over_grpc(
            operator_service(store), flags.operator_host, flags.operator_port, DEFAULT_OPERATOR_PORT, "--operator-port"
        )
        ops = "" if flags.ops_port is None else await _monitored(stack, store, query, flags.ops_host, flags.ops_port)
        stack.callback(query.end_streams)
        yield Addresses(query.address, grpc, operator, ops)


async def _monitored(stack: AsyncExitStack, store: "Store", query: "Query", host: str, port: int) -> str:
    import asyncio

    from dimts.core.runtime.api.methods import host_and_port
    from dimts.core.runtime.monitoring.census import Census
    from dimts.core.runtime.monitoring.ops import Health, serving_ops

    health = Health()
    port = await stack.enter_async_context(serving_ops("all", health, host, port))
    query.warming.add_done_callback(lambda _: health.started.set())
    stack.callback(asyncio.create_task(Census(store).keep_counting()).cancel)
    return f"http://{host_and_port(host, port)}/metrics"


def warn_of_bare_keys(operator_host: str, tls: "Tls | None") -> None:
    from dimts.core.runtime.api.client import is_this_machine

    if not (tls or is_this_machine(operator_host)):
        log.warning("The operator's API has no --tls-certificate, so its keys cross the network in the clear.")


def _origin(address: str, flag: str) -> str:
    origin = address.strip().rstrip("/").lower()
    if origin and not re.fullmatch(r"https?://(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]+)?", origin):
        raise InvalidError(f"{flag} is a scheme and a host, with no path, such as https://search.example")
    return origin
