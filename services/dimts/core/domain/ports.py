"""What the services need from the world. Calls block, and are safe from any thread.

The catalog promises no more than a search engine's document store could keep: get by key, create if absent,
compare-and-set on one record, and scans that see every write that returned before they began.
Never decide from a scan that something is new: another writer may come between.
A backend that is down or full raises `OutageError`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.record import Record, Stage

R = TypeVar("R", bound=Record)
Scalar = str | int | float | bool
Where = Mapping[str, Scalar]


class Table(Protocol[R]):
    def get(self, ids: Sequence[str]) -> dict[str, R]:
        """Those that exist, as they are now."""

    def create(self, records: Sequence[R]) -> list[R]:
        """Store those whose id is new, and return them as stored."""

    def swap(self, records: Sequence[R]) -> list[R]:
        """Store those whose `version` is still the current one, and return them as stored."""

    def delete(self, ids: Sequence[str]) -> None: ...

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
        """Ordered by one field and then by id: past the record `after`, and with that field at most `up_to`."""

    def count(self, where: Where, *, by: str, adding: str | None = None) -> dict[Scalar, float]:
        """For each value of the field `by`, how many records have it, or the sum of their field `adding`."""


class Catalog(Protocol):
    def table(self, kind: type[R]) -> Table[R]: ...


class Bus(Protocol):
    """A message says only "look at this id". The catalog holds the work, so one may be lost or come twice."""

    def send(self, stage: Stage, ids: Sequence[str], *, urgent: bool = False) -> None: ...

    def receive(self, stage: Stage, limit: int) -> Sequence[str | BadMessage]:
        """Take what has arrived, urgent messages first. Does not wait."""

    def acknowledge(self, stage: Stage, ids: Sequence[str]) -> None:
        """These were received and are dealt with. Until then they may count as backlog, and come again."""


class Blobs(Protocol):
    """A write is durable and whole when it returns. Reading a missing key raises `NotFoundError`."""

    def write(self, key: str, data: bytes) -> None: ...

    def move_in(self, key: str, source: Path) -> None:
        """Store a scratch file, which is gone afterwards."""

    def read(self, key: str, start: int = 0, end: int | None = None) -> bytes: ...

    def size(self, key: str) -> int: ...

    def local(self, key: str) -> AbstractContextManager[Path]:
        """The blob as a seekable file, to be read only."""

    def keys(self, prefix: str) -> Iterator[str]: ...

    def delete(self, key: str) -> None:
        """A missing key is no error."""
