"""Answers searches over one collection. Every call blocks, and is safe from any thread."""

from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Transcript
from dimts.core.search.index import Index
from dimts.query.search.values import Mentions, SearchReply, SearchRequest


class Searcher:
    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    def warm_up(self) -> None:
        """Load what the first search would otherwise wait for."""

    def search(self, request: SearchRequest) -> SearchReply:
        raise NotImplementedError

    def search_spoken(self, clip: Transcript, request: SearchRequest) -> SearchReply:
        """Search for what a clip says, with its lattice's alternatives. `request.query` is not used."""
        raise NotImplementedError

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Whole queries that go on from what has been typed, commonest first."""
        raise NotImplementedError

    def mentions(self, request: SearchRequest) -> list[Mentions]:
        """Days, months or years, as suits the span of the collection; oldest first, with no gaps."""
        raise NotImplementedError

    def keywords(self, recording_id: str, limit: int = 10) -> list[str]:
        """The words that set a recording apart from the rest of the collection."""
        raise NotImplementedError
