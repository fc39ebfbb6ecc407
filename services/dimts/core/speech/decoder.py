"""Turns what the acoustic model heard in a clip into timed words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.domain.transcript import Word
from dimts.core.speech.acoustic import FRAME_MS, LogProbs
from dimts.core.speech.beam import Weights, search
from dimts.core.speech.favoured import favoured_forms, favouring
from dimts.core.speech.language_model import LanguageModel
from dimts.core.speech.readings import best_reading
from dimts.core.speech.spelling import usual_spelling


@dataclass(frozen=True, slots=True)
class Settings:
    acoustic_scale: float = 0.8
    blank_cost: float = 0.0
    phoneme_bonus: float = 1.5
    word_bonus: float = 0.0
    pair_share: float = 0.5
    unknown_cost: float = 0.5
    pause_cost: float = 0.7
    pause_frames: int = 4
    whole_sentences: float = 0.6
    beam: int = 96
    width: float = 11.0
    faintest: float = 8.0


class Decoder:
    def __init__(
        self, language_model: LanguageModel, favoured: Sequence[str] = (), settings: Settings | None = None
    ) -> None:
        self._model = language_model
        self._forest = favouring(language_model.forest, favoured)
        self._favoured = favoured_forms(favoured)
        self._settings = chosen = settings or Settings()
        self._weights = Weights(chosen.beam, *(float(getattr(chosen, name)) for name in Weights._fields[1:]))

    def words(self, log_probs: LogProbs, start_ms: int) -> list[Word]:
        """For one clip, cut at pauses. Safe from several threads at once."""
        heard, sounds = self.reading(log_probs)
        return [
            Word(
                self._favoured.get(sound) or usual_spelling(self._model.lexicon, sound),
                start_ms + int(word["first"]) * FRAME_MS,
                start_ms + (int(word["last"]) + 1) * FRAME_MS,
                round(min(1.0, float(word["posterior"])), 3),
            )
            for word, sound in zip(heard, sounds, strict=True)
        ]

    def reading(self, log_probs: LogProbs) -> tuple[NDArray[np.void], list[bytes]]:
        settings = self._settings
        scores = (log_probs - log_probs.max(axis=1, keepdims=True)) * np.float32(settings.acoustic_scale)
        frames = np.arange(len(scores))
        silent = frames - np.maximum.accumulate(np.where(scores[:, BLANK] < 0, frames, 0))
        pauses = np.clip((np.roll(silent, 1) - settings.pause_frames) * settings.pause_cost, 0, 6).astype(np.float32)
        scores[:, 1:][scores[:, 1:] < -settings.faintest] = -np.inf
        scores[:, BLANK] -= settings.blank_cost
        scores = np.ascontiguousarray(scores, np.float32)
        graph = search(self._forest, self._model.lexicon.table, scores, pauses, self._weights)
        heard, said = best_reading(graph, scores)
        ends = np.cumsum(heard["length"])
        return heard, [said[end - length : end].tobytes() for end, length in zip(ends, heard["length"], strict=True)]
