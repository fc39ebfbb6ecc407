"""Audio that a page names outside its tags: in JSON-LD, in scripts and in data attributes."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote

import msgspec

from dimts.core.domain import urls
from dimts.core.domain.address import Role
from dimts.crawler.reading.links import Link, link_to

_SUFFIX = re.compile(r"\.(?:[mM][pP][34]|m4a|m3u8?|aac|og[ga]|opus|wav|flac|webm|wma|pls)(?=[?#\"'`&\\])")
_QUOTE = re.compile(r"""\\*(?:["'`]|&quot;|&#0*3[49];|&#x2[27];|\\u0022)""")
_KEY = re.compile(r"(?:src|file|url|mp3|audio|media|value|source)\W*(?:quot;\W*)?$", re.IGNORECASE)
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|/)")
_REACH = 1500  # no address is sought further than this from its suffix


def quoted_audio(text: str, base: str) -> Iterator[Link]:
    """Every quoted string that is an audio address, after undoing the escapes of JSON and HTML."""
    for suffix in _SUFFIX.finditer(text):
        *earlier, start = _QUOTE.split(text[max(0, suffix.start() - _REACH) : suffix.start()])
        end = _QUOTE.split(text[suffix.start() : suffix.start() + _REACH], maxsplit=1)[0]
        reference = _ESCAPE.sub(_unescaped, start + end).replace("&amp;", "&")
        reference = re.sub(r"&#\w+;", lambda entity: html.unescape(entity[0]), reference)
        if reference.lower().startswith(("http%3a", "https%3a")):
            reference = unquote(reference)
        is_named = "/" in reference or (earlier and _KEY.search(earlier[-1][-20:]))
        if not earlier or not start or not is_named or re.search(r"[<>{}\n]", reference):
            continue
        if (link := link_to(reference, base)) and (audio := link if link.role is Role.AUDIO else played_by(link)):
            audio.guessed = True
            yield audio


def played_by(player: Link) -> Link | None:
    """The audio that a player is given in its query, as in `player.html?file=/news.mp3`."""
    for _, value in parse_qsl(urls.split(player.url)[3]):
        if (link := link_to(value, player.url)) and link.role is Role.AUDIO and "/" in value:
            return link
    return None


def json_ld_objects(scripts: Iterable[str]) -> Iterator[dict[str, Any]]:
    for script in scripts:
        waiting = []
        with suppress(msgspec.DecodeError, RecursionError):
            waiting.append(msgspec.json.decode(script.replace("\n", " ").replace("\r", " ")))
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict):
                yield value
                waiting.extend(reversed(value.values()))
            elif isinstance(value, list):
                waiting.extend(reversed(value))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1] or escape[2] or "2f", 16))
