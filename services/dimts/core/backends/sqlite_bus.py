"""The embedded bus: a queue in SQLite, shared by every command that uses one data folder."""

from collections.abc import Sequence
from pathlib import Path

from dimts.core.backends.sqlite import Database
from dimts.core.domain.record import Stage


class SqliteBus:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, durable=False)  # the catalog makes up for a lost message
        with self._database.writing() as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS messages (stage, id, urgent, UNIQUE (stage, id))")
            connection.execute("CREATE INDEX IF NOT EXISTS messages_in_turn ON messages (stage, urgent DESC)")

    def send(self, stage: Stage, ids: Sequence[str], *, urgent: bool = False) -> None:
        sql = "INSERT INTO messages VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET urgent = urgent OR excluded.urgent"
        with self._database.writing() as connection:
            connection.executemany(sql, [(stage, one, urgent) for one in ids])

    def receive(self, stage: Stage, limit: int) -> list[str]:
        sql = "SELECT rowid, id FROM messages WHERE stage = ? ORDER BY urgent DESC, rowid LIMIT ?"
        with self._database.reading() as connection:
            if not connection.execute(sql, (stage, 1)).fetchall():
                return []
        with self._database.writing() as connection:
            taken = dict(connection.execute(sql, (stage, limit)))
            connection.executemany("DELETE FROM messages WHERE rowid = ?", [(row,) for row in taken])
        return list(taken.values())

    def acknowledge(self, stage: Stage, ids: Sequence[str]) -> None:
        """A message is gone once it is received: no scaler reads this queue, and workers sweep the catalog often."""
