"""One HTTP request: guarded, paced, bounded, and with every fault put in plain words."""

import asyncio
import socket
import ssl
import time
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import IO
from weakref import WeakValueDictionary

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver
from yarl import URL

from dimts.core.audio.sniff import HEAD_BYTES
from dimts.core.domain import urls
from dimts.core.domain.errors import DimtsError, PermanentError, TransientError
from dimts.crawler.limits import Limits
from dimts.crawler.reading.lists import LIVE
from dimts.crawler.reading.page import directives
from dimts.crawler.reading.values import instant
from dimts.crawler.web.faults import SkippedError, StrainError
from dimts.crawler.web.guard import Guard, literal
from dimts.crawler.web.pace import Pace
from dimts.crawler.web.resolver import SystemResolver
from dimts.crawler.web.robots import AGENT

_REDIRECTS = (301, 302, 303, 307, 308)
_STRAIN = (408, 429, 502, 503, 504)
_MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600


class Reply:
    def __init__(self, url: str, response: aiohttp.ClientResponse, limits: Limits) -> None:
        self.url = url
        self.status = response.status
        self.headers = response.headers
        self._response = response
        self._limits = limits
        self._head = b""
        self._received = 0
        self._started_at = time.monotonic()

    @property
    def charset(self) -> str | None:
        return self._response.charset

    @property
    def length(self) -> int | None:
        return None if "Content-Encoding" in self.headers else self._response.content_length

    @property
    def wishes(self) -> frozenset[str]:
        """The X-Robots-Tag directives that are for every crawler, or for this one."""
        values = (value.lower().rpartition(":") for value in self.headers.getall("X-Robots-Tag", ()))
        return directives(",".join(rest for agent, _, rest in values if agent.strip() in ("", AGENT)))

    def header(self, name: str) -> str:
        """Fit to store and to send back."""
        value = self.headers.get(name, "")
        return value if value.isascii() and value.isprintable() and len(value) < 500 else ""

    def redirect(self) -> str | None:
        if self.status not in _REDIRECTS:
            return None
        location = self.headers.get("Location", "").encode(errors="surrogateescape").decode(errors="replace")
        if not (target := location and urls.resolve(location, self.url)):
            raise SkippedError("it redirects to something that is not a web address")
        return target

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        reason = f"the server answered {self.status}"
        with suppress(ValueError):
            reason += f" ({HTTPStatus(self.status).phrase})"
        if self.status in _STRAIN:
            raise StrainError(reason, self._retry_after_seconds())
        raise TransientError(reason) if self.status >= 500 else PermanentError(reason)

    async def head(self) -> bytes:
        """The first bytes, which `chunks` gives again."""
        while len(self._head) < HEAD_BYTES and (chunk := await self._next()):
            self._head += chunk
        return self._head[:HEAD_BYTES]

    async def chunks(self) -> AsyncIterator[bytes]:
        yield self._head
        while chunk := await self._next():
            yield chunk

    async def copy_to(self, file: IO[bytes], max_bytes: int) -> None:
        async for chunk in self.chunks():
            if max(self._received, self.length or 0) > max_bytes:
                raise SkippedError(f"it is larger than {max_bytes / 1e6:g} MB")
            file.write(chunk)

    async def _next(self) -> bytes:
        chunk = await self._response.content.readany()
        self._received += len(chunk)
        allowed = self._limits.grace_seconds + self._received / self._limits.slowest_bytes_per_second
        if chunk and time.monotonic() - self._started_at > allowed:
            raise PermanentError("it arrives too slowly")
        return chunk

    def _retry_after_seconds(self) -> float:
        value = self.header("Retry-After").strip()
        seconds = float(value) if value.isdigit() else (instant(value) or 0) - time.time()
        return min(max(seconds, 0), _MAX_RETRY_AFTER_SECONDS)


class Client:
    """Make it inside the running loop."""

    def __init__(self, limits: Limits, resolver: AbstractResolver | None = None) -> None:
        resolver = resolver or SystemResolver()
        self.guard = Guard(resolver)
        self._limits = limits
        self._agent = f"{AGENT}/{version('dimts')} (a search engine for spoken Amharic"
        self._proxies = urllib.request.getproxies()
        self._paces: WeakValueDictionary[str, Pace] = WeakValueDictionary()
        self._direct = self._session(self.guard)
        self._proxied = self._session(resolver)  # the operator's proxy is usually on a private network

    def pace(self, host: str, least_seconds: float) -> Pace:
        """A host has one pace for as long as anybody holds on to it."""
        return self._paces.setdefault(host, Pace(least_seconds))

    @asynccontextmanager
    async def get(self, url: str, pace: Pace, contact: str, headers: Mapping[str, str]) -> AsyncIterator[Reply]:
        """Follows no redirect. Leaving the block early drops the rest of the body."""
        agent = f"{self._agent}; {contact})" if contact else f"{self._agent})"
        try:
            proxy = await self._route(url)
            async with pace:
                started_at = time.monotonic()
                async with (self._proxied if proxy else self._direct).get(
                    URL(url, encoded=True), headers={"User-Agent": agent, **headers}, proxy=proxy, allow_redirects=False
                ) as response:
                    if response.status < 500 and response.status not in _STRAIN:
                        pace.answered(time.monotonic() - started_at)
                    yield Reply(url, response, self._limits)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError, UnicodeError) as error:
            raise _in_plain_words(error) from error

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()
        await self.guard.close()

    async def _route(self, url: str) -> str | None:
        """The proxy to use, if any, once the address has passed the guard."""
        name, port = urls.endpoint(url)
        self.guard.check_literal(name, port)
        proxy = self._proxies.get(url.partition(":")[0]) or self._proxies.get("all")
        if not proxy or name == "localhost" or ((address := literal(name)) and address.is_loopback):
            return None
        if await asyncio.to_thread(urllib.request.proxy_bypass, urls.host_of(url)):
            return None
        with suppress(OSError):  # behind some proxies only the proxy can look names up
            await self.guard.resolve(name, port, socket.AF_UNSPEC)
        return proxy if "://" in proxy else f"http://{proxy}"

    def _session(self, resolver: AbstractResolver) -> aiohttp.ClientSession:
        limits = self._limits
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, resolver=resolver, ttl_dns_cache=300, keepalive_timeout=4, ssl=_tls()
            ),
            timeout=aiohttp.ClientTimeout(sock_connect=limits.connect_seconds, sock_read=limits.silence_seconds),
            headers={"Accept": "*/*", "Accept-Language": "am, *;q=0.5"},
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[_without_second_try],
            max_field_size=65_536,  # some content security policies are this long
        )


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # Python on macOS comes with no authorities of its own
    return context


async def _without_second_try(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp would ask again at once when a server hangs up, which breaks the gap."""
    try:
        async with asyncio.timeout(90):  # headers can trickle too
            return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _in_plain_words(error) from error


def _in_plain_words(error: Exception) -> DimtsError:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = error.certificate_error
            detail = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
            return StrainError(f"its certificate cannot be trusted ({detail})")
        case aiohttp.ClientSSLError():
            return StrainError("no secure connection can be made to it")
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return StrainError("the proxy cannot be reached, or refuses to connect to it")
        case aiohttp.ClientConnectorDNSError():
            return StrainError("the host's name is not known; check its spelling and your connection")
        case aiohttp.ClientConnectorError():
            refused = isinstance(error.os_error, ConnectionRefusedError)
            return StrainError("the host refuses connections" if refused else "the host cannot be reached")
        case TimeoutError():
            return StrainError("the host did not answer in time")
        case aiohttp.ClientPayloadError():
            return TransientError("the transfer broke off")
        case aiohttp.ClientResponseError() if "ICY" in error.message:  # SHOUTcast's own status line
            return SkippedError(LIVE)
        case aiohttp.ClientResponseError() | aiohttp.http.HttpProcessingError():
            return TransientError("the answer is not valid HTTP")
        case aiohttp.InvalidURL() | UnicodeError():
            return PermanentError("it is not a valid address")
    return StrainError("the host hung up")
