"""How likely it is that a query was said where it aligns. `benchmarks/search_calibration.py` fits the weights."""

from math import exp, log
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from dimts.core.amharic.phonemes import COUNT, FIRST_VOWEL, pronounce
from dimts.core.search.probe import Probe
from dimts.core.search.sheet import Sheet


class Evidence(NamedTuple):
    constant: float
    phonemes: float  # of the query
    consonants: float
    log_phonemes: float
    cost: float  # of its alignment to the lattice
    cost_a_phoneme: float
    worst_word: float  # the same for the word of the query that fits least
    edits: float  # that turn it into the transcript's words there, which carry what the language model knows
    consonant_edits: float
    word_confidence: float  # the recogniser's, in the words that it wrote instead
    word_strain: float  # how little the sound bears those out
    edits_a_phoneme: float


WEIGHTS = Evidence(0.011, 0.14, 0.85, 0.183, -0.292, -1.787, -0.317, 0.582, -0.815, -5.06, 0.457, -2.59)

LEAST_HOURS = 0.35  # a smaller collection makes nothing surer

_LONGEST_FITTED = 28  # phonemes; a longer query is scaled down, or its length would outweigh a wrong word
_USUAL_STRAIN = 4.0  # of a misheard word
_VOWELS = bytes(range(FIRST_VOWEL, COUNT))


def weigh(
    probe: Probe, sheet: Sheet, first_row: int, end_row: int, cost: float, worst_word: float
) -> tuple[int, int, Evidence]:
    """The words of the transcript that an alignment covers, and the evidence for it."""
    margin = min(2, (end_row - first_row) // 4)  # a stray row or two does not bring in the next word
    first = sheet.word_at(first_row + margin)
    end = max(first, sheet.word_at(end_row - 1 - margin)) + 1
    written, words = pronounce(sheet.text(first, end)), sheet.words(first, end)
    confidence = min(word.confidence for word in words) if written != probe.sound else 0
    strain = sum(word.strain for word in words)
    return first, end, _evidence(probe.sound, written, cost, worst_word, confidence, strain)


def _evidence(
    sound: bytes, written: bytes, cost: float, worst_word: float, confidence: float, strain: float
) -> Evidence:
    share, edits = min(1, _LONGEST_FITTED / len(sound)), Levenshtein.distance(sound, written)
    consonants = sound.translate(None, _VOWELS)
    return Evidence(
        constant=1,
        phonemes=share * len(sound),
        consonants=share * len(consonants),
        log_phonemes=log(share * len(sound)),
        cost=share * cost,
        cost_a_phoneme=cost / len(sound),
        worst_word=worst_word,
        edits=share * edits,
        consonant_edits=share * Levenshtein.distance(consonants, written.translate(None, _VOWELS)),
        word_confidence=confidence,
        word_strain=log(1 + strain),
        edits_a_phoneme=edits / len(sound),
    )


def log_odds(evidence: Evidence, hours: float, known: int) -> float:
    """The weights are for one hour. Chance likenesses grow with the hours, and true ones with the sayings known."""
    return sum(value * weight for value, weight in zip(evidence, WEIGHTS, strict=True)) + prior(hours, known)


def highest_cost(probe: Probe, odds: float, hours: float, known: int) -> float:
    """An alignment that costs more all but surely falls short of these odds, whatever the transcript has there."""
    written = probe.sound + _VOWELS[:1]
    free, dearer = (
        log_odds(_evidence(probe.sound, written, cost, 0, 0, _USUAL_STRAIN), hours, known) for cost in (0, 1)
    )
    return (free - odds) / (free - dearer)


def prior(hours: float, known: int) -> float:
    return log((1 + known) / max(hours, LEAST_HOURS))


def probability(odds: float) -> float:
    return 1 / (1 + exp(min(-odds, 50)))
