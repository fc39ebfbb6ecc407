"""A query as an index sees it: ready tokens and logic, which each index compiles into its own terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Field(StrEnum):
    """The token fields of a recording's document."""

    WORDS = "words"  # what was said, folded; with positions
    STEMS = "stems"  # one for each word; with positions
    CLEAR = "clear"  # the words that the sound bears out
    TITLE = "title"  # its words, then its stems; with positions
    ABOUT = "about"  # the same for the description, the programme's name and anchor text
    # The collection's own vocabulary, as "key|word", in which a query looks up the words that it may mean.
    FAMILIES = "families"  # by stem or root
    SKELETONS = "skeletons"  # by what Latin typing keeps of a word
    SPELLINGS = "spellings"  # as written, by the folded word, where the two differ


POSITIONAL = frozenset({Field.WORDS, Field.STEMS, Field.TITLE, Field.ABOUT})


@dataclass(frozen=True, slots=True)
class Run:
    """These tokens side by side, scored by BM25."""

    field: Field
    tokens: tuple[str, ...]
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Among:
    """Any of many tokens, at one score."""

    field: Field
    tokens: tuple[str, ...]
    score: float = 1.0


@dataclass(frozen=True, slots=True)
class Chosen:
    """Recordings that were found by other means, each with its score."""

    scores: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Flat:
    """What `part` matches, at one score."""

    part: "Node"
    score: float


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Scores add up."""

    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class BestOf:
    """The best score counts."""

    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class AllOf:
    """With nothing required, it matches every recording that is not excluded."""

    required: tuple["Node", ...] = ()
    preferred: tuple["Node", ...] = ()
    excluded: tuple["Node", ...] = ()


Node = Run | Among | Chosen | Flat | AnyOf | BestOf | AllOf


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Lower bounds are inclusive and upper bounds exclusive. No list of ids, like no bound, lets all pass."""

    recording_ids: tuple[str, ...] = ()
    source_ids: tuple[str, ...] = ()
    published: tuple[float | None, float | None] = (None, None)
    duration_ms: tuple[float | None, float | None] = (None, None)
    searchable: tuple[float | None, float | None] = (None, None)


class Order(StrEnum):
    RELEVANCE = "relevance"
    NEWEST = "newest"  # by the publisher's date; recordings without one come last
    OLDEST = "oldest"
    ADDED = "added"  # by `searchable_at`, earliest first, for a stream of new matches
    LAST_ADDED = "last-added"
