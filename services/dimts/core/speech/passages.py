"""Joins what a model heard in each clip into passages, which are read as one.

A word that straddles a cut between clips is whole again here, so none is lost or doubled.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from dimts.core.speech.engine import Scores

_LONG_PAUSE_MS = 700  # between clips, which already hold some of the silence
_LONGEST_MS = 40_000


def passages(heard: Iterable[tuple[int, Scores]], frame_ms: int, blank: int) -> Iterator[tuple[int, Scores]]:
    """Both take and give the start in milliseconds, and the frames from there on."""
    start_ms, held = 0, None
    for clip_start_ms, scores in heard:
        if held is not None and (gap_ms := clip_start_ms - start_ms - len(held) * frame_ms) < _LONG_PAUSE_MS:
            silence = np.full((gap_ms // frame_ms, scores.shape[1]), -30, np.float32)
            silence[:, blank] = 0
            held = np.concatenate([held, silence, scores])
        else:
            if held is not None:
                yield start_ms, held
            start_ms, held = clip_start_ms, scores
        if len(held) * frame_ms > _LONGEST_MS:
            cut = _quietest(held, blank)
            yield start_ms, held[:cut]
            start_ms, held = start_ms + cut * frame_ms, held[cut:]
    if held is not None:
        yield start_ms, held


def _quietest(scores: Scores, blank: int) -> int:
    """The middle of the longest run of blanks in the last three quarters."""
    sounds = np.flatnonzero(scores.argmax(axis=1) != blank)
    sounds = sounds[sounds >= len(scores) // 4]
    if len(sounds) < 2:
        return len(scores) // 4
    longest = int(np.diff(sounds).argmax())
    return int(sounds[longest] + sounds[longest + 1] + 1) // 2
