"""Requests to OpenSearch, with its failures as our errors. No reason but `check`'s names the server."""

import logging
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
import opensearchpy
import urllib3

from dimts.core.backends.settings import OpenSearchSettings
from dimts.core.domain.errors import DimtsError, InvalidError, OutageError, PermanentError

Json = dict[str, Any]

PROBE_SECONDS, READ_SECONDS, WRITE_SECONDS, LONG_SECONDS = 1.0, 10.0, 60.0, 3600.0
RETRY_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.6)  # before an item that met a full queue is sent again

_LEAST_VERSION = 3
_CONNECT_SECONDS = 2.0
_CONNECTIONS = 64
_BULK_ITEMS, _BULK_BYTES = 2000, 8_000_000  # the smallest hosted servers take 10 MB
_GROUPS = 5000
_ANY = range(600)  # statuses that the library is to leave to us
_NAME = re.compile("[a-z0-9][a-z0-9_-]{0,99}")

logging.getLogger("opensearch").setLevel(logging.ERROR)  # it would log every request, and a traceback for each failure


class MissingIndexError(OutageError):
    pass


class AccessError(OutageError):
    """The address, the password or the certificate is wrong. Work waits for it to be mended, as in an outage."""


class QueryTooWideError(InvalidError):
    pass


class Change(NamedTuple):
    """One item of a bulk request."""

    action: str
    target: Json
    document: object = None


class Outcome(NamedTuple):
    is_done: bool
    refusal: str = ""  # why it never will be; empty for a conflict with another writer


class Client:
    def __init__(self, settings: OpenSearchSettings) -> None:
        if not _NAME.fullmatch(settings.name):
            raise InvalidError(f"the cluster's name {settings.name!r} may have only a-z, 0-9, '-' and '_'")
        self.prefix = settings.name + "."  # no name has a dot, so no cluster's prefix begins another's
        self._url = settings.url
        self._connection = _connection(settings)
        self._is_silent = False
        self._probing = threading.Lock()

    def check(self) -> None:
        try:
            about = self._send("GET", "", None, None, READ_SECONDS)
        except OutageError as error:
            kind = InvalidError if isinstance(error, AccessError) else OutageError
            raise kind(f"{error} ({self._url})") from error
        except PermanentError:
            about = {}
        version = about.get("version")
        if not isinstance(version, dict) or version.get("distribution") != "opensearch":
            raise InvalidError(f"{self._url} answers, but not as OpenSearch does")
        if int(version["number"].partition(".")[0]) < _LEAST_VERSION:
            raise InvalidError(f"{self._url} is OpenSearch {version['number']}; dimts needs {_LEAST_VERSION} or later")

    def call(
        self, method: str, path: str, body: object = None, *, seconds: float = READ_SECONDS, **parameters: str
    ) -> Json:
        """A `body` of bytes is sent as it is."""
        if self._is_silent:
            self._probe()
        data = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        return self._send(method, path, parameters, data, seconds)

    def search(self, index: str, body: Json, **parameters: Any) -> Json:
        """Never with a shard left out, which would look like fewer results."""
        return self.call("POST", f"{index}/_search", body, allow_partial_search_results="false", **parameters)

    def searches(self, requests: Sequence[tuple[str, Json]], preference: str) -> list[Json]:
        """Several in one round trip. One that meets the swap of an alias fails, so they get a second try."""
        if not requests:
            return []
        shared = {"allow_partial_search_results": False, "preference": preference}
        lines = [line for index, body in requests for line in ({"index": index, **shared}, body)]
        for _ in range(2):
            replies: list[Json] = self.call("POST", "_msearch", _encode_lines(lines))["responses"]
            if not (failed := [reply for reply in replies if "error" in reply]):
                return replies
        raise _error(failed[0]["status"], failed[0]["error"], is_search=True)

    def groups(self, index: str, query: Json, by: str, adding: str | None) -> Iterator[tuple[Any, int, float]]:
        """Each value of the field `by`, how many documents have it, and the sum of their field `adding`."""
        page: Json = {"size": _GROUPS, "sources": [{"value": {"terms": {"field": by}}}]}
        grouping = {"composite": page, "aggs": {"sum": {"sum": {"field": adding}}} if adding else {}}
        while True:
            body = {"size": 0, "track_total_hits": False, "query": query, "aggs": {"groups": grouping}}
            buckets = self.search(index, body)["aggregations"]["groups"]["buckets"]
            for bucket in buckets:
                yield bucket["key"]["value"], bucket["doc_count"], bucket["sum"]["value"] if adding else 0.0
            if len(buckets) < _GROUPS:
                return
            page["after"] = buckets[-1]["key"]

    def documents(self, index: str, ids: Sequence[str], **parameters: Any) -> dict[str, Json]:
        """Those that exist, as they are now, refreshed or not."""
        wanted = [one for one in dict.fromkeys(ids) if one]
        found = self.call("POST", f"{index}/_mget", {"ids": wanted}, **parameters)["docs"] if wanted else []
        for document in found:
            if "error" in document:
                raise _error(HTTPStatus.SERVICE_UNAVAILABLE, document["error"])
        return {document["_id"]: document for document in found if document["found"]}

    def bulk(self, alias: str, changes: Sequence[Change]) -> list[Outcome]:
        """Only ever through an alias: written to by name, a lost index would come back empty and wrongly mapped."""
        items = [_encode_lines([{one.action: one.target}, *filter(None, [one.document])]) for one in changes]
        outcomes: dict[int, Outcome] = {}
        for batch in _batches(items):
            for pause in (*RETRY_PAUSES, None):
                body = b"".join(items[number] for number in batch)
                reply = self.call("POST", f"{alias}/_bulk", body, seconds=WRITE_SECONDS, require_alias="true")
                results = {number: next(iter(one.values())) for number, one in zip(batch, reply["items"], strict=True)}
                batch = [number for number, one in results.items() if one["status"] == HTTPStatus.TOO_MANY_REQUESTS]
                outcomes |= {number: _outcome(results[number]) for number in results.keys() - set(batch)}
                if not batch:
                    break
                if pause is None:
                    raise _error(HTTPStatus.TOO_MANY_REQUESTS, results[batch[0]]["error"])
                time.sleep(pause)
        return [outcomes[number] for number in range(len(changes))]

    def refresh(self, *indexes: str, seconds: float = WRITE_SECONDS) -> None:
        """Let searches see every write that has returned. With nothing new, it costs only the round trip."""
        shards = self.call("POST", f"{','.join(indexes)}/_refresh", seconds=seconds)["_shards"]
        if shards["failed"] or not shards["successful"]:
            raise OutageError("OpenSearch is not ready: some of its shards do not answer")

    def create_index(self, name: str, alias: str, mappings: Json, **settings: object) -> None:
        """Unless it is there. Either way, it takes requests afterwards."""
        settings = {"number_of_shards": 1, "auto_expand_replicas": "0-1", "refresh_interval": "30s", **settings}
        body = {"settings": settings, "mappings": {"dynamic": "strict", **mappings}, "aliases": {alias: {}}}
        try:
            self.call("PUT", name, body, seconds=WRITE_SECONDS)
        except PermanentError as error:
            if "resource_already_exists_exception" not in str(error):
                raise OutageError(str(error)) from error  # such as a server with too many shards
            self.call("GET", f"_cluster/health/{name}", wait_for_status="yellow", timeout="5s")

    def mappings(self, name: str) -> Json | None:
        try:
            found: Json = self.call("GET", f"{name}/_mapping").popitem()[1]["mappings"]
        except MissingIndexError:
            return None
        return found

    def indexes(self, start: str = "") -> dict[str, list[str]]:
        """This cluster's, whose names go on with `start`, each with its aliases."""
        return {name: list(one["aliases"]) for name, one in self.call("GET", f"{self.prefix}{start}*/_alias").items()}

    def delete_indexes(self, names: Sequence[str] | None = None) -> None:
        """With None, all that this cluster has."""
        if names := list(self.indexes()) if names is None else names:
            self.call("DELETE", ",".join(names), seconds=WRITE_SECONDS, ignore_unavailable="true")

    def close(self) -> None:
        """Only lets go of the connections, so a later request still works."""
        self._connection.close()

    def _probe(self) -> None:
        """While the server is silent, one caller at a time waits a moment for it, and the others hardly at all."""
        if not self._probing.acquire(timeout=PROBE_SECONDS / 10):
            raise OutageError("OpenSearch does not answer")
        try:
            if self._is_silent:
                self._send("GET", "", None, None, PROBE_SECONDS)
        finally:
            self._probing.release()

    def _send(
        self, method: str, path: str, parameters: Mapping[str, str] | None, data: bytes | None, seconds: float
    ) -> Json:
        patience: Any = urllib3.Timeout(connect=min(seconds, _CONNECT_SECONDS), read=seconds)
        try:
            status, _, text = self._connection.perform_request(method, "/" + path, parameters, data, patience, _ANY)
        except opensearchpy.ConnectionError as error:
            self._is_silent = True
            if failure := _certificate_failure(error.info):
                raise AccessError(f"OpenSearch's certificate is not trusted: {failure}") from error
            raise OutageError("OpenSearch does not answer") from error
        self._is_silent = False
        try:
            reply = _decode(text)
        except msgspec.DecodeError:  # such as a load balancer's page
            raise _error(status, None) from None
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise _error(status, reply.get("error"), is_search=path.endswith("search"))
        return reply


_decode = msgspec.json.Decoder(Json).decode
_encode_lines = msgspec.json.Encoder().encode_lines


def _connection(settings: OpenSearchSettings) -> opensearchpy.Urllib3HttpConnection:
    url = urlsplit(settings.url)
    is_secure = url.scheme == "https"
    if settings.ca and not is_secure:
        raise InvalidError("a certificate is given for OpenSearch, so its address must begin with https://")
    try:
        trust = ssl.create_default_context(cafile=settings.ca) if is_secure else None
    except OSError as error:
        raise InvalidError(f"cannot read {settings.ca} as a PEM certificate: {error.strerror}") from error
    signing_in = urllib3.make_headers(basic_auth=f"{settings.user}:{settings.password}", basic_auth_encoding="utf-8")
    return opensearchpy.Urllib3HttpConnection(
        host=url.hostname or "",
        port=url.port or (443 if is_secure else 80),
        url_prefix=url.path.strip("/"),
        use_ssl=is_secure,
        ssl_context=trust,
        headers=signing_in if settings.user else None,
        pool_maxsize=_CONNECTIONS,
    )


def _certificate_failure(error: object) -> str:
    causes = error.args if isinstance(error, BaseException) else ()
    return next((one.verify_message for one in causes if isinstance(one, ssl.SSLCertVerificationError)), "")


def _batches(items: Sequence[bytes]) -> Iterator[list[int]]:
    first = size = 0
    for number, item in enumerate(items):
        if size and (size + len(item) > _BULK_BYTES or number - first == _BULK_ITEMS):
            yield list(range(first, number))
            first, size = number, 0
        size += len(item)
    if items:
        yield list(range(first, len(items)))


def _outcome(result: Json) -> Outcome:
    if "error" not in result or result["status"] == HTTPStatus.CONFLICT:
        return Outcome("error" not in result)
    if isinstance(error := _error(result["status"], result["error"]), OutageError):
        raise error
    return Outcome(False, str(error))


def _error(status: int, detail: object, *, is_search: bool = False) -> DimtsError:
    """The server's words about a search may quote the query, which must stay out of the log."""
    kind, reason = f"status {status}", ""
    while isinstance(detail, dict):
        kind, reason = detail.get("type", kind), detail.get("reason") or reason
        if kind == "index_not_found_exception":
            return MissingIndexError("an index is missing from OpenSearch")
        detail = detail.get("caused_by") or next(iter(detail.get("root_cause", ())), None)
    if status == HTTPStatus.UNAUTHORIZED:
        return AccessError("OpenSearch does not accept the user and password")
    if kind == "cluster_block_exception":
        return OutageError(f"OpenSearch is starting, or its disk is full: {reason[:300]}")
    if status == HTTPStatus.FORBIDDEN:
        return AccessError("OpenSearch does not let this user do that")
    if kind in ("too_many_clauses", "too_many_nested_clauses"):
        return QueryTooWideError("the query has too many words and forms to search at once; leave some words out")
    if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE) and kind != "index_closed_exception":
        return PermanentError(f"OpenSearch refused it: {kind}" + ("" if is_search else f": {reason[:300]}"))
    if status == HTTPStatus.OK:
        return AccessError("the server at OpenSearch's address answers, but not as OpenSearch does")
    return OutageError(f"OpenSearch is busy or not ready: {kind}")
