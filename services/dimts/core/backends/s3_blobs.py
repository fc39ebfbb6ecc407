"""The cluster's blob store: an S3 bucket, or one prefix of it."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from dimts.core.backends.settings import S3Settings
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError, OutageError, TransientError

_PARTS_AT_ONCE = 4  # of 5 MB each
_WAITED_OUT = ("401", "403", "408", "429")
_WRONG_SETTINGS = {  # obstore tells these apart only in its messages
    "<Code>NoSuchBucket": "the bucket does not exist",
    "<Code>InvalidAccessKeyId": "it does not know the access key",
    "<Code>SignatureDoesNotMatch": "the secret key is wrong",
    "<Code>AccessDenied": "these keys may not do that",
    "<Code>AuthorizationHeaderMalformed": "the bucket is in another region",
    "redirect without LOCATION": "the bucket is in another region",
    "InvalidCertificate": "its certificate is not trusted",
}


class _SettingError(OutageError):
    """Work waits for it to be mended, as it would for the server."""


class S3Blobs:
    def __init__(self, settings: S3Settings, scratch: Path) -> None:
        self._place = settings.url + (f" at {settings.endpoint}" if settings.endpoint else "")
        self._store = _open(settings)
        self._scratch = scratch

    def write(self, key: str, data: bytes) -> None:
        with _translated(key):
            self._store.put(keys.checked(key), data, max_concurrency=_PARTS_AT_ONCE)

    def move_in(self, key: str, source: Path) -> None:
        with _translated(key), source.open("rb") as file:
            self._store.put(keys.checked(key), file, max_concurrency=_PARTS_AT_ONCE)
        source.unlink()

    def read(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        if end is not None and end <= start:
            self.size(key)
            return b""
        options: Any = {"range": (start, end) if end else {"offset": start}} if start or end else {}
        with _translated(key):
            try:
                return bytes(self._store.get(keys.checked(key), options=options).bytes())
            except BaseError as error:
                if "416 Range Not Satisfiable" not in str(error):  # a file read past its end gives nothing
                    raise
                return b""

    def size(self, key: str) -> int:
        with _translated(key):
            return self._store.head(keys.checked(key))["size"]

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        copy = self._scratch / uuid.uuid4().hex
        try:
            with _translated(key), copy.open("wb") as file:
                for chunk in self._store.get(keys.checked(key)).stream(min_chunk_size=1 << 20):
                    file.write(chunk)
            yield copy
        finally:
            copy.unlink(missing_ok=True)

    def keys(self, prefix: str) -> Iterator[str]:
        with _translated(prefix):
            for page in self._store.list(keys.checked(prefix.rpartition("/")[0]), chunk_size=1000):
                yield from (found["path"] for found in page if found["path"].startswith(prefix))

    def delete(self, key: str) -> None:
        keys.checked(key)
        with suppress(NotFoundError), _translated(key):
            self._store.delete(key)

    def check(self) -> None:
        with self._named():
            next(self.keys("checks/"), None)

    def set_up(self) -> None:
        """The bucket must be there already. This tries each thing that the services will do with it."""
        key = f"checks/{uuid.uuid4().hex}"
        self.check()  # first, because some servers make a bucket that is written to
        with self._named():
            self.write(key, b"dimts")
            self.read(key)
            self.delete(key)

    def close(self) -> None:
        pass

    @contextmanager
    def _named(self) -> Iterator[None]:
        """Other reasons may reach the public, so only a check's says where the server is."""
        try:
            yield
        except TransientError as error:
            kind = InvalidError if isinstance(error, _SettingError) else OutageError
            raise kind(f"{error} ({self._place})") from error


def _open(settings: S3Settings) -> S3Store:
    bucket, _, prefix = settings.url.removeprefix("s3://").partition("/")
    is_plain = settings.endpoint.startswith("http://")
    if settings.ca and is_plain:
        raise InvalidError("a certificate is given for S3, so its endpoint must begin with https://")
    given = {
        "endpoint": settings.endpoint,
        "region": settings.region,
        "access_key_id": settings.access_key,
        "secret_access_key": settings.secret_key,
    }
    config: Any = {name: value for name, value in given.items() if value} | {"disable_bulk_delete": True}
    # The whole of a large download may take long, but no silence in it may.
    client: Any = {"allow_http": is_plain, "connect_timeout": "3s", "read_timeout": "30s", "timeout": "6h"}
    pauses: Any = {"init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=1), "base": 2}
    retries: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=10), "backoff": pauses}
    try:
        if settings.ca:
            client["root_certificate"] = settings.ca.read_bytes()
        return S3Store(bucket, prefix=prefix or None, config=config, client_options=client, retry_config=retries)
    except (OSError, ValueError, BaseError) as error:
        raise InvalidError(f"cannot use the S3 settings: {str(error).splitlines()[0]}") from error


@contextmanager
def _translated(key: str) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        told = str(error)
        if reason := next((reason for sign, reason in _WRONG_SETTINGS.items() if sign in told), None):
            raise _SettingError(f"cannot use S3: {reason}") from error
        if isinstance(error, FileNotFoundError):
            raise NotFoundError(f"{key} is not stored") from error
        if isinstance(error, OSError) and error.strerror:
            raise OutageError(f"cannot use {key}: {error.strerror}") from error
        if not (status := re.search(r"status(?: code)?:? (\d{3})", told)):
            raise OutageError("S3 does not answer") from error
        is_this_blobs = status[1].startswith("4") and status[1] not in _WAITED_OUT and "ExpiredToken" not in told
        raise (TransientError if is_this_blobs else OutageError)(f"S3 answers with status {status[1]}") from error
