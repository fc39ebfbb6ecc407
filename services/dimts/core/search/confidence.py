"""How likely it is that a query was said where it aligns. `benchmarks/calibrate.py` fits the weights."""

from math import exp, log
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from dimts.core.amharic.phonemes import FIRST_VOWEL, pronounce
from dimts.core.search.probe import Probe
from dimts.core.search.sheet import Sheet


class Evidence(NamedTuple):
    constant: float
    phonemes: float  # of the query
    consonants: float
    log_phonemes: float
    cost: float  # of its alignment to the lattice
    cost_a_phoneme: float
    edits: float  # that turn it into the transcript's words there, which carry what the language model knows
    worst_word: float  # edits for each phoneme, in the query's word that has most
    word_confidence: float  # the recogniser's, in the words that it wrote instead


WEIGHTS = Evidence(-2.0, 0.5, 0.0, 0.0, -0.35, 0.0, -0.3, -2.0, 0.0)


def weigh(probe: Probe, sheet: Sheet, first_row: int, end_row: int, cost: float) -> tuple[int, int, Evidence]:
    """The words of the transcript that an alignment covers, and the evidence for it."""
    margin = min(2, (end_row - first_row) // 4)  # a stray row or two does not bring in the next word
    inner = np.array([first_row + margin, end_row - 1 - margin], np.int32)
    first, last = (max(0, word - 1) for word in sheet.words["row"][:-1].searchsorted(inner, "right").tolist())
    end = max(first, last) + 1
    edits = Levenshtein.editops(probe.sound, pronounce(sheet.text(first, end))).as_list()
    size, starts = len(probe.sound), (0, *probe.word_ends)
    inside = [at for kind, at, _ in edits if kind != "insert" or 0 < at < size]
    worst = max(
        sum(a <= at < b for at in inside) / max(1, b - a) for a, b in zip(starts, probe.word_ends, strict=False)
    )
    consonants = sum(phoneme < FIRST_VOWEL for phoneme in probe.sound)
    sureness = float(sheet.words["confidence"][first:end].min()) if edits else 0.0
    return first, end, Evidence(1, size, consonants, log(size), cost, cost / size, len(edits), worst, sureness)


def log_odds(evidence: Evidence, hours: float, known: int) -> float:
    """The weights are for one hour. Chance likenesses grow with the hours, and true ones with the sayings known."""
    return sum(value * weight for value, weight in zip(evidence, WEIGHTS, strict=True)) + prior(hours, known)


def prior(hours: float, known: int) -> float:
    return log((1 + known) / max(hours, 0.25))


def probability(odds: float) -> float:
    return 1 / (1 + exp(min(-odds, 50)))
