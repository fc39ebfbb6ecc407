"""What a search is asked, and what it answers. Instants are seconds since 1970; places in audio are milliseconds."""

from dataclasses import dataclass
from enum import StrEnum

from dimts.core.domain.errors import InvalidError
from dimts.core.domain.recording import Recording
from dimts.core.search.tree import Order as Order

DEFAULT_PAGE_SIZE = 10
MAX_PAGE_SIZE = 100
DEFAULT_MATCHES = 5
MAX_MATCHES = 1000
MAX_QUERY_LETTERS = 1000
MAX_QUERY_WORDS = 64


class QueryTooLongError(InvalidError):
    pass


class PageTokenError(InvalidError):
    """The token is damaged, or belongs to another query."""


class Kind(StrEnum):
    EXACT = "exact"
    INFLECTED = "inflected"
    SOUND_ALIKE = "sound-alike"


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchRequest:
    query: str = ""
    sounds: str = ""  # of a spoken query, which are listened for besides its words
    page_size: int = 0  # 0 is the default; too large is lowered; negative is refused
    page_token: str = ""
    max_matches: int = 0  # shown for each recording; as `page_size`
    order: Order = Order.RELEVANCE
    exact: bool = False  # no inflections, sound-alikes or partial matches
    more_matches: bool = False  # loosens the cut on sound-alikes
    source_ids: tuple[str, ...] = ()  # any of them
    recording_id: str = ""
    recording_ids: tuple[str, ...] = ()  # any of them, when `recording_id` is empty
    published_from: float | None = None  # inclusive
    published_before: float | None = None  # exclusive
    min_duration_ms: int | None = None
    max_duration_ms: int | None = None
    searchable_after: float | None = None  # exclusive


@dataclass(frozen=True, slots=True)
class Match:
    """`before`, `text` and `after` are whole words of the transcript, to be joined with spaces."""

    kind: Kind
    confidence: float  # that this was said here
    start_ms: int
    end_ms: int
    before: str
    text: str
    after: str


@dataclass(frozen=True, slots=True)
class Result:
    recording: Recording
    score: float
    matches: tuple[Match, ...]  # the best, in order of time; none if only its title or description matched
    match_starts_ms: tuple[int, ...] = ()  # of every match, for a timeline
    far_apart: bool = False  # the query's words are all there, but nowhere together


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchReply:
    results: tuple[Result, ...] = ()
    partial: bool = False  # no recording has every word; these have some, or a word that is nearly the same
    total_size: int = 0
    total_is_estimate: bool = False
    next_page_token: str = ""
    reading: str = ""  # the query in Ethiopic, if some of it was typed in Latin letters, or if it was spoken
    sounds: str = ""  # of a spoken query: with `reading` and `more_matches`, they ask for the same search again
    suggestion: str = ""  # a query that would find something, when this one found nothing in full
    more_available: bool = False  # `more_matches` would bring more


@dataclass(frozen=True, slots=True)
class Mentions:
    """One period of a chart. Recordings without a publisher's date are left out."""

    start: float
    end: float
    recordings: int  # that match, as typed or inflected
    hours_indexed: float  # of all recordings that pass the filters
