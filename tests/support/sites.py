"""Web sites on loopback, and a crawl of them without the rest of the pipeline."""

import asyncio
import hashlib
import io
import socket
import threading
import time
import wave
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from aiohttp.abc import AbstractResolver

from dimts.core.admin import status
from dimts.core.admin.lookup import address_named, followed
from dimts.core.admin.sources import add_source
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import CrawlOptions
from dimts.crawler.limits import Limits
from dimts.crawler.service import crawling

AMHARIC = "የኢትዮጵያ መንግሥት ዛሬ በአዲስ አበባ ከተማ ስለ ትምህርት ጉዳይ መግለጫ መስጠቱን አስታውቋል። ሚኒስትሩ እንደገለጹት ሥራው በሚቀጥለው ዓመት ይጀምራል።"
QUICK = Limits(first_retry_seconds=0.01, settle_seconds=0, free_disk_bytes=0)


def sound(name, samples=800):
    """A small WAV file that differs for each name."""
    rng, file = np.random.default_rng(list(ascii(name).encode())), io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(rng.integers(-999, 999, samples, np.int16).tobytes())
    return file.getvalue()


def links(*references):
    return "".join(f'<a href="{reference}">x</a>' for reference in references)


def item(url, title="ዜና", guid=None, extra=""):
    guid = f"<guid>{guid}</guid>" if guid else ""
    return f'<item><title>{title}</title>{guid}<enclosure url="{url}" type="audio/mpeg"/>{extra}</item>'


def feed(*items, head=""):
    return f'<?xml version="1.0"?><rss><channel><title>የምሽት ዜና</title>{head}{"".join(items)}</channel></rss>'


def answer(code=200, body=b"", **headers):
    return lambda request: request.answer(code, body, **headers)


def redirect(to):
    return answer(302, Location=to)


def in_turn(*routes):
    """Each for one request, and the last from then on."""
    left = list(routes)
    return lambda request: request.follow(left.pop(0) if len(left) > 1 else left[0])


@dataclass
class Request:
    path: str
    headers: dict
    at: float
    status: int = 0


class Site:
    """Maps paths to bodies or to functions of the request. Any other path that ends in .mp3 is a sound of its own."""

    def __init__(self):
        self.routes, self.requests, self.fallback = {}, [], None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site, self._server.handle_error = self, lambda *_: None
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site, bare = self.server.site, self.path.partition("?")[0]
        self.seen = Request(self.path, dict(self.headers), time.monotonic())
        site.requests.append(self.seen)
        other = sound(bare) if bare.endswith(".mp3") else site.fallback or answer(404)
        self.follow(site.routes.get(self.path, site.routes.get(bare, other)))

    def follow(self, route):
        if callable(route):
            return route(self)
        body = route.encode() if isinstance(route, str) else route
        etag = f'"{hashlib.sha256(body).hexdigest()[:8]}"'
        return self.answer(304) if self.headers["If-None-Match"] == etag else self.answer(200, body, ETag=etag)

    def answer(self, code, body=b"", **headers):
        body = body.encode() if isinstance(body, str) else body
        self.seen.status = code
        self.send_response(code)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = "Content_Length" in headers

    def log_message(self, *_): ...


class StandInResolver(AbstractResolver):
    """Knows only the given names, so no test can reach anything but its own servers."""

    def __init__(self, **addresses):
        self.addresses = {f"{name}.test": address for name, address in addresses.items()}

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in self.addresses:
            raise OSError(f"no such name: {host}")
        fields = {"hostname": host, "host": self.addresses[host], "port": port}
        return [{**fields, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self): ...


def crawl(store, *locations, until=None, resolver=None, limits=None, **options):
    """Add the sources and crawl until nothing is left to fetch. Returns the recordings by title."""
    for location in locations:
        add_source(store, str(location), CrawlOptions(**{"delay_seconds": 0, **options}))

    def is_done():
        return not any(left.pages or left.files for left in (status.backlog(store), status.backlog(store)))

    async def run():
        async with crawling(store, replace(QUICK, **limits or {}), resolver or StandInResolver()):
            while not await asyncio.to_thread(until or is_done):  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    asyncio.run(run())
    return {recording.title: recording for recording in store.every(Recording, {})}


def recordings(store):
    return list(store.every(Recording, {}))


def fate(store, location):
    """The address at the end of any redirects."""
    return followed(store, address_named(store, str(location)))[-1]
