"""A web of broadcasters on loopback, cheap enough to serve beside the crawler that is being measured.

Each host has a paged archive, topic pages, a feed and articles of about 90 kB, one in fifty with audio. Replies are
delayed; some fail once or always; every tenth host has a trap. The server checks the gap between each host's requests.
"""

import asyncio
import re
import time
import zlib
from collections import Counter
from dataclasses import dataclass

TOPICS = 40
PER_LIST_PAGE = 25
AUDIO_EVERY = 50
FEED_ONLY = 2

_SENTENCE = "የኢትዮጵያ መንግሥት ዛሬ በአዲስ አበባ ከተማ ስለ ትምህርት ጉዳይ መግለጫ መስጠቱን አስታውቋል። "
_HEAD = (
    '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta property="og:site_name" content="Radio">'
    '<link rel="alternate" type="application/rss+xml" href="/feed.xml">'
    + "".join(f'<link rel="stylesheet" href="/static/{n}.css"><meta name="m{n}" content="v">' for n in range(12))
    + "<style>"
    + "".join(f".block-{n} .item{{margin:0 auto;color:#333}}" for n in range(500))
    + "</style><script>"
    + "".join(f'window.config{n}={{"key":"value","image":"/images/{n}.jpg"}};' for n in range(650))
    + "</script>"
).encode()
_MENU = (
    "</head><body><header><nav><ul>"
    + "".join(
        f'<li class="menu-item"><a class="link" href="/topic/{n}/"><span>ርዕስ</span></a></li>' for n in range(TOPICS)
    )
    + '<li><a href="/list/?page=0">ማህደር</a></li></ul></nav></header><main>'
).encode()
_TEXT = "".join(f'<div class="block"><p>{_SENTENCE * 3}</p></div>' for _ in range(10)).encode()
_FOOT = (
    "</main><aside>"
    + "".join(
        f'<div class="widget w-{n}"><img src="/images/{n}.jpg" alt=""><span><i></i></span></div>' for n in range(100)
    )
    + "</aside><footer>"
    + "".join(f'<a href="/topic/{n}/">ርዕስ</a>' for n in range(30))
    + "".join(f'<a href="/private/{n}">x</a><a href="/files/{n}.pdf">x</a>' for n in range(3))
    + "</footer></body></html>"
).encode()
_PLAYERS = (
    '<audio controls src="/audio/{0}.mp3"></audio>',
    '<audio><source src="/audio/{0}.mp3?_=1"></audio><a href="/audio/{0}.mp3">ያውርዱ</a>',
    '<script>window.STATE={{"src":"\\/audio\\/{0}.mp3"}}</script>',
    '<a href="/download/{0}.mp3">ያዳምጡ</a>',
)
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Shape:
    hosts: int
    pages: int
    gap_seconds: float
    sitemap_addresses: int = 0  # in all; they are listed, and never answered

    @property
    def articles(self) -> int:
        """For each host, so that with its lists and topics it has its share of the pages."""
        return max(AUDIO_EVERY, (self.pages // self.hosts - TOPICS) * PER_LIST_PAGE // (PER_LIST_PAGE + 1))

    @property
    def recordings(self) -> int:
        return self.hosts * (len(range(0, self.articles, AUDIO_EVERY)) + FEED_ONLY)


class Web:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.seeds: list[str] = []
        self.pages = 0
        self.page_bytes = 0
        self.broken_gaps = 0
        self.forbidden = 0
        self.downloads = Counter[tuple[int, str]]()
        self._servers: list[asyncio.Server] = []
        self._asked_at = [0.0] * shape.hosts
        self._failed_once: set[tuple[int, str]] = set()

    async def __aenter__(self) -> "Web":
        for host in range(self.shape.hosts):
            name = f"127.0.{1 + host // 250}.{1 + host % 250}"
            server = await asyncio.get_running_loop().create_server(lambda host=host: _Connection(self, host), name, 0)
            self._servers.append(server)
            self.seeds.append(f"http://{name}:{server.sockets[0].getsockname()[1]}/")
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.close()

    def asked(self, host: int, path: str, transport: asyncio.Transport) -> None:
        now, chance = time.monotonic(), zlib.crc32(f"{host}{path}".encode()) % 1000
        self.broken_gaps += now - self._asked_at[host] < self.shape.gap_seconds
        self.forbidden += path.startswith("/private/")
        self._asked_at[host] = now
        if self.shape.sitemap_addresses and path not in ("/", "/robots.txt", "/sitemap.xml"):
            return
        if chance < 6 and not self.shape.sitemap_addresses and (host, path) not in self._failed_once:
            self._failed_once.add((host, path))
            reply = _reply(503 if chance % 2 else 500, b"") if chance else None
        else:
            reply = self._content(host, path)
        delay_seconds = 1 if chance > 995 else 0.01 + 0.01 * (host % 8)
        loop = asyncio.get_running_loop()
        loop.call_later(
            delay_seconds, lambda: transport.write(reply) if reply and not transport.is_closing() else transport.close()
        )

    def _content(self, host: int, path: str) -> bytes:
        number = int(found[0]) if (found := _NUMBER.search(path)) else 0
        articles = self.shape.articles
        match path.split("/")[1]:
            case "robots.txt":
                return _reply(200, b"User-agent: *\nDisallow: /private/\n", "text/plain")
            case "sitemap.xml" if self.shape.sitemap_addresses:
                count = self.shape.sitemap_addresses // self.shape.hosts
                entries = "".join(f"<url><loc>{self.seeds[host]}archive/{n}.html</loc></url>" for n in range(count))
                return _reply(200, f"<urlset>{entries}</urlset>".encode(), "text/xml")
            case "feed.xml":
                numbers = [0, *range(articles, articles + FEED_ONLY)]
                items = "".join(f'<item><title>ዜና</title><enclosure url="/audio/{n}.mp3"/></item>' for n in numbers)
                return _reply(200, f"<rss><channel>{items}</channel></rss>".encode(), "text/xml")
            case "download":
                return _reply(302, b"", more=f"Location: /audio/{number}.mp3\r\n")
            case "audio":
                self.downloads[host, str(number)] += 1
                return _reply(200, f"ID3\3{host} {number}".encode() + bytes(20_000), "audio/mpeg")
            case "" if self.shape.sitemap_addresses:
                return _reply(200, b"<html>")
            case "":
                return self._page('<a href="/calendar/0">ቀን</a>' if host % 10 == 0 else "")
            case "topic":
                return self._page(_teasers(range(number, min(articles, number + 20))))
            case "list" if number * PER_LIST_PAGE < articles:
                listed = range(number * PER_LIST_PAGE, min(articles, (number + 1) * PER_LIST_PAGE))
                return self._page(f'{_teasers(listed)}<a rel="next" href="/list/?page={number + 1}">ቀጣይ</a>')
            case "news":
                player = "" if number % AUDIO_EVERY else _PLAYERS[number // AUDIO_EVERY % 4].format(number)
                dead = f'<a href="/gone/{number}">x</a>' if number % 100 == 1 else ""
                return self._page(player + dead + _teasers([(number + 7 * n) % articles for n in range(1, 13)]))
            case "calendar":
                return self._page("".join(f'<a href="/calendar/{3 * number + n}">ቀን</a>' for n in (1, 2, 3)))
        return _reply(404, b"")

    def _page(self, own: str) -> bytes:
        body = b"".join([_HEAD, "<title>የዕለቱ ዜና</title>".encode(), _MENU, _TEXT, own.encode(), _FOOT])
        self.pages += 1
        self.page_bytes += len(body)
        return _reply(200, body)


class _Connection(asyncio.Protocol):
    def __init__(self, web: Web, host: int) -> None:
        self._web, self._host, self._received = web, host, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._received.endswith(b"\r\n\r\n"):
            self._web.asked(self._host, self._received.split(maxsplit=2)[1].decode(), self._transport)
            self._received = b""


def _teasers(numbers: range | list[int]) -> str:
    return "".join(f'<div class="teaser"><h3><a href="/news/{n}.html">የዕለቱ ዜና {n}</a></h3></div>' for n in numbers)


def _reply(status: int, body: bytes, kind: str = "text/html; charset=utf-8", more: str = "") -> bytes:
    return f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n{more}\r\n".encode() + body
