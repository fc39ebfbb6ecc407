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

Scores = NDArray[np.float32]  # frames by the model's own units; log probabilities


class Engine(Protocol):
    """A CTC model. Hearing and reading are apart, so that what was heard in pieces is read as one."""

    name: str
    frame_ms: int
    blank: int

    def hear(self, samples: Samples) -> Scores:
        """One row for each whole frame of a clip. Safe from several threads at once, as `read` is."""

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]: ...

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        """A whole recording's words, as they are shown."""


class PhonemeEngine:
    frame_ms = FRAME_MS
    blank = BLANK

    def __init__(self, model: OnnxModel, language_model: LanguageModel, favoured: Sequence[str]) -> None:
        terms = f" + terms-{zlib.crc32(' '.join(favoured).encode()):08x}" if favoured else ""
        self.model = model
        self.name = f"{model.name} + {language_model.name}{terms}"
        self._language_model = language_model
        self._decoder = Decoder(language_model, favoured)

    def hear(self, samples: Samples) -> LogProbs:
        return self.model.hear(samples)

    def read(self, scores: LogProbs, start_ms: int) -> tuple[list[Word], Lattice]:
        return self._decoder.words(scores, start_ms), heard_lattice(scores, start_ms)

    def tidy(self, words: Sequence[Word]) -> list[Word]:
        return readable(words, self._language_model)
