"""Answers searches over one collection. Every call blocks, and is safe from any thread."""

import logging
import math
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, replace

from dimts.core.amharic import morphology
from dimts.core.domain.errors import InvalidError, OutageError
from dimts.core.domain.recording import State
from dimts.core.domain.store import Store
from dimts.core.domain.transcript import Transcript
from dimts.core.search import analysis
from dimts.core.search.index import Index
from dimts.core.search.probe import sounds_of, spoken_probe
from dimts.core.search.tree import AllOf, Filter, Node
from dimts.query.search import overviews, paging, snippets, suggestions, values
from dimts.query.search.hearing import Listener
from dimts.query.search.plan import Plan, plan, reading
from dimts.query.search.ranking import Verdict, judge
from dimts.query.search.syntax import parse
from dimts.query.search.values import Mentions, Order, SearchReply, SearchRequest
from dimts.query.search.vocabulary import Vocabulary
from dimts.query.search.widening import Widener

log = logging.getLogger(__name__)

RANKED_IN_FULL = 20  # the rest keep the index's order, which follows the same rules more coarsely
_PARTIAL_RANKED = 30  # of these the index's order says less

_FOLLOWED = (Order.ADDED, Order.LAST_ADDED)  # whoever follows a query wants no news of near misses
_OPEN_SEARCHES, _OPEN_SNAPSHOTS, _OPEN_SECONDS = 64, 4, 600  # kept for their later pages
_KEPT_BYTES = 1 << 24


@dataclass(frozen=True, slots=True)
class _Search:
    """All that the pages of one search share. It holds its snapshot, so no write can shift them."""

    plan: Plan
    node: Node
    head: list[str]
    lowest_score: float
    reply: SearchReply


class Searcher:
    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index
        self._last_vocabulary: Vocabulary | None = None
        self._open: OrderedDict[tuple[SearchRequest, float], _Search] = OrderedDict()
        self._guard = threading.Lock()

    def warm_up(self) -> None:
        """Load what the first search would otherwise wait for."""
        bytes(_KEPT_BYTES)  # glibc now keeps so much when it is freed, and a search's arrays cost no page faults
        morphology.families("ሰላም")  # builds the tables of affixes
        self._index.warm_up()

    def search(self, request: SearchRequest) -> SearchReply:
        return self._page(request)

    def search_spoken(self, clip: Transcript, request: SearchRequest) -> SearchReply:
        """Search for what a clip says, with its lattice's alternatives. `request.query` is not used."""
        said = " ".join(word.text for word in clip.words[: values.MAX_QUERY_WORDS])[: values.MAX_QUERY_LETTERS]
        request = replace(request, query=said, sounds=sounds_of(clip.lattice), more_matches=True)
        return replace(self._page(request), reading=said, sounds=request.sounds)

    def complete(self, prefix: str, limit: int = 8) -> list[str]:
        """Whole queries that go on from what has been typed, commonest first."""
        return suggestions.completions(prefix, self._vocabulary(), limit)

    def reading(self, typed: str) -> str:
        """As in a reply, without the search."""
        query, widener = parse(typed), Widener(self._vocabulary())
        return reading(query, {phrase: widener.term(phrase) for phrase in query.phrases})

    def mentions(self, request: SearchRequest, ethiopian: bool = False) -> list[Mentions]:
        """Days, months or years, as suits the span of the collection; oldest first, with no gaps."""
        made = plan(parse(request.query), Widener(self._vocabulary(), request.exact), _filter(request))
        matching, indexed = (made.snapshot.days(node, made.where) for node in (made.full(), AllOf()))
        return overviews.mentions(matching, indexed, ethiopian=ethiopian)

    def keywords(self, recording_id: str, limit: int = 10) -> list[str]:
        """The words that set a recording apart from the rest of the collection."""
        snapshot = self._vocabulary().snapshot
        sheet = snapshot.sheets([recording_id]).get(recording_id)
        return overviews.keywords(sheet, snapshot, limit) if sheet else []

    def _page(self, request: SearchRequest) -> SearchReply:
        size = _bounded("page size", request.page_size, values.DEFAULT_PAGE_SIZE, values.MAX_PAGE_SIZE)
        max_matches = _bounded("number of matches", request.max_matches, values.DEFAULT_MATCHES, values.MAX_MATCHES)
        offset, asked_at = paging.cursor_of(request) if request.page_token else (0, time.time())
        key = (paging.identity(request), asked_at)
        search, verdicts = self._open.get(key), dict[str, Verdict]()
        if search is None:
            search, verdicts = self._start(request, asked_at if request.page_token else None)

        made, reply, ids = search.plan, search.reply, search.head[offset : offset + size]
        if (end := min(offset + size, reply.total_size)) > (rest := offset + len(ids)):
            hits, _ = made.snapshot.search(search.node, made.where, request.order, rest, end - rest)
            ids += [hit.recording_id for hit in hits]
        verdicts |= self._judged(made, [one for one in ids if one not in verdicts], partial=reply.partial)
        shown = [verdicts[one] for one in ids if one in verdicts]
        shown = [
            v if v.recording.id in search.head else replace(v, score=min(v.score, search.lowest_score)) for v in shown
        ]
        if end < reply.total_size:
            self._keep_open(key, search)
            reply = replace(reply, next_page_token=paging.token_for(request, paging.Cursor(end, asked_at)))
        return replace(reply, results=tuple(snippets.result(verdict, max_matches) for verdict in shown))

    def _start(self, request: SearchRequest, as_of: float | None) -> tuple[_Search, dict[str, Verdict]]:
        query, vocabulary = parse(request.query), self._vocabulary()
        loose = request.more_matches and not request.exact
        made = plan(query, Widener(vocabulary, request.exact, loose), _filter(request, as_of))
        listener = Listener(made, loose)
        if not request.exact:
            listener.listen(spoken_probe(request.sounds) if request.sounds else None)

        limit = RANKED_IN_FULL if request.order == Order.RELEVANCE else 0
        hits, total = made.snapshot.search(node := made.full(), made.where, request.order, 0, limit)
        suggestion = "" if total else suggestions.mend(query, made, vocabulary)
        partial = False
        if not total and not request.exact and request.order not in _FOLLOWED:
            limit = limit and _PARTIAL_RANKED
            hits, total = made.snapshot.search(node := made.partial(), made.where, request.order, 0, limit)
            partial = total > 0

        ids = [hit.recording_id for hit in hits]
        verdicts = self._judged(made, ids, partial=partial)
        ids.sort(key=lambda one: (-verdicts[one].score if one in verdicts else 0, one))
        reply = SearchReply(
            partial=partial,
            total_size=total,
            total_is_estimate=made.is_cut_short or len(verdicts) < len(ids),
            reading=made.reading,
            suggestion=suggestion,
            more_available=not loose and (listener.held_back or made.could_widen),
        )
        lowest = min((verdict.score for verdict in verdicts.values()), default=math.inf)
        return _Search(made, node, ids, lowest, reply), verdicts

    def _judged(self, made: Plan, ids: list[str], *, partial: bool) -> dict[str, Verdict]:
        """The catalog has the last word: what it has removed is hidden before the index hears of it."""
        if not ids:
            return {}
        sheets = made.snapshot.sheets(ids)
        made.usual_words = made.usual_words or sum(sheet.word_count for sheet in sheets.values()) / max(1, len(sheets))
        return {
            one: judge(made, recording, sheets[one], partial=partial)
            for one, recording in self._store.recordings.get(ids).items()
            if recording.state == State.SEARCHABLE and one in sheets
        }

    def _keep_open(self, key: tuple[SearchRequest, float], search: _Search) -> None:
        with self._guard:
            self._open[key] = search
            self._open.move_to_end(key)
            while self._open and (
                len(self._open) > _OPEN_SEARCHES
                or len({one.plan.snapshot for one in self._open.values()}) > _OPEN_SNAPSHOTS
                or next(iter(self._open))[1] < time.time() - _OPEN_SECONDS
            ):
                self._open.popitem(last=False)

    def _vocabulary(self) -> Vocabulary:
        snapshot, vocabulary = self._index.snapshot(), self._last_vocabulary
        if vocabulary and vocabulary.snapshot is snapshot:
            return vocabulary
        if not snapshot.analyser and self._store.recordings.scan({"state": State.SEARCHABLE}, limit=1):
            if not (snapshot := self._index.snapshot()).analyser:  # it may have been built just now
                raise OutageError("the index is missing, damaged or of another format; `dimts reindex` builds it again")
        elif snapshot.analyser not in ("", analysis.VERSION):
            log.warning("Another version of dimts built the index, so searches may miss words. Run `dimts reindex`.")
        self._last_vocabulary = vocabulary = Vocabulary(snapshot)
        return vocabulary


def _bounded(name: str, asked: int, default: int, most: int) -> int:
    if asked < 0:
        raise InvalidError(f"the {name} cannot be negative")
    return min(asked or default, most)


def _filter(request: SearchRequest, as_of: float | None = None) -> Filter:
    def above(bound: float | None) -> float | None:
        return None if bound is None else math.nextafter(bound, math.inf)

    return Filter(
        recording_ids=(request.recording_id,) if request.recording_id else request.recording_ids,
        source_ids=request.source_ids,
        published=(request.published_from, request.published_before),
        duration_ms=(request.min_duration_ms, above(request.max_duration_ms)),
        searchable=(above(request.searchable_after), above(as_of)),
    )
