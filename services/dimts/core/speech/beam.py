"""The beam search: frames of phoneme scores and a language model in, a graph of the likely readings out."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK
from dimts.core.speech.compiled import kernel, wide
from dimts.core.speech.kneser_ney import Floats
from dimts.core.speech.lexicon import WordTable
from dimts.core.speech.ngram_counts import Nodes
from dimts.core.speech.ngrams import Forest
from dimts.core.speech.word_states import NOTHING, States, end_score, ended, extended, next_score, room_for

# What an arc does: nothing new; a phoneme of the same word; a word's end and then a phoneme (or the clip's end).
STAY, CONTINUE, BEGIN = range(3)

TOKEN = np.dtype([("state", np.int32), ("held", np.int32), ("score", np.float32), ("best", np.int32)])
ARC = np.dtype([(name, np.int32) for name in ("source", "target", "frame", "kind", "symbol")] + [("score", np.float32)])
_BINS = 128
_SLACK = 1.0
_WORDS_A_SENTENCE = 16
_SENTENCE_PAUSE = 2.0  # a sentence may end where carrying a word on costs more than this


class Weights(NamedTuple):
    """Scores are in nats of the language model."""

    beam: int  # the most arcs kept in a frame
    width: float  # how far below the best an arc may be
    phoneme_bonus: float
    word_bonus: float
    pair_share: float
    unknown_cost: float
    whole_sentences: float  # the chance that a clip begins, or ends, with a sentence


class Graph(NamedTuple):
    """A token is a state of the language model at a frame. Its score sums its arcs, and the last token ends all."""

    tokens: NDArray[np.void]
    arcs: NDArray[np.void]  # in the order of their frames
    states: NDArray[np.void]


def search(forest: Forest, words: WordTable, scores: Floats, pauses: Floats, weights: Weights) -> Graph:
    """`pauses` is for each frame the cost of carrying a word on into it; where that is high, a sentence may end."""
    most = (len(scores) + 2) * weights.beam
    states = room_for(3 * most + 8, forest)
    tokens, arcs = np.empty(most + 3, TOKEN), np.empty(most + 3 * weights.beam * scores.shape[1], ARC)
    token_of, bins = np.zeros((len(states.rows), 2), np.int32), np.empty(_BINS + 1, np.int32)
    token_count, arc_count = _search(forest, words, states, scores, pauses, weights, tokens, arcs, token_of, bins)
    return Graph(tokens[:token_count], arcs[:arc_count], states.rows)


@kernel
def _search(
    forest: Forest,
    words: WordTable,
    states: States,
    scores: Floats,
    pauses: Floats,
    weights: Weights,
    tokens: NDArray[np.void],
    arcs: NDArray[np.void],
    token_of: Nodes,
    bins: Nodes,
) -> tuple[int, int]:
    within = ended(forest, states, wide(NOTHING))
    end_score(forest, words, states, within, weights.pair_share, weights.unknown_cost)
    _set_token(tokens[0], within, 0, np.log(1 - weights.whole_sentences), -1)
    _set_token(tokens[1], ended(forest, states, within), 0, np.log(weights.whole_sentences), -1)
    first, end, arc_count = wide(0), wide(2), wide(0)
    width = weights.width
    for frame in range(len(scores)):
        offered, best = _offer(
            forest, words, states, scores[frame], pauses[frame], weights, width, tokens, first, end, arcs, arc_count
        )
        least_bin = _cut(arcs, arc_count, offered, best, weights, bins)
        # The next frame's beam will fill about as far down as this one's, and arcs below that are wasted work.
        width = min(weights.width, weights.width * least_bin / _BINS + _SLACK)
        first, room = end, weights.beam - bins[_BINS]
        for number in range(arc_count, offered):
            arc = arcs[number]
            place = _bin(best - arc["score"], weights.width)
            if place > least_bin or place == _BINS or (place == least_bin and room == 0):
                continue
            room -= place == least_bin
            state = (
                arc["target"]
                if arc["kind"] == STAY
                else extended(forest, states, wide(arc["target"]), wide(arc["symbol"]))
            )
            held = int(arc["symbol"] != BLANK)
            if token_of[state, held] < first:
                token_of[state, held] = end
                _set_token(tokens[end], state, held, -np.inf, arc_count)
                end += 1
            arc["target"], arc["frame"] = token_of[state, held], frame
            arcs[arc_count] = arc
            _arrive(tokens, arcs, arc_count)
            arc_count += 1
    _set_token(tokens[end], within, 0, -np.inf, arc_count)
    for source in range(first, end):
        state, score, kind = wide(tokens[source]["state"]), tokens[source]["score"], STAY
        if states.rows[state]["symbol"] != BLANK:
            score += (
                end_score(forest, words, states, state, weights.pair_share, weights.unknown_cost) + weights.word_bonus
            )
            stop = end_score(forest, words, states, ended(forest, states, state), weights.pair_share, 0.0)
            score += np.log(1 - weights.whole_sentences + weights.whole_sentences * np.exp(stop) * _WORDS_A_SENTENCE)
            kind = BEGIN
        _set_arc(arcs[arc_count], source, end, kind, BLANK, score)
        arcs[arc_count]["frame"] = len(scores)
        _arrive(tokens, arcs, arc_count)
        arc_count += 1
    return end + 1, arc_count


@kernel
def _offer(
    forest: Forest,
    words: WordTable,
    states: States,
    scores: Floats,
    pause: float,
    weights: Weights,
    width: float,
    tokens: NDArray[np.void],
    first: int,
    end: int,
    arcs: NDArray[np.void],
    count: int,
) -> tuple[int, float]:
    """Append the arcs that leave one frame's tokens. For now an arc's target is the state that it goes on from."""
    count, best = _offer_stays(states, scores, tokens, first, end, arcs, count)
    loudest = wide(1)
    for phoneme in range(2, len(scores)):
        loudest = phoneme if scores[phoneme] > scores[loudest] else loudest
    for turn in range(1, len(scores)):
        phoneme = loudest if turn == 1 else 1 if turn == loudest else turn  # first, as it raises the bar for the rest
        for source in range(first, end if scores[phoneme] > -np.inf else first):
            token = tokens[source]
            state, heard = wide(token["state"]), token["score"] + scores[phoneme] + weights.phoneme_bonus
            last = states.rows[state]["symbol"]
            if heard < best - width or (token["held"] and last == phoneme):
                continue
            for boundaries in range(1 if last == BLANK else 3 if pause > _SENTENCE_PAUSE else 2):
                if boundaries:
                    heard += end_score(forest, words, states, state, weights.pair_share, weights.unknown_cost)
                    heard += weights.word_bonus * (boundaries == 1)
                    if heard < best - width:
                        break
                    state = ended(forest, states, state)
                score = heard + next_score(forest, states, state, phoneme) - pause * (not boundaries and last != BLANK)
                if score > best - width:
                    _set_arc(arcs[count], source, state, BEGIN if boundaries else CONTINUE, phoneme, score)
                    best, count = max(best, score), count + 1
    return count, best


@kernel
def _offer_stays(
    states: States, scores: Floats, tokens: NDArray[np.void], first: int, end: int, arcs: NDArray[np.void], count: int
) -> tuple[int, float]:
    best = -np.inf
    for source in range(first, end):
        token = tokens[source]
        for symbol in (BLANK, states.rows[token["state"]]["symbol"] if token["held"] else -1):
            if symbol >= 0 and scores[symbol] > -np.inf:
                _set_arc(arcs[count], source, token["state"], STAY, symbol, token["score"] + scores[symbol])
                best, count = max(best, arcs[count]["score"]), count + 1
    return count, best


@kernel
def _cut(arcs: NDArray[np.void], first: int, end: int, best: float, weights: Weights, bins: Nodes) -> int:
    """The bin of scores in which the beam fills. The last place of `bins` gets how many arcs are in better ones."""
    bins[:] = 0
    for number in range(first, end):
        bins[_bin(best - arcs[number]["score"], weights.width)] += 1
    place = better = 0
    while place < _BINS and better + bins[place] <= weights.beam:
        better += bins[place]
        place += 1
    bins[_BINS] = better
    return place


@kernel
def _bin(below: float, width: float) -> int:
    return int(min(max(below, 0.0) / width, 1.0) * _BINS)


@kernel
def _arrive(tokens: NDArray[np.void], arcs: NDArray[np.void], number: int) -> None:
    score, token = arcs[number]["score"], tokens[arcs[number]["target"]]
    if score > arcs[token["best"]]["score"]:
        token["best"] = number
    token["score"] = score if token["score"] == -np.inf else np.logaddexp(token["score"], score)


@njit(cache=True, inline="always")
def _set_token(token: np.void, state: int, held: int, score: float, best: int) -> None:
    token["state"], token["held"], token["score"], token["best"] = state, held, score, best


@njit(cache=True, inline="always")
def _set_arc(arc: np.void, source: int, target: int, kind: int, symbol: int, score: float) -> None:
    arc["source"], arc["target"], arc["kind"], arc["symbol"], arc["score"] = source, target, kind, symbol, score
