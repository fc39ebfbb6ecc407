"""What the recogniser needs of a model, and the form that dimts's own models take."""

import zlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.audio.samples import Samples
from dimts.core.domain.transcript import Lattice, Word
from dimts.core.speech.acoustic import FRAME_MS, LogProbs, OnnxModel
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import LanguageModel
from dimts.core.speech.lattices import heard_lattice
from dimts.core.speech.readable import readable

Scores = NDArray[np.float32]  # frames by the engine's own columns; for a CTC model, log probabilities


class Engine(Protocol):
    """Hearing and reading are apart, so that what was heard in pieces is read as one."""

    name: str
    frame_ms: int
    blank: int  # the column that is highest where nothing new is said

    def hear(self, samples: Samples) -> Scores:
        """One row for each whole frame of a clip. Safe from several threads at once, as `read` is."""

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]: ...

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        """A whole recording's words, as they are shown."""


def model_names(acoustic: str, language_model: LanguageModel, favoured: Sequence[str]) -> str:
    terms = f" + terms-{zlib.crc32(' '.join(favoured).encode()):08x}" if favoured else ""
    return f"{acoustic} + {language_model.name}{terms}"


class PhonemeEngine:
    frame_ms = FRAME_MS
    blank = BLANK

    def __init__(self, model: OnnxModel, language_model: LanguageModel, favoured: Sequence[str]) -> None:
        self.model = model
        self.name = model_names(model.name, language_model, favoured)
        self._language_model = language_model
        self._decoder = Decoder(language_model, favoured)

    def hear(self, samples: Samples) -> LogProbs:
        return self.model.hear(samples)

    def read(self, scores: LogProbs, start_ms: int) -> tuple[list[Word], Lattice]:
        return self._decoder.words(scores, start_ms), heard_lattice(scores, start_ms)

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        return readable(words, self._language_model)
