"""Reads the likeliest words out of a search's graph, each with its probability among all the readings."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.speech.beam import BEGIN, STAY, Graph
from dimts.core.speech.kneser_ney import Floats

HEARD = np.dtype(
    [
        ("first", np.int32),  # the frame of its first phoneme
        ("last", np.int32),  # and of its last
        ("length", np.int32),  # in phonemes
        ("number", np.int32),  # in the lexicon
        ("posterior", np.float32),
        ("surprise", np.float32),  # to the language model, in nats
        ("strain", np.float32),  # how far the frames' scores for it are below their best
    ]
)
_SAME_PLACE = 6  # frames


@njit(cache=True, nogil=True)
def best_reading(graph: Graph, scores: Floats) -> tuple[NDArray[np.void], NDArray[np.uint8]]:
    """The words as `HEARD`, and their phonemes end to end."""
    tokens, arcs, states = graph
    keys, frames, chances = _word_ends(graph)
    words, said = np.zeros(len(scores) + 1, HEARD), np.empty(len(scores), np.uint8)
    word, phoneme, number = len(words), len(said), tokens[-1]["best"]
    while number >= 0:
        arc = arcs[number]
        if arc["kind"] != STAY and arc["frame"] < len(scores):
            phoneme -= 1
            said[phoneme] = arc["symbol"]
            words[word]["first"], words[word]["last"] = arc["frame"], max(words[word]["last"], arc["frame"])
            words[word]["length"] += 1
        if arc["frame"] < len(scores) and word < len(words):
            words[word]["strain"] -= scores[arc["frame"], arc["symbol"]]
        if arc["kind"] == BEGIN:
            word -= 1
            state = states[tokens[arc["source"]]["state"]]
            words[word]["number"], words[word]["surprise"] = state["word"], -state["word_score"] - state["end_score"]
            for end in range(len(keys)):
                if keys[end] == state["word_key"] and abs(frames[end] - arc["frame"]) <= _SAME_PLACE:
                    words[word]["posterior"] += chances[end]
        number = tokens[arc["source"]]["best"]
    return words[word:], said[phoneme:]


@njit(cache=True, nogil=True)
def _word_ends(graph: Graph) -> tuple[NDArray[np.uint64], NDArray[np.int32], Floats]:
    """The word, frame and probability of each arc that ends a word, from the last frame back."""
    tokens, arcs, states = graph
    keys, frames, chances = (
        np.empty(len(arcs), np.uint64),
        np.empty(len(arcs), np.int32),
        np.empty(len(arcs), np.float32),
    )
    through, count = np.zeros(len(tokens), np.float32), 0
    through[-1] = 1
    for number in range(len(arcs) - 1, -1, -1):
        arc = arcs[number]
        if through[arc["target"]] > 1e-5:
            chance = through[arc["target"]] * np.exp(arc["score"] - tokens[arc["target"]]["score"])
            through[arc["source"]] += chance
            if arc["kind"] == BEGIN:
                keys[count], frames[count] = states[tokens[arc["source"]]["state"]]["word_key"], arc["frame"]
                chances[count] = chance
                count += 1
    return keys[:count], frames[:count], chances[:count]
