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


WEIGHTS = Evidence(4.228, 0.183, 0.633, -1.126, -0.075, -3.388, -0.649, 0.236, -0.808, -4.326, 0.256)

LEAST_HOURS = 0.35  # a smaller collection makes nothing surer

_VOWELS = bytes(range(FIRST_VOWEL, COUNT))


def weigh(
    probe: Probe, sheet: Sheet, first_row: int, end_row: int, cost: float, worst_word: float
) -> tuple[int, int, Evidence]:
    """The words of the transcript that an alignment covers, and the evidence for it."""
    margin = min(2, (end_row - first_row) // 4)  # a stray row or two does not bring in the next word
    first = sheet.word_at(first_row + margin)
    end = max(first, sheet.word_at(end_row - 1 - margin)) + 1
    written, size, words = pronounce(sheet.text(first, end)), len(probe.sound), sheet.words(first, end)
    consonants = probe.sound.translate(None, _VOWELS)
    edits = Levenshtein.distance(probe.sound, written)
    return (
        first,
        end,
        Evidence(
            1,
            size,
            len(consonants),
            log(size),
            cost,
            cost / size,
            worst_word,
            edits,
            Levenshtein.distance(consonants, written.translate(None, _VOWELS)),
            min(word.confidence for word in words) if edits else 0,
            log(1 + sum(word.strain for word in words)),
        ),
    )


def log_odds(evidence: Evidence, hours: float, known: int) -> float:
    """The weights are for one hour. Chance likenesses grow with the hours, and true ones with the sayings known."""
    return sum(value * weight for value, weight in zip(evidence, WEIGHTS, strict=True)) + prior(hours, known)


def highest_cost(probe: Probe, odds: float, hours: float, known: int) -> float:
    """An alignment that costs more falls short of these odds, even where the recogniser had no faith in its words."""
    size, consonants = len(probe.sound), len(probe.sound.translate(None, _VOWELS))
    best = log_odds(Evidence(1, size, consonants, log(size), 0, 0, 0, 1, 0, 0, 0), hours, known)
    return (odds - best) / (WEIGHTS.cost + WEIGHTS.cost_a_phoneme / size)


def prior(hours: float, known: int) -> float:
    return log((1 + known) / max(hours, LEAST_HOURS))


def probability(odds: float) -> float:
    return 1 / (1 + exp(min(-odds, 50)))
