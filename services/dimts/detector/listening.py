"""Runs the acoustic model on single chunks of a recording."""

import numpy as np

from dimts.core.audio.samples import SAMPLES_PER_MS
from dimts.core.speech.acoustic import FRAME_MS, bundled_model
from dimts.core.speech.spoken_language import weigh
from dimts.core.speech.voice_activity import STEP_MS, Probabilities, SpanOptions, speech_spans
from dimts.detector.sampling import Sample
from dimts.detector.tape import Tape
from dimts.detector.tones import ACCOMPANIED, tonality

_PART_MS = 3000  # of speech, at least, where there is that much
_FEWEST_PHONEMES = 3
_SURE = 0.9  # a probability of speech that talk reaches most of the time, and singing seldom
_SURE_SHARE = 0.8


class Listener:
    """Hears each chunk at most once. Pauses, songs and sounds that only seemed to be speech count for nothing."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._samples: dict[int, Sample] = {}

    def sample(self, chunk: int) -> Sample:
        if chunk not in self._samples:
            self._samples[chunk] = self._listen(chunk)
        return self._samples[chunk]

    def speech(self, chunk: int) -> Probabilities:
        """The chunk's probabilities of speech, or zeros if it turned out to hold none."""
        only_seemed = (chunk in self._samples or self._may_be_song(chunk)) and not self.sample(chunk).is_speech
        return self._tape.probabilities(chunk) * np.float32(not only_seemed)

    def _listen(self, chunk: int) -> Sample:
        probabilities = self._tape.probabilities(chunk)
        spans = speech_spans(probabilities, len(probabilities) * STEP_MS)
        if not spans:
            return Sample(chunk)
        sound = self._tape.chunk(chunk)
        speech = np.concatenate([sound[one.start_ms * SAMPLES_PER_MS : one.end_ms * SAMPLES_PER_MS] for one in spans])
        log_probs = bundled_model().hear(speech)
        parts = tuple(map(weigh, np.array_split(log_probs, max(1, len(log_probs) * FRAME_MS // _PART_MS))))
        wordless = sum(part.phonemes for part in parts) < _FEWEST_PHONEMES and self._is_unsure(chunk)
        if wordless or (not any(part.may_be_amharic for part in parts) and self._may_be_song(chunk)):
            return Sample(chunk, is_speech=False)
        return Sample(chunk, len(speech) // SAMPLES_PER_MS, parts)

    def _may_be_song(self, chunk: int) -> bool:
        return self._is_unsure(chunk) and tonality(self._tape.chunk(chunk)) > ACCOMPANIED

    def _is_unsure(self, chunk: int) -> bool:
        probabilities = self._tape.probabilities(chunk)
        return bool(np.sum(probabilities >= _SURE) < _SURE_SHARE * np.sum(probabilities >= SpanOptions().stop))
