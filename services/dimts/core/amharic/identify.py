"""Tells written Amharic from Tigrinya and Ge'ez, which share its letters, and from other scripts."""

import re
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import WORD

WEIGHTS = Path(__file__).parents[2] / "bundled" / "text-languages.npz"
BUCKETS = 1 << 16
_LONGEST_GRAM = 4
_MIX = np.uint32(2654435761)
_OTHER_WORD = re.compile(r"[^\W\d_\u1200-\u139f]+")
_ENOUGH_LETTERS = 20_000  # more text than this changes no answer
_SHORT_LINE_WORDS = 3
_FOLLOWS_PAGE_NATS = 3.0


class Language(StrEnum):
    AMHARIC = "Amharic"
    TIGRINYA = "Tigrinya"
    GEEZ = "Ge'ez"
    OTHER = "other"  # mostly in another script, or no words at all


ETHIOPIC_LANGUAGES = (Language.AMHARIC, Language.TIGRINYA, Language.GEEZ)


def identify(text: str) -> Language:
    """The language of a sentence or more. A word or two often fit several, and then count as Amharic."""
    words = WORD.findall(text)
    if not words or 2 * len(words) < len(_OTHER_WORD.findall(text)):
        return Language.OTHER
    return ETHIOPIC_LANGUAGES[int(_scores(words).argmax())]


def line_languages(lines: list[str]) -> list[Language]:
    """Of each line of one page. A heading or a menu item says little alone, and leans to the page's language."""
    words = [WORD.findall(line) for line in lines]
    leaning = _FOLLOWS_PAGE_NATS * np.eye(3)[_scores([word for line in words for word in line]).argmax()]
    return [
        ETHIOPIC_LANGUAGES[int((_scores(own) + leaning * (len(own) <= _SHORT_LINE_WORDS)).argmax())]
        if own and 2 * len(own) >= len(_OTHER_WORD.findall(line))
        else Language.OTHER
        for line, own in zip(lines, words, strict=True)
    ]


def amharic_lines(text: str) -> list[str]:
    lines = text.splitlines()
    return [line for line, language in zip(lines, line_languages(lines), strict=True) if language == Language.AMHARIC]


def amharic_share(text: str) -> float:
    """The share of a text's words that are Amharic, judged line by line; 0 if it has none."""
    amharic = sum(len(WORD.findall(line)) for line in amharic_lines(text))
    return amharic / (len(WORD.findall(text)) + len(_OTHER_WORD.findall(text))) if amharic else 0.0


def features(words: list[str]) -> NDArray[np.uint32]:
    """The bucket of every run of one to four letters. Spelling is evidence here, so nothing is folded."""
    letters = np.frombuffer(f" {' '.join(words)[:_ENOUGH_LETTERS]} ".encode("utf-32-le"), "<u4")
    hashes = [letters * _MIX]
    for length in range(1, _LONGEST_GRAM):
        shorter = hashes[-1][:-1]
        hashes.append((shorter ^ (shorter >> 15) ^ letters[length:]) * _MIX)
    return np.asarray(np.concatenate(hashes) >> 16, np.uint32)


def _scores(words: list[str]) -> NDArray[np.float32]:
    weights, bias = _model()
    return np.asarray(weights.take(features(words), axis=0).sum(axis=0) + bias, np.float32)


@cache
def _model() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    with np.load(WEIGHTS) as stored:
        return stored["weights"].astype(np.float32) * stored["step"], stored["bias"]
