"""Whether what the bundled model heard is Amharic.

Everyday talk sounds far less like written Amharic than read news does. So the cut lies just above what other
languages score, and whatever is above it counts as Amharic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.speech import bundled
from dimts.core.speech.acoustic import FRAME_MS, LogProbs
from dimts.core.speech.phonotactics import Sounds, tables

CUTS = bundled.FOLDER / "language-cuts.json"

_RIVAL_WEIGHT = 0.25  # what speaks against Tigrinya also speaks a little against any other language
_TIGRINYA_CUT = -0.1
_NATS_PER_PHONEME = 0.5  # for each unit of score beyond a cut; neighbouring n-grams are far from independent
_SURE_NATS = 12.0
_SLOWEST_PHONEMES_PER_SECOND = 3  # the model hears few phonemes in a language that lacks Amharic's
_NATS_PER_MISSING_PHONEME = 0.15
_PRIOR = 0.7
_SECONDS_PER_SWITCH = 150  # how long one language is expected to go on
_KEPT_CHANCE = 0.3


class Cuts(msgspec.Struct, frozen=True):
    """Scores, which belong to one acoustic model. benchmarks/spoken_language.py derives them."""

    model: str  # a digest of its trained part
    lenient: float  # where Amharic is expected
    usual: float
    clear: float  # beyond doubt


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one stretch of speech says about its language."""

    seconds: float
    phonemes: int
    score: float  # for each phoneme; higher is more like Amharic
    against_tigrinya: float  # likewise; below 0 is more like Tigrinya

    @property
    def clear(self) -> bool:
        return self.score > cuts().clear and self.against_tigrinya > 0 and self.log_odds(expected=False) > 1

    @property
    def may_be_amharic(self) -> bool:
        return self.log_odds(expected=True) > 0

    def log_odds(self, *, expected: bool) -> float:
        cut = cuts().lenient if expected else cuts().usual
        beyond = min(self.score - cut, self.against_tigrinya - _TIGRINYA_CUT)
        missing = max(0.0, _SLOWEST_PHONEMES_PER_SECOND * self.seconds - self.phonemes)
        nats = _NATS_PER_PHONEME * self.phonemes * beyond - _NATS_PER_MISSING_PHONEME * missing
        return max(-_SURE_NATS, min(_SURE_NATS, nats))


@cache
def cuts() -> Cuts:
    return msgspec.json.decode(CUTS.read_bytes(), type=Cuts)


def weigh(log_probs: LogProbs) -> Evidence:
    """The evidence of one clip."""
    sounds = Sounds.heard(log_probs)
    against_tigrinya = sounds.fit(tables()["amharic_rival"]) - sounds.fit(tables()["tigrinya"])
    score = sounds.fit(tables()["amharic"]) + _RIVAL_WEIGHT * against_tigrinya
    return Evidence(len(log_probs) * FRAME_MS / 1000, len(sounds), score, against_tigrinya)


def amharic_clips(evidence: Sequence[Evidence]) -> list[bool]:
    """For the consecutive clips of a kept recording, which to index. In doubt a clip is kept."""
    middles = np.cumsum([clip.seconds for clip in evidence]) - [clip.seconds / 2 for clip in evidence]
    return [bool(chance > _KEPT_CHANCE) for chance in amharic_chances(evidence, middles, expected=True)]


def amharic_chances(
    evidence: Sequence[Evidence], seconds: NDArray[np.float64], *, expected: bool
) -> NDArray[np.float64]:
    """The chance that each stretch is Amharic, given when each was said: a language tends to go on."""
    own = [np.exp(stretch.log_odds(expected=expected)) for stretch in evidence]
    stays = np.exp(-np.diff(seconds) / _SECONDS_PER_SWITCH)
    odds = _PRIOR / (1 - _PRIOR) * np.array(own) * _carried(own, stays) * _carried(own[::-1], stays[::-1])[::-1]
    return np.asarray(odds / (1 + odds))


def _carried(own: Sequence[float], stays: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each stretch, by what factor all those before it change its odds."""
    factors = np.ones(len(own))
    for number, stay in enumerate(stays):
        odds = _PRIOR / (1 - _PRIOR) * own[number] * factors[number]
        chance = stay * odds / (1 + odds) + (1 - stay) * _PRIOR
        factors[number + 1] = chance / (1 - chance) * (1 - _PRIOR) / _PRIOR
    return factors
