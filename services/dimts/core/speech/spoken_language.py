"""Whether what the bundled model heard is Amharic."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.speech.acoustic import LogProbs


@dataclass(frozen=True, slots=True)
class Evidence:
    phonemes: int
    score: float  # for each phoneme; higher is more like Amharic

    @property
    def may_be_amharic(self) -> bool:
        return bool(self.score > np.log(0.6))

    @property
    def clear(self) -> bool:
        return bool(self.score > np.log(0.8))


def amharic_chances(evidence: Sequence[Evidence], gaps: NDArray[np.float64], *, expected: bool) -> NDArray[np.float64]:
    return np.array(amharic_clips(evidence), float)


def weigh(log_probs: LogProbs) -> Evidence:
    """The evidence of one clip."""
    said = log_probs[log_probs.argmax(axis=1) != BLANK]
    return Evidence(len(said), float(said.max(axis=1).mean()) if len(said) else 0.0)


def amharic_clips(evidence: Sequence[Evidence]) -> list[bool]:
    """For a recording's consecutive clips, which to index. In doubt a clip is kept."""
    return [bool(clip.score > np.log(0.6)) for clip in evidence]
