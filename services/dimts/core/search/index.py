"""The index port. It takes ready tokens and a query tree, and asks no more than a stock search server can do.

There is one document for each recording, and one for each passage of it. An index that is down, full or
busy with another writer raises `OutageError`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dimts.core.domain.errors import PermanentError
from dimts.core.domain.recording import Recording
from dimts.core.search.sheet import Sheet
from dimts.core.search.tree import Field, Filter, Node, Order


class Passage(NamedTuple):
    first_row: int
    end_row: int
    grams: str


@dataclass(frozen=True, slots=True)
class Entry:
    """All that an index keeps of one recording. Tokens are set apart by spaces."""

    recording: Recording
    fields: Mapping[Field, Sequence[str]]  # no phrase runs from one value of a field into the next
    passages: Sequence[Passage]
    sheet: bytes


class EntriesRefusedError(PermanentError):
    """The index will never take these, and now lacks them. The rest of the write or the rebuild has been done."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        super().__init__("; ".join(f"{recording_id}: {reason}" for recording_id, reason in reasons.items()))
        self.reasons = reasons  # by recording


class Hit(NamedTuple):
    recording_id: str
    score: float


class Candidates(Protocol):
    """Passages to verify: for each, where its lattice rows lie in one buffer."""

    @property
    def buffer(self) -> NDArray[np.uint8]: ...

    @property
    def offsets(self) -> NDArray[np.int64]: ...

    @property
    def row_counts(self) -> NDArray[np.int64]: ...

    def origin(self, number: int) -> tuple[str, int]:
        """The recording of a passage, and its first row there."""


class Snapshot(Protocol):
    """The index at one moment. A sheet, once read, stays the same or is gone, and new recordings shift no later page.

    Beyond that, a cluster's may show later writes. There each call is a round trip, so most take many questions.
    """

    @property
    def analyser(self) -> str:
        """The version of the analysis that built it; empty if it has never been built."""

    @property
    def recording_count(self) -> int: ...

    @property
    def passage_count(self) -> int: ...

    def search(self, node: Node, where: Filter, order: Order, offset: int, limit: int) -> tuple[list[Hit], int]:
        """Some hits, and how many there are in all."""

    def counts(self, nodes: Sequence[Node], where: Filter) -> list[int]: ...

    def days(self, node: Node, where: Filter) -> dict[int, tuple[int, float]]:
        """For each day of publication, by `day_of`: the matching recordings, and their milliseconds."""

    def passages(self, grams: Sequence[str] | None, where: Filter, limit: int) -> Candidates:
        """Those that share most with the grams, by BM25; with None, any."""

    def sheets(self, recording_ids: Sequence[str]) -> dict[str, Sheet]:
        """Those that it has."""

    def frequencies(self, field: Field, tokens: Sequence[str]) -> dict[str, int]:
        """For those that it has: in how many recordings. Dropped ones may still count."""

    def starting(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[tuple[str, int]]]:
        """For each prefix, the tokens that start so, with their frequencies, commonest first.

        In a field of "key|word" tokens, a prefix is always a whole key and its bar.
        """


class Index(Protocol):
    def snapshot(self) -> Snapshot:
        """Holds every write that has returned, from any process. Never waits for a writer."""

    def write(self, entries: Sequence[Entry], dropped_ids: Sequence[str] = ()) -> None:
        """Add or replace some recordings and drop others, durably. The index must have been built."""

    def rebuild(self, entries: Iterable[Entry], analyser: str) -> None:
        """Replace everything at once. Until then searches see the old index, and other writers find it busy."""

    def warm_up(self) -> None:
        """For a server that has just started: fetch what most searches read."""

    def close(self) -> None: ...
