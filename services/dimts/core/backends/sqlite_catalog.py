"""The embedded catalog: each record as JSON, with an index for each way in which it is scanned."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic

import msgspec
from msgspec.structs import replace

from dimts.core.backends.sqlite import Database
from dimts.core.domain.ports import R, Scalar, Where
from dimts.core.domain.record import Record, new_version


class SqliteTable(Generic[R]):
    def __init__(self, database: Database, kind: type[R]) -> None:
        self._database = database
        self._name = kind.TABLE
        self._decode = msgspec.json.Decoder(kind).decode
        self._columns = sorted({field for index in kind.INDEXES for field in index} - {"id"})
        self._prepare(kind.INDEXES)

    def get(self, ids: Sequence[str]) -> dict[str, R]:
        sql = f"SELECT body FROM {self._name} WHERE id IN (SELECT value FROM json_each(?))"
        return {record.id: record for record in self._select(sql, [msgspec.json.encode(ids).decode()])}

    def create(self, records: Sequence[R]) -> list[R]:
        names = ["version", "body", *self._columns, "id"]
        sql = f"INSERT OR IGNORE INTO {self._name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        fresh = [replace(record, version=new_version()) for record in records]
        with self._database.writing() as connection:
            return [record for record in fresh if connection.execute(sql, self._row(record)).rowcount]

    def swap(self, records: Sequence[R]) -> list[R]:
        settings = ", ".join(f"{name} = ?" for name in ("version", "body", *self._columns))
        sql = f"UPDATE {self._name} SET {settings} WHERE id = ? AND version = ?"
        newer = [replace(record, version=record.version + 1) for record in records]
        with self._database.writing() as connection:
            return [new for new in newer if connection.execute(sql, [*self._row(new), new.version - 1]).rowcount]

    def delete(self, ids: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.executemany(f"DELETE FROM {self._name} WHERE id = ?", [(one,) for one in ids])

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
        tests, values = self._tests(where)
        order = [self._column(order_by)] if order_by == "id" else [self._column(order_by), "id"]
        if after is not None:
            tests += f" AND ({', '.join(order)}) {'<' if descending else '>'} ({', '.join('?' * len(order))})"
            values += [getattr(after, field) for field in order]
        if up_to is not None:
            tests += f" AND {order_by} <= ?"
            values.append(up_to)
        ordering = ", ".join(f"{field} DESC" if descending else field for field in order)
        return self._select(
            f"SELECT body FROM {self._name} WHERE {tests} ORDER BY {ordering} LIMIT ?", [*values, limit]
        )

    def count(self, where: Where, *, by: str, adding: str | None = None) -> dict[Scalar, float]:
        tests, values = self._tests(where)
        amount = f"total({self._column(adding)})" if adding else "count(*)"
        sql = f"SELECT {self._column(by)}, {amount} FROM {self._name} WHERE {tests} GROUP BY 1"
        with self._database.reading() as connection:
            return dict(connection.execute(sql, values))

    def _select(self, sql: str, values: list[Scalar]) -> list[R]:
        with self._database.reading() as connection:
            return [self._decode(body) for (body,) in connection.execute(sql, values)]

    def _row(self, record: R) -> list[Scalar | bytes]:
        scanned = (getattr(record, column) for column in self._columns)
        return [record.version, msgspec.json.encode(record), *scanned, record.id]

    def _tests(self, where: Where) -> tuple[str, list[Scalar]]:
        return " AND ".join(f"{self._column(field)} = ?" for field in where) or "1", list(where.values())

    def _column(self, field: str) -> str:
        if field != "id" and field not in self._columns:
            raise ValueError(f"{self._name} cannot be scanned by {field}: it is in none of the record's INDEXES")
        return field

    def _prepare(self, indexes: tuple[tuple[str, ...], ...]) -> None:
        """Make the table, or give it the indexes that the record has gained since it was made."""
        wanted = {f"{self._name}_by_{'_'.join(fields)}": dict.fromkeys((*fields, "id")) for fields in indexes}
        with self._database.reading() as connection:
            if wanted.keys() <= {name for (name,) in connection.execute("SELECT name FROM sqlite_master")} and wanted:
                return
        with self._database.writing() as connection:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {self._name} (id TEXT PRIMARY KEY, version, body)")
            present = {row[1] for row in connection.execute(f"PRAGMA table_info({self._name})")}
            for column in set(self._columns) - present:
                connection.execute(f"ALTER TABLE {self._name} ADD COLUMN {column}")
                records = (self._decode(body) for (body,) in connection.execute(f"SELECT body FROM {self._name}"))
                filling = [(getattr(record, column), record.id) for record in records]
                connection.executemany(f"UPDATE {self._name} SET {column} = ? WHERE id = ?", filling)
            for name, fields in wanted.items():
                connection.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {self._name} ({', '.join(fields)})")


class SqliteCatalog:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, durable=True)
        self._tables: dict[type[Record], SqliteTable[Any]] = {}

    def table(self, kind: type[R]) -> SqliteTable[R]:
        if kind not in self._tables:
            self._tables[kind] = SqliteTable(self._database, kind)
        return self._tables[kind]
