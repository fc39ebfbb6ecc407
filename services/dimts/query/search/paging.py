"""Page tokens. One says where the next page starts and when the first was asked for, and fits only its own query."""

import base64
import struct
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from dimts.query.search.values import PageTokenError, SearchRequest

_TOKEN = struct.Struct("<Id12s")


class Cursor(NamedTuple):
    offset: int
    asked_at: float


def identity(request: SearchRequest) -> SearchRequest:
    """What must stay the same from page to page."""
    return replace(request, page_size=0, page_token="", max_matches=0)


def token_for(request: SearchRequest, cursor: Cursor) -> str:
    seal = blake2b(ascii((identity(request), cursor)).encode(), digest_size=12).digest()
    return base64.urlsafe_b64encode(_TOKEN.pack(*cursor, seal)).decode()


def cursor_of(request: SearchRequest) -> Cursor:
    try:
        cursor = Cursor(*_TOKEN.unpack(base64.urlsafe_b64decode(request.page_token))[:2])
    except (ValueError, struct.error) as error:
        raise PageTokenError("the page token is damaged; start again from the first page") from error
    if token_for(request, cursor) != request.page_token:
        raise PageTokenError("the page token belongs to another search; keep the query and filters as they were")
    return cursor
