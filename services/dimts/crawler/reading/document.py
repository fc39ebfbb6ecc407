"""Decides by its bytes what kind of document a body is, and reads it."""

import re
import zlib

import webencodings

from dimts.core.domain.address import Role
from dimts.core.domain.errors import UnreadableError
from dimts.crawler.reading.feed import read_feed
from dimts.crawler.reading.links import Document, link_to
from dimts.crawler.reading.lists import opml_addresses, read_m3u, read_pls, read_sitemap, read_text_sitemap
from dimts.crawler.reading.markup import root_of
from dimts.crawler.reading.page import read_page

GZIP = b"\x1f\x8b"
_DECLARED = re.compile(rb"""<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?(?!utf-?16)([\w-]+)""", re.IGNORECASE)
_LIST = re.compile(r"\s*(?:#EXTM3U|\[playlist\]|https?://)", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<[!?a-zA-Z]")


def may_be_document(head: bytes, content_type: str, url: str, role: Role) -> bool:
    """Whether a body that is not media is worth reading to its end."""
    if head.startswith(GZIP):
        return role in (Role.SITEMAP, Role.FEED) or ".xml.gz" in url
    start = as_text(head[:1024])
    if _LIST.match(start) or (_is_named_playlist(url) and not _MARKUP.match(start)):
        return True
    if role is Role.AUDIO:
        return False
    return bool(_MARKUP.match(start)) or "html" in content_type or "xml" in content_type


def read_document(
    body: bytes, url: str, *, max_bytes: int, charset: str | None = None, wishes: frozenset[str] = frozenset()
) -> Document:
    text = as_text(_unzipped(body, max_bytes) if body.startswith(GZIP) else body, charset)
    start = text[:1024].lstrip().lower()
    if start.startswith("[playlist]"):
        return read_pls(text, url)
    if start.startswith("#extm3u") or (_is_named_playlist(url) and not start.startswith("<")):
        return read_m3u(text, url)
    if start.startswith(("http://", "https://")):
        return read_text_sitemap(text, url)
    match root_of(text)[0]:
        case "rss" | "feed" | "rdf" if not start.startswith("<!doctype html"):
            return read_feed(text, url)
        case "urlset" | "sitemapindex":
            return read_sitemap(text, url)
        case "opml":
            return Document(Role.FEED, [link for one in opml_addresses(text) if (link := link_to(one, url, Role.FEED))])
    return read_page(text, url, wishes)


def as_text(data: bytes, charset: str | None = None) -> str:
    """As browsers do: by the byte order mark, the header or the document's own word, in that order."""
    declared = _DECLARED.search(data, 0, 1024)
    encoding = webencodings.lookup(charset or (declared[1].decode() if declared else "")) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    return text


def _is_named_playlist(url: str) -> bool:
    return url.partition("?")[0].lower().endswith((".m3u", ".m3u8"))


def _unzipped(body: bytes, max_bytes: int) -> bytes:
    try:
        unpacked = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, max_bytes + 1)
    except zlib.error as error:
        raise UnreadableError("its compression is damaged") from error
    if len(unpacked) > max_bytes:
        raise UnreadableError(f"it unpacks to more than {max_bytes / 1e6:g} MB")
    return unpacked
