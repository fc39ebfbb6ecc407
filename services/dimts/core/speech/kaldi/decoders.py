"""A model's decoders: one process for each thread that wants one, kept from clip to clip."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dimts.core.audio.samples import RATE, Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.speech.kaldi.folder import ModelFolder
from dimts.core.speech.kaldi.process import KaldiFailedError, KaldiProcess
from dimts.core.speech.kaldi.waveform import waveform

Timed = tuple[str, int, int]  # a token, its start and its length, in milliseconds

_SEARCH = {"beam": 13.0, "max_active": 3000, "lattice_beam": 3.0, "lm_weight": 10.0}  # a weight of 10 is neutral


@dataclass(slots=True)
class _Decoder:
    process: KaldiProcess
    grammar: str = ""


class Decoders:
    def __init__(self, model: ModelFolder) -> None:
        self._model = model
        self._idle: list[_Decoder] = []
        try:
            self.decode(np.zeros(RATE // 2, np.float32), "")
        except KaldiFailedError as error:
            raise InvalidError(f"cannot run the model in {model.path}. {error}") from error

    def decode(self, samples: Samples, grammar: str) -> tuple[list[Timed], float]:
        """The tokens, and how many of them are expected to be wrong. A decoder that fails is not used again."""
        decoder = self._take()
        if decoder.grammar != grammar:
            decoder.process.call("expect", grammar)
            decoder.grammar = grammar
        heard: tuple[list[Timed], float] = decoder.process.call("decode", waveform(samples))
        self._idle.append(decoder)
        return heard

    def _take(self) -> _Decoder:
        try:
            while not (decoder := self._idle.pop()).process.is_alive:
                pass
        except IndexError:
            model, decoder = self._model, _Decoder(KaldiProcess())
            files = map(str, (model.path, model.graph, model.words, model.lexicon))
            decoder.process.call("open", *files, model.is_ours, _SEARCH)
        return decoder


@lru_cache(maxsize=1)
def decoders_of(model: ModelFolder) -> Decoders:
    """They outlive an engine, so that a new list of names does not load the model again."""
    return Decoders(model)
