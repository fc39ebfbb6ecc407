"""A SQLite file that several threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from dimts.core.domain.errors import InvalidError, OutageError

FORMAT = 1
_BUSY_SECONDS = 30


class Database:
    def __init__(self, path: Path, *, durable: bool) -> None:
        self._path = path
        self._durable = durable
        self._threads = threading.local()
        self._writer = threading.Lock()  # hands over at once, where SQLite's own wait sleeps and polls
        # Two processes that switch a new file to WAL together would fail without waiting.
        with FileLock(path.with_suffix(".lock")), self.reading() as connection:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise InvalidError(f"{path} has format {found}, from a newer dimts; upgrade to open it")
            if not found:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection()
        except sqlite3.DatabaseError as error:
            is_damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            advice = f"; stop dimts, move {self._path}* away, and run `dimts restore`" * is_damaged
            raise OutageError(f"cannot use {self._path.name}: {error}{advice}") from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._writer, self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._threads, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            self._threads.connection = connection
        return connection
