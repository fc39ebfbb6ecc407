"""Page tokens and cursors: a position, tied to the request that it came from."""

import base64
import hashlib
from typing import TypeVar

import msgspec
from grpc import StatusCode

from dimts.core.runtime.api.refusals import Refusal, invalid

T = TypeVar("T")

_FORMAT = 1
_DEFAULT_PAGE_SIZE = 10
_MAX_PAGE_SIZE = 100
_SEAL_BYTES = 6


def page_size(asked: int) -> int:
    if asked < 0:
        raise invalid("page_size", "must not be negative")
    return min(asked or _DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE)


def write_token(position: object, request: object) -> str:
    body = msgspec.msgpack.encode(position)
    return base64.urlsafe_b64encode(_seal(body, request) + body).decode().rstrip("=")


def read_token(token: str, kind: type[T], request: object, field: str = "page_token") -> T:
    try:
        raw = base64.urlsafe_b64decode(token.strip() + "==")
        if raw[:_SEAL_BYTES] == _seal(raw[_SEAL_BYTES:], request):
            return msgspec.msgpack.decode(raw[_SEAL_BYTES:], type=kind)
    except (ValueError, msgspec.DecodeError):
        pass
    message = f"{field} is damaged, or belongs to another request; start again without it"
    raise Refusal(StatusCode.INVALID_ARGUMENT, field.upper(), message)


def _seal(body: bytes, request: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode((_FORMAT, request, body)), digest_size=_SEAL_BYTES).digest()
