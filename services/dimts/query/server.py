"""The query service: the search page and the partners' API over HTTP, and the same API over gRPC."""

import asyncio
import logging
import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from dimts.core.domain.store import Store
from dimts.core.runtime.api.addresses import Proxies
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.http_server import serving_http
from dimts.core.runtime.api.listening import bound
from dimts.core.runtime.api.methods import Service, host_and_port
from dimts.core.runtime.api.refusals import Refusal
from dimts.core.runtime.api.tls import Tls
from dimts.core.runtime.cores import available_cores
from dimts.core.runtime.voice import Listener
from dimts.query import web
from dimts.query.api.guard import PublicGuard
from dimts.query.api.http.app import PREFIX, api_app
from dimts.query.api.http.audio import AudioRoutes
from dimts.query.api.http.edge import LOOPBACK, Forwarded, LoopbackOnly, PageLimits, Refusals
from dimts.query.api.http.errors import headers_of
from dimts.query.api.http.meter import METHOD, OTHER, PAGE, Metered
from dimts.query.api.service import SearchService
from dimts.query.search.searcher import Searcher

log = logging.getLogger(__name__)

_SEARCH_PATIENCE_SECONDS = 0.5
_CLIP_PATIENCE_SECONDS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryOptions:
    host: str
    port: int  # 0 takes a free one
    rate_limit: int  # requests a minute from one address; 0 is none
    clip_seconds: int = 0
    public_url: str = ""
    origins: tuple[str, ...] = ()  # whose pages may call the API; none means any, unless it is private
    proxies: Proxies = field(default_factory=Proxies)
    tls: Tls | None = None
    access_log: bool = False
    stopping: asyncio.Event | None = None  # once it is set, /readyz fails

    @property
    def is_private(self) -> bool:
        """Meant for this machine alone, so the sites that its user visits must not read it through the browser."""
        return bool(re.fullmatch(LOOPBACK, host_and_port(self.host, 0))) and not (self.public_url or self.proxies)


@dataclass(frozen=True, slots=True)
class Query:
    address: str  # for a browser on this machine
    base_url: str  # for links that go to callers who did not come by HTTP
    service: Service  # to serve over gRPC as well, behind the same limits
    end_streams: Callable[[], None]
    warming: "asyncio.Task[None]"


@asynccontextmanager
async def serving_query(
    store: Store, searcher: Searcher, listener: Listener, options: QueryOptions
) -> AsyncIterator[Query]:
    async with AsyncExitStack() as stack:
        port = stack.enter_context(bound(options.host, options.port))
        threads = available_cores()
        # Python runs one thread at a time, so more slots would only make every search slower.
        searching = Gate(min(4, threads + 1), _SEARCH_PATIENCE_SECONDS)
        cutting = Gate(max(1, threads // 2), _CLIP_PATIENCE_SECONDS)
        stack.push_async_callback(searching.close)
        stack.push_async_callback(cutting.close)
        guard = PublicGuard(store, options.rate_limit)
        methods = SearchService(store, searcher, listener, searching, options.clip_seconds)
        service = methods.behind(guard)
        warming = asyncio.create_task(_warm_up(searcher))
        stack.callback(warming.cancel)

        def is_ready() -> bool:
            return warming.done() and not (options.stopping and options.stopping.is_set())

        origins = options.origins or (() if options.is_private else ("*",))
        api = api_app(service, AudioRoutes(store, guard, cutting, options.clip_seconds), origins)
        page = Router(web.routes(searcher, store, clip_seconds=options.clip_seconds))
        app = _joined(api, Refusals(PageLimits(page, guard, searching), _busy_page), is_ready)
        app = Forwarded(GZipMiddleware(app, minimum_size=1000, compresslevel=4), options.proxies, options.public_url)
        app = Metered(LoopbackOnly(app) if options.is_private else app)
        await stack.enter_async_context(serving_http(app, port, options.tls, access_log=options.access_log))
        stack.callback(methods.watching.stop)
        yield Query(*_addresses(options, port.getsockname()[1]), service, methods.watching.stop, warming)


def _joined(api: ASGIApp, page: ASGIApp, ready: Callable[[], bool]) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in ("/livez", "/readyz"):
            waiting = scope["path"] == "/readyz" and not ready()
            chosen: ASGIApp = PlainTextResponse("not ready", 503) if waiting else PlainTextResponse("ok")
        elif scope["path"].startswith(PREFIX):
            chosen = api
        else:
            chosen, scope[METHOD] = page, OTHER if scope["path"].startswith("/static/") else PAGE
        await chosen(scope, receive, send)

    return app


def _busy_page(refusal: Refusal) -> Response:
    return PlainTextResponse(web.BUSY, refusal.http_status, headers_of(refusal))


async def _warm_up(searcher: Searcher) -> None:
    try:
        await asyncio.to_thread(searcher.warm_up)
    except Exception as error:  # the first search meets the same fault, and answers for it
        log.warning("the index could not be opened: %s", error)


def _addresses(options: QueryOptions, port: int) -> tuple[str, str]:
    scheme, everywhere = "https" if options.tls else "http", options.host in ("0.0.0.0", "::", "")
    hosts = ("localhost", socket.gethostname()) if everywhere else (options.host, options.host)
    here, elsewhere = (f"{scheme}://{host_and_port(host, port)}" for host in hosts)
    return here, options.public_url or elsewhere
