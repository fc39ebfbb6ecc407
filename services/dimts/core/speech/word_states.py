"""The language model as an automaton, whose states are made as a search first needs them.

Within a word the states form a tree. At a word's end, histories that the model cannot tell apart meet in one state.
The trees of the forest are mixed word by word: a name that only one of them knows pays that tree's share once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BOUNDARY
from dimts.core.speech.compiled import kernel, wide
from dimts.core.speech.corpus import END
from dimts.core.speech.kneser_ney import Floats
from dimts.core.speech.lexicon import EMPTY_KEY, UNKNOWN, WordTable, extended_key, find_word, word_chance
from dimts.core.speech.ngram_counts import Nodes
from dimts.core.speech.ngrams import LONGEST, Forest, advance, chance

NOTHING = 0  # the state before any text

STATE = np.dtype(
    [
        ("name", np.uint64),  # what makes the state itself
        ("word_key", np.uint64),  # of the word so far
        ("word_score", np.float32),  # its log probability by phonemes
        ("parent", np.int32),
        ("symbol", np.int32),
        ("before", np.int32),  # the word before
        ("word", np.int32),  # this one, if it ended here; set with `end_score`
        ("end_score", np.float32),  # of ending the word here; NaN until asked for
        ("ended", np.int32),  # the state that follows that; NOTHING until asked for
    ],
    align=True,
)


class States(NamedTuple):
    rows: NDArray[np.void]
    contexts: Nodes  # states, trees, LONGEST + 1
    shares: Floats  # states, trees: given the word so far
    slots: Nodes  # open addressing, from a name to its state
    used: Nodes  # one number


def room_for(most: int, forest: Forest) -> States:
    trees = len(forest.roots)
    contexts, shares = np.empty((most, trees, LONGEST + 1), np.int32), np.empty((most, trees), np.float32)
    states = States(
        np.empty(most, STATE), contexts, shares, np.zeros(1 << most.bit_length(), np.int32), np.ones(1, np.int32)
    )
    states.rows[NOTHING] = (0, 0, 0, NOTHING, BOUNDARY, UNKNOWN, UNKNOWN, 0, NOTHING)
    contexts[NOTHING], shares[NOTHING] = 0, forest.shares
    return states


@kernel
def next_score(forest: Forest, states: States, state: int, symbol: int) -> float:
    total = 1e-30
    for tree in range(len(forest.roots)):
        if states.shares[state, tree] > 1e-4:
            total += states.shares[state, tree] * chance(forest, tree, states.contexts[state, tree], symbol)
    return float(np.log(np.float32(total)))


@kernel
def extended(forest: Forest, states: States, state: int, phoneme: int) -> int:
    """The state after one more phoneme of the same word."""
    name = extended_key(states.rows[state]["name"], phoneme)
    slot = _slot(states, name)
    if states.slots[slot]:
        return int(states.slots[slot])
    new, old, total = states.used[0], states.rows[state], 0.0
    for tree in range(len(forest.roots)):
        share = states.shares[state, tree] * chance(forest, tree, states.contexts[state, tree], phoneme)
        states.shares[new, tree] = share
        total += share
        advance(forest, tree, states.contexts[state, tree], phoneme, states.contexts[new, tree])
    for tree in range(len(forest.roots)):
        states.shares[new, tree] /= total
    row = _claim(states, slot, name, state, phoneme, old["before"])
    row["word_key"], row["word_score"] = extended_key(old["word_key"], phoneme), old["word_score"] + np.log(total)
    return int(new)


@kernel
def end_score(
    forest: Forest, words: WordTable, states: States, state: int, pair_share: float, unknown_cost: float
) -> float:
    """The score of a boundary, corrected by what is known of the whole word. After a boundary, it ends a sentence."""
    row = states.rows[state]
    if np.isnan(row["end_score"]):
        row["word"] = find_word(words, row["word_key"])
        score = next_score(forest, states, state, wide(BOUNDARY))
        by_phonemes = np.exp(max(np.float64(row["word_score"]) + score, -600.0))
        by_pairs = word_chance(words, row["before"], row["word"], by_phonemes)
        score += np.log(1 - pair_share + pair_share * by_pairs / by_phonemes)
        row["end_score"] = score - unknown_cost * (row["word"] == UNKNOWN)
    return float(row["end_score"])


@kernel
def ended(forest: Forest, states: States, state: int) -> int:
    """The state after a boundary. `end_score` must have been asked for."""
    old = states.rows[state]
    if old["ended"] == NOTHING:
        new, name = states.used[0], extended_key(old["word_key"], wide(BOUNDARY))
        for tree in range(len(forest.roots)):
            context = states.contexts[new, tree]
            advance(forest, tree, states.contexts[state, tree], wide(BOUNDARY), context)
            states.shares[new, tree] = forest.shares[tree]
            name = extended_key(name, context[context[0]] if old["word"] != END else 0)
        slot = _slot(states, name)
        if not states.slots[slot]:
            row = _claim(states, slot, name, wide(NOTHING), wide(BOUNDARY), old["word"])
            row["word_key"], row["word_score"] = EMPTY_KEY, 0
        old["ended"] = states.slots[slot]
    return int(old["ended"])


@kernel
def _slot(states: States, name: np.uint64) -> int:
    slot = wide(name >> np.uint64(1)) & (len(states.slots) - 1)
    while states.slots[slot] and states.rows[states.slots[slot]]["name"] != name:
        slot = (slot + 1) & (len(states.slots) - 1)
    return int(slot)


@kernel
def _claim(states: States, slot: int, name: np.uint64, parent: int, symbol: int, before: int) -> np.void:
    states.slots[slot] = states.used[0]
    row: np.void = states.rows[states.used[0]]
    states.used[0] += 1
    row["name"], row["parent"], row["symbol"], row["before"] = name, parent, symbol, before
    row["end_score"], row["ended"] = np.nan, NOTHING
    return row
