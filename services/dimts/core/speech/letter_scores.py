"""Reads the output of a CTC model whose units are letters, as words and as a phoneme lattice."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from dimts.core.amharic import phonemes
from dimts.core.domain.transcript import Lattice, Word
from dimts.core.speech.engine import Scores
from dimts.core.speech.lattices import timed_lattice

_TAG = re.compile(r"\[.*\]|<.*>")  # [AMH], <unk>
_WORD_ENDS = ("|", " ", "፡")
_PLACES = 3  # consonant, the w of a labialised letter, vowel


class LetterReader:
    def __init__(self, units: Sequence[str], blank: int, frame_ms: int) -> None:
        self._units = ["" if number == blank or _TAG.fullmatch(unit) else unit for number, unit in enumerate(units)]
        self._blank = blank
        self._frame_ms = frame_ms
        places = np.array([_places(unit) for unit in self._units])
        self._to_phonemes = np.eye(phonemes.COUNT, dtype=np.float32)[places].reshape(len(units), -1)

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]:
        best = scores.argmax(axis=1)
        frames = self._peaks(scores)
        times_ms = start_ms + self._frame_ms * frames
        shares = (np.exp(scores[frames]) @ self._to_phonemes).reshape(-1, phonemes.COUNT)
        lattice = timed_lattice(np.log(shares + 1e-12), np.repeat(times_ms, _PLACES))
        said = [(self._units[best[f]], int(ms), float(scores[f].max())) for f, ms in zip(frames, times_ms, strict=True)]
        words = []
        for ends, group in groupby((letter for letter in said if letter[0]), lambda letter: letter[0] in _WORD_ENDS):
            letters, times, sureness = zip(*group, strict=True)
            if not ends:
                words.append(Word("".join(letters), times[0], times[-1] + self._frame_ms, float(np.exp(sum(sureness)))))
        return words, lattice

    def _peaks(self, scores: Scores) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
        """One frame for each run of a letter, and for each gap the frame likeliest to hide one."""
        best = scores.argmax(axis=1)
        runs = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
        sureness = np.where(best == self._blank, -1, 1) * scores.max(axis=1)
        return np.array([run[sureness[run].argmax()] for run in runs if len(run)], np.int64)


def _places(unit: str) -> list[int]:
    sounds = list(phonemes.pronounce(unit)) if len(unit) == 1 else []
    if len(sounds) == 2:
        sounds.insert(1, phonemes.BLANK)
    return sounds + [phonemes.BLANK] * (_PLACES - len(sounds))
