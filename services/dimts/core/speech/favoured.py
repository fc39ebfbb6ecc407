"""Names and terms that an operator expects, as one more tree in a language model's mixture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dimts.core.amharic.phonemes import BOUNDARY, COUNT, WORD, pronounce
from dimts.core.speech.kneser_ney import estimate
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.core.speech.ngrams import LONGEST, Forest, forest_of, tree_of, trees_of

MOST_WORDS = 10_000
_SHARE_OF_A_WORD, _MOST_SHARE = 0.002, 0.05  # of running speech, with all its forms
_PREFIXES = ("የ", "በ", "ለ", "ከ")
_SUFFIXES = ("ን", "ና", "ም")
_SURENESS = 200  # as if the list had been seen so many times, or smoothing would take most of it
_BARE_WEIGHT = 6  # a word is said bare far more often than in any one other form


def favoured_forms(terms: Sequence[str]) -> dict[bytes, str]:
    """Each word of the terms, bare and with the commonest affixes, by its phonemes."""
    words = _words(terms)
    return {pronounce(form): form for form in (*(form for word in words for form in _affixed(word)), *words)}


def favouring(forest: Forest, terms: Sequence[str]) -> Forest:
    words = _words(terms)
    if not words:
        return forest
    said = [pronounce(form) + bytes([BOUNDARY]) for word in words for form in (*[word] * _BARE_WEIGHT, *_affixed(word))]
    counts = count_ngrams(np.frombuffer(b"".join(said), np.uint8), COUNT, [1] * (LONGEST - 1), closing=BOUNDARY)
    tree = tree_of(estimate(replace(counts, count=counts.count * _SURENESS)))
    share = min(_MOST_SHARE, _SHARE_OF_A_WORD * len(words))
    return forest_of([*trees_of(forest), tree], [*forest.shares * (1 - share), share])


def _words(terms: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(word for term in terms for word in WORD.findall(term) if pronounce(word)))


def _affixed(word: str) -> Iterator[str]:
    yield from (prefix + word for prefix in _PREFIXES)
    yield from (word + suffix for suffix in _SUFFIXES)
