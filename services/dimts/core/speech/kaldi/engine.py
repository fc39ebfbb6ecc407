"""Kaldi as an engine. It gives timed tokens and no frame scores, so each token is put in the frame at its middle.

Where two clips overlap, a token then belongs to one of them, and the pieces of a word on both sides are joined again.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from dimts.core.audio.samples import SAMPLES_PER_MS, Samples
from dimts.core.domain.transcript import Lattice, Word
from dimts.core.speech.engine import Scores, model_names
from dimts.core.speech.favoured import favoured_forms
from dimts.core.speech.kaldi.decoders import decoders_of
from dimts.core.speech.kaldi.folder import ModelFolder
from dimts.core.speech.kaldi.names import names_grammar
from dimts.core.speech.kaldi.pieces import WORD_START, sound_of
from dimts.core.speech.kaldi.process import require_package
from dimts.core.speech.language_model import LanguageModel
from dimts.core.speech.lattices import spelled_lattice
from dimts.core.speech.readable import readable
from dimts.core.speech.spelling import usual_spelling

_BLANK, _TOKEN, _LENGTH_MS, _CONFIDENCE = _COLUMNS = range(4)  # all 0 in a frame with no token
_NOT_WORDS = ("<", "[", "!", "#")  # as in <unk>, [noise] and !SIL
_WIDEST_GAP_MS = 300  # within a word


class KaldiEngine:
    frame_ms = 10
    blank = _BLANK

    def __init__(self, folder: Path, language_model: LanguageModel, favoured: Sequence[str]) -> None:
        """The language model only spells and punctuates. Only a model of ours takes favoured terms."""
        self._model = model = ModelFolder.at(folder)
        require_package()
        self._decoders = decoders_of(model)
        favoured = favoured if model.is_ours else ()
        self.name = model_names(model.name, language_model, favoured)
        self._language_model = language_model
        self._grammar = names_grammar(favoured)
        self._favoured = favoured_forms(favoured)
        self._tokens = ["", *model.words.read_text("utf-8", "replace").split()[::2]]
        self._numbers = {token: number for number, token in enumerate(self._tokens)}

    def hear(self, samples: Samples) -> Scores:
        scores = np.zeros((len(samples) // (self.frame_ms * SAMPLES_PER_MS), len(_COLUMNS)), np.float32)
        if len(scores) < 5:  # too short for the network to give a frame
            return scores
        timed, mistakes = self._decoders.decode(samples, self._grammar)
        confidence = 1 - min(1, mistakes / len(timed)) if timed and math.isfinite(mistakes) else 0.5
        for token, start_ms, length_ms in timed:
            if not token.startswith(_NOT_WORDS):
                middle = min((start_ms + length_ms // 2) // self.frame_ms, len(scores) - 1)
                scores[middle] = 0, self._numbers[token], length_ms, confidence
        return scores

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]:
        tokens = list(self._timed_tokens(scores, start_ms))
        words = list(self._joined(tokens)) if self._model.is_ours else tokens
        return words, spelled_lattice(words)

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        return readable(words, self._language_model)

    def _timed_tokens(self, scores: Scores, start_ms: int) -> Iterator[Word]:
        last = Word("", start_ms, start_ms)
        for frame in np.flatnonzero(scores[:, _TOKEN] > 0).tolist():
            _, number, length_ms, confidence = scores[frame].tolist()
            token, middle_ms, half_ms = self._tokens[int(number)], start_ms + frame * self.frame_ms, int(length_ms) // 2
            if token != last.text or middle_ms >= last.end_ms:  # or it was heard on both sides of a cut
                begins_ms = max(last.end_ms, middle_ms - half_ms)
                yield (last := Word(token, begins_ms, max(begins_ms + self.frame_ms, middle_ms + half_ms), confidence))

    def _joined(self, pieces: Sequence[Word]) -> Iterator[Word]:
        begins = [
            piece.text.startswith(WORD_START) or piece.start_ms - before.end_ms > _WIDEST_GAP_MS
            for before, piece in zip([*pieces[:1], *pieces], pieces, strict=False)
        ]
        for _, numbered in groupby(zip(np.cumsum(begins), pieces, strict=True), key=lambda pair: pair[0]):
            parts = [piece for _, piece in numbered]
            sound = b"".join(sound_of(part.text) for part in parts)
            text = self._favoured.get(sound) or usual_spelling(self._language_model.lexicon, sound)
            yield Word(text, parts[0].start_ms, parts[-1].end_ms, min(part.confidence for part in parts))
