"""Forced alignment: where in the frames each phoneme of a known text was said."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK


def align(log_probs: NDArray[np.float32], phonemes: bytes) -> NDArray[np.int32] | None:
    """The first frame of each phoneme on the likeliest CTC path, or None if the frames are too few."""
    states = np.full(2 * len(phonemes) + 1, BLANK, np.int64)
    states[1::2] = np.frombuffer(phonemes, np.uint8)
    frames: NDArray[np.int32] = _viterbi(log_probs, states)
    return frames if len(frames) == len(phonemes) else None


@njit(cache=True, nogil=True)
def _viterbi(log_probs: NDArray[np.float32], states: NDArray[np.int64]) -> NDArray[np.int32]:
    score = np.full(len(states), -np.inf)
    score[0] = 0
    moved = np.zeros((len(log_probs), len(states)), np.uint8)
    for frame in range(len(log_probs)):
        for state in range(len(states) - 1, -1, -1):
            reach = 2 if state >= 2 and states[state] != states[state - 2] else min(state, 1)
            best = score[state]
            for step in range(1, reach + 1):
                if score[state - step] > best:
                    best, moved[frame, state] = score[state - step], step
            score[state] = best + log_probs[frame, states[state]]
    state = len(states) - 1
    if state and score[state - 1] > score[state]:
        state -= 1
    first = np.empty(len(states) // 2 if score[state] > -np.inf else 0, np.int32)
    for frame in range(len(log_probs) - 1 if len(first) else -1, -1, -1):
        if state % 2:
            first[state // 2] = frame
        state -= moved[frame, state]
    return first
