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

_MOST_PAUSE_COST = 8.0


@dataclass(frozen=True, slots=True)
class Settings:
    """Costs and bonuses are in nats of the language model. benchmarks/decoder_settings.py derives the defaults."""

    acoustic_scale: float = 0.95
    blank_cost: float = 0.8  # a model that is unsure says "nothing new", which drops phonemes
    rarity_bonus: float = 0.8  # for each nat of a phoneme's rarity, which both models would otherwise charge for
    phoneme_bonus: float = 1.9
    word_bonus: float = 0.7
    pair_share: float = 0.5  # of the word bigram model, beside the phoneme model
    unknown_cost: float = 0.5  # of a word that is not in the lexicon
    pause_frames: int = 4  # a longer silence suggests a word's end
    pause_cost: float = 0.7  # for each further frame of it, of carrying the word on
    whole_sentences: float = 0.6  # the chance that a clip begins, or ends, with a sentence
    beam: int = 96  # the most arcs kept in a frame
    width: float = 10.5  # how far below the best an arc may be
    faintest: float = 7.5  # how far below its frame's best a phoneme may be
    # The logistic weights of `Reading.evidence`
    confidence: tuple[float, ...] = (-1.12, 0.3, 1.6, -1.19, -0.97, -0.84, 0.41)


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    heard: NDArray[np.void]  # of `readings.HEARD`
    sounds: list[bytes]

    @property
    def evidence(self) -> NDArray[np.float64]:
        """For each word, what tells whether it is right."""
        posterior, length = np.clip(self.heard["posterior"], 0.002, 0.998), self.heard["length"]
        places = np.arange(len(length))
        nearness = 0.7 ** np.abs(places[:, None] - places)
        return np.column_stack(
            [
                np.ones(len(length)),
                np.log(posterior / (1 - posterior)),
                nearness @ posterior / nearness.sum(axis=1),
                self.heard["number"] < 0,
                self.heard["surprise"] / 10,
                self.heard["strain"] / length,
                np.log(length),
            ]
        )


class Decoder:
    def __init__(
        self, language_model: LanguageModel, favoured: Sequence[str] = (), settings: Settings | None = None
    ) -> None:
        self._lexicon = language_model.lexicon
        self._forest = favouring(language_model.forest, favoured)
        self._favoured = favoured_forms(favoured)
        self._settings = settings = settings or Settings()
        self._weights = Weights(settings.beam, *(float(getattr(settings, name)) for name in Weights._fields[1:]))
        rarity = -np.log(self._lexicon.phoneme_shares())
        self._bonuses = (settings.rarity_bonus * (rarity - np.exp(-rarity) @ rarity)).astype(np.float32)
        self._bonuses[BLANK] = -settings.blank_cost

    def words(self, log_probs: LogProbs, start_ms: int) -> list[Word]:
        """For a clip that is cut at pauses. Safe from several threads at once."""
        reading = self.reading(log_probs)
        confidences = 1 / (1 + np.exp(-np.clip(reading.evidence @ self._settings.confidence, -7, 7)))
        starts, ends = (start_ms + FRAME_MS * frames for frames in (reading.heard["first"], reading.heard["last"] + 1))
        texts = (self._favoured.get(sound) or usual_spelling(self._lexicon, sound) for sound in reading.sounds)
        return list(map(Word, texts, starts.tolist(), ends.tolist(), confidences.round(3).tolist()))

    def reading(self, log_probs: LogProbs) -> Reading:
        settings = self._settings
        scores = np.ascontiguousarray(
            np.nan_to_num(log_probs, nan=-99, neginf=-99) * settings.acoustic_scale, np.float32
        )
        scores += self._bonuses
        scores -= scores.max(axis=1, keepdims=True)
        frames = np.arange(len(scores))
        silent = frames - np.maximum.accumulate(np.where(scores[:, BLANK] < 0, frames, 0))
        pauses = np.clip((np.roll(silent, 1) - settings.pause_frames) * settings.pause_cost, 0, _MOST_PAUSE_COST)
        scores[:, 1:][scores[:, 1:] < -settings.faintest] = -np.inf  # the blank stays, so there is always a way on
        graph = search(self._forest, self._lexicon.table, scores, pauses.astype(np.float32), self._weights)
        heard, said = best_reading(graph, scores)
        ends = np.cumsum(heard["length"])
        return Reading(
            heard, [said[end - size : end].tobytes() for end, size in zip(ends, heard["length"], strict=True)]
        )
