"""API keys. The catalog holds only their hashes."""

import hashlib
import hmac
import secrets
import time
from enum import StrEnum
from typing import ClassVar

from msgspec.structs import replace

from dimts.core.domain.copies import keep_copies
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.record import Record
from dimts.core.domain.store import Store

_PREFIX = "dimts"


class Role(StrEnum):
    PARTNER = "partner"
    OPERATOR = "operator"


class Key(Record, frozen=True, kw_only=True):
    TABLE: ClassVar[str] = "api_keys"

    name: str
    role: Role
    digest: str
    rate_limit: int  # requests a minute; 0 is none
    created_at: float
    revoked_at: float | None = None


def create_key(store: Store, name: str, role: Role, rate_limit: int) -> tuple[Key, str]:
    """The record, and the secret, which cannot be had again."""
    if not (name := name.strip()) or not name.isprintable():
        raise InvalidError("a key needs a name of one line, saying whose it is")
    while True:
        key_id = secrets.token_hex(4)
        secret = f"{_PREFIX}_{key_id}_{secrets.token_hex(24)}"
        key = Key(
            id=key_id, name=name, role=role, digest=_digest(secret), rate_limit=rate_limit, created_at=time.time()
        )
        if store.submit(key):
            keep_copies(store, [key])
            return key, secret


def list_keys(store: Store) -> list[Key]:
    return sorted(store.every(Key, {}), key=lambda key: key.created_at)


def revoke_key(store: Store, id_or_secret: str) -> Key:
    key_id = _id_in(id_or_secret) or id_or_secret.strip()
    if key := store.update(Key, key_id, lambda key: replace(key, revoked_at=key.revoked_at or time.time())):
        keep_copies(store, [key])
        return key
    raise NotFoundError(f"there is no key with the id {key_id!r}; `dimts keys list` shows them")


def valid_key(store: Store, secret: str) -> Key | None:
    key_id = _id_in(secret)
    key = store.find(Key, key_id) if key_id else None
    return key if key and key.revoked_at is None and hmac.compare_digest(key.digest, _digest(secret)) else None


def _id_in(secret: str) -> str:
    parts = secret.strip().split("_")
    return parts[1] if len(parts) == 3 and parts[0] == _PREFIX and secret.isascii() else ""


def _digest(secret: str) -> str:
    # A secret has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
