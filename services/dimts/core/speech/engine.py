"""What the recogniser needs of a model, and the form that dimts's own models take."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.audio.samples import Samples
from dimts.core.domain.transcript import Lattice, Word
from dimts.core.speech.acoustic import FRAME_MS, LogProbs, OnnxModel
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.lattices import heard_lattice

Scores = NDArray[np.float32]  # frames by the model's own units; log probabilities


class Engine(Protocol):
    """A CTC model. Hearing and reading are apart, so that what was heard in pieces is read as one."""

    name: str
    frame_ms: int
    blank: int

    def hear(self, samples: Samples) -> Scores:
        """One row for each whole frame of a clip. Safe from several threads at once, as `read` is."""

    def read(self, scores: Scores, start_ms: int) -> tuple[list[Word], Lattice]: ...


class PhonemeEngine:
    frame_ms = FRAME_MS
    blank = BLANK

    def __init__(self, model: OnnxModel, decoder: Decoder, language_name: str) -> None:
        self.model = model
        self.name = f"{model.name} + {language_name}"
        self._decoder = decoder

    def hear(self, samples: Samples) -> LogProbs:
        return self.model.hear(samples)

    def read(self, scores: LogProbs, start_ms: int) -> tuple[list[Word], Lattice]:
        return self._decoder.words(scores, start_ms), heard_lattice(scores, start_ms)
