"""The cluster's catalog: an index for each kind of record, in which only the fields of its INDEXES are searchable.

Compare-and-set checks the record's own version, and then holds the write to the sequence number read with it. Those
numbers alone would not do, as they begin again in a restored index.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, get_type_hints

import msgspec
from msgspec.structs import replace

from dimts.core.backends.opensearch_client import Change, Client, Json, MissingIndexError
from dimts.core.backends.settings import OpenSearchSettings
from dimts.core.domain.errors import InvalidError, OutageError, PermanentError
from dimts.core.domain.ports import R, Scalar, Where
from dimts.core.domain.record import Record, new_version

FORMAT = 1

_ROLL = "tables"  # the index that lists the others, by which one that is lost is told from one not yet needed
_PAGE = 5000
_TYPES = {bool: "boolean", int: "long", float: "double", str: "keyword"}
_LOST = "OpenSearch has no catalog; `dimts setup` makes an empty one, and `dimts restore` brings back a lost one"


class OpenSearchTable(Generic[R]):
    def __init__(self, client: Client, kind: type[R]) -> None:
        self._client = client
        self._kind = kind
        self._alias = _alias(client, kind.TABLE)
        self._columns = sorted({"id", *(field for index in kind.INDEXES for field in index)})
        self._is_prepared = False
        self._preparing = threading.Lock()

    def get(self, ids: Sequence[str]) -> dict[str, R]:
        with self._using():
            return {one: self._record(found) for one, found in self._client.documents(self._alias, ids).items()}

    def create(self, records: Sequence[R]) -> list[R]:
        with self._using():
            return self._store("create", [(record, {}) for record in records])

    def swap(self, records: Sequence[R]) -> list[R]:
        with self._using():
            current = self._client.documents(self._alias, [one.id for one in records], _source="record.version")
            fresh = (one for one in records if one.id in current)
            unchanged = [one for one in fresh if current[one.id]["_source"]["record"]["version"] == one.version]
            return self._store("index", [(record, _if_still(current[record.id])) for record in unchanged])

    def delete(self, ids: Sequence[str]) -> None:
        with self._using():
            self._client.bulk(self._alias, [Change("delete", {"_id": one}) for one in ids if one])

    def scan(
        self,
        where: Where,
        *,
        limit: int,
        order_by: str = "id",
        descending: bool = False,
        after: R | None = None,
        up_to: Scalar | None = None,
    ) -> list[R]:
        order = list(dict.fromkeys((self._column(order_by), "id")))
        bound = [] if up_to is None else [{"range": {order_by: {"lte": up_to}}}]
        body: Json = {
            "query": {"bool": {"filter": self._tests(where) + bound}},
            "sort": [{field: "desc" if descending else "asc"} for field in order],
            "track_total_hits": False,
        }
        records: list[R] = []
        with self._using():
            self._client.refresh(self._alias)
            while (size := min(_PAGE, limit - len(records))) > 0:
                place = {} if after is None else {"search_after": [getattr(after, field) for field in order]}
                hits = self._client.search(self._alias, {**body, **place, "size": size})["hits"]["hits"]
                records += map(self._record, hits)
                if len(hits) < size:
                    break
                after = records[-1]
        return records

    def count(self, where: Where, *, by: str, adding: str | None = None) -> dict[Scalar, float]:
        query = {"bool": {"filter": self._tests(where)}}
        with self._using():
            self._client.refresh(self._alias)
            groups = self._client.groups(self._alias, query, self._column(by), adding and self._column(adding))
            return {value: total if adding else count for value, count, total in groups}

    def _record(self, found: Json) -> R:
        return msgspec.convert(found["_source"]["record"], self._kind)

    def _store(self, action: str, records: Sequence[tuple[R, Json]]) -> list[R]:
        """Each under its condition. One that is refused outright is reported once the others are stored."""
        stamped = [replace(record, version=new_version()) for record, _ in records]
        changes = [
            Change(action, {"_id": one.id, **condition}, {"record": one} | {c: getattr(one, c) for c in self._columns})
            for one, (_, condition) in zip(stamped, records, strict=True)
        ]
        outcomes = list(zip(stamped, self._client.bulk(self._alias, changes), strict=True))
        for record, outcome in outcomes:
            if outcome.refusal:
                raise PermanentError(f"cannot store {record.id} among the {self._kind.TABLE}: {outcome.refusal}")
        return [record for record, outcome in outcomes if outcome.is_done]

    def _tests(self, where: Where) -> list[Json]:
        return [{"term": {self._column(field): value}} for field, value in where.items()]

    def _column(self, field: str) -> str:
        if field not in self._columns:
            raise ValueError(f"{self._kind.TABLE} cannot be scanned by {field}: it is in none of the record's INDEXES")
        return field

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            if not self._is_prepared:
                self._prepare()
            yield
        except MissingIndexError as error:
            self._is_prepared = False
            raise OutageError(_LOST) from error

    def _prepare(self) -> None:
        """Make the index, or give it the fields that the record has gained since it was made."""
        client, table, hints = self._client, self._kind.TABLE, get_type_hints(self._kind)
        roll = _alias(client, _ROLL)
        if not _is_set_up(client):
            raise OutageError(_LOST)
        fields: Json = {column: {"type": _type_of(hints[column])} for column in self._columns}
        mappings = {"properties": {"record": {"type": "object", "enabled": False}, **fields}}
        with self._preparing:  # an index takes a moment to make, and one thread's asking is enough
            if self._is_prepared:
                return
            if not client.documents(roll, [table]):
                client.create_index(_index(client, table), self._alias, {**mappings, "_meta": {"filled": [*fields]}})
                client.bulk(roll, [Change("create", {"_id": table}, {"listed": True})])
            if (found := client.mappings(self._alias)) is None:
                raise OutageError(_LOST)
            filled = found["_meta"]["filled"]
            if gained := sorted(fields.keys() - filled):
                client.call("PUT", f"{self._alias}/_mapping", mappings)
                self._fill(gained)
                client.call("PUT", f"{self._alias}/_mapping", {"_meta": {"filled": filled + gained}})
            self._is_prepared = True

    def _fill(self, columns: list[str]) -> None:
        lacking = {"bool": {"must_not": {"bool": {"filter": [{"exists": {"field": one}} for one in columns]}}}}
        while True:
            self._client.refresh(self._alias)
            found = self._client.search(self._alias, {"query": lacking, "size": _PAGE, "seq_no_primary_term": True})
            if not (hits := found["hits"]["hits"]):
                return
            self._store("index", [(self._record(hit), _if_still(hit)) for hit in hits])


class OpenSearchCatalog:
    def __init__(self, settings: OpenSearchSettings) -> None:
        self._client = Client(settings)
        self._tables: dict[type[Record], OpenSearchTable[Any]] = {}

    def table(self, kind: type[R]) -> OpenSearchTable[R]:
        if kind not in self._tables:
            self._tables[kind] = OpenSearchTable(self._client, kind)
        return self._tables[kind]

    def check(self) -> None:
        self._client.check()
        if not _is_set_up(self._client):
            raise OutageError(_LOST)

    def set_up(self) -> None:
        """Lets each table make its index when it is first used, and a lost one begin again empty."""
        client, roll = self._client, _alias(self._client, _ROLL)
        client.check()
        if not _is_set_up(client):
            client.create_index(_index(client, _ROLL), roll, {"dynamic": False, "_meta": {"format": FORMAT}})
        client.refresh(roll)
        listed = [hit["_id"] for hit in client.search(roll, {"size": _PAGE})["hits"]["hits"]]
        present = client.indexes("catalog.")
        client.bulk(roll, [Change("delete", {"_id": one}) for one in listed if _index(client, one) not in present])

    def close(self) -> None:
        self._client.close()


def _alias(client: Client, table: str) -> str:
    return f"{client.prefix}catalog.{table}"


def _index(client: Client, table: str) -> str:
    return f"{_alias(client, table)}.{FORMAT}"


def _is_set_up(client: Client) -> bool:
    mappings = client.mappings(_alias(client, _ROLL))
    if mappings and (found := mappings["_meta"]["format"]) > FORMAT:
        raise InvalidError(f"the catalog in OpenSearch has format {found}, from a newer dimts; upgrade to open it")
    return mappings is not None


def _type_of(hint: type) -> str:
    return next(name for kind, name in _TYPES.items() if issubclass(hint, kind))


def _if_still(document: Json) -> Json:
    return {"if_seq_no": document["_seq_no"], "if_primary_term": document["_primary_term"]}
