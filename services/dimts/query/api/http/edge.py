"""What stands between the network and the routes: who is asking, at which address, and what a failure may say."""

import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dimts.core.runtime.api.addresses import Proxies
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.methods import Caller, Guard, bearer
from dimts.core.runtime.api.refusals import Refusal, refusal_for

LOOPBACK = r"(?:localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])(?::[0-9]+)?"  # a host, perhaps with a port
_CLIENT = "dimts.client"


def caller_of(connection: HTTPConnection) -> Caller:
    key = bearer(connection.headers.get("authorization", ""))
    return Caller(connection.scope[_CLIENT], key, str(connection.base_url).rstrip("/"))


class Forwarded:
    """Makes a request look as it did before any trusted proxy, so that limits and links are right."""

    def __init__(self, app: ASGIApp, proxies: Proxies, public_url: str) -> None:
        self._app = app
        self._proxies = proxies
        self._public = urlsplit(public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, peer = Headers(scope=scope), (scope.get("client") or [""])[0]
        scope[_CLIENT] = self._proxies.client(peer, headers.getlist("x-forwarded-for"))
        if self._public.netloc:
            scope["scheme"] = self._public.scheme
            MutableHeaders(scope=scope)["host"] = self._public.netloc
        elif self._proxies.trusts(peer) and headers.get("x-forwarded-proto") in ("http", "https"):
            scope["scheme"] = headers["x-forwarded-proto"]
        await self._app(scope, receive, send)


class LoopbackOnly:
    """Refuses a request that names another host: a site can point its own name at 127.0.0.1, and then read it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._refusal = PlainTextResponse("To serve dimts under this name, start it with --public-url.", 421)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_local = re.fullmatch(LOOPBACK, Headers(scope=scope).get("host", "localhost").lower())
        await (self._app if is_local else self._refusal)(scope, receive, send)


class Refusals:
    """Answers any error with what the public may know of it."""

    def __init__(self, app: ASGIApp, answer: Callable[[Refusal], Response]) -> None:
        self._app = app
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def sending(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).setdefault("x-content-type-options", "nosniff")
            await send(message)

        try:
            await self._app(scope, receive, sending)
        except ClientDisconnect:
            return
        except Exception as error:
            refusal = refusal_for(error)
            if not started:
                await self._answer(refusal)(scope, receive, sending)


class PageLimits:
    """Gives the search page the API's rate limit and its share of the server. Static files cost nothing."""

    def __init__(self, app: ASGIApp, guard: Guard, gate: Gate) -> None:
        self._app = app
        self._guard = guard
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith("/static/"):
            return await self._app(scope, receive, send)
        await self._guard.admit(Caller(scope[_CLIENT]))
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(self._gate.turn())

            async def sending(message: Message) -> None:
                await turn.aclose()  # a slow connection must not hold a turn
                await send(message)

            return await self._app(scope, receive, sending)
