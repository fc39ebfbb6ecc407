"""Phoneme n-gram models as compact trees, several side by side, and the walk through them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BOUNDARY
from dimts.core.speech.compiled import kernel, wide
from dimts.core.speech.kneser_ney import Estimate, Floats
from dimts.core.speech.ngram_counts import Nodes

Bytes = NDArray[np.uint8]

LONGEST = 24  # the highest order
ROOT = 255  # a root's symbol, which no search matches

# Probabilities are kept in steps that are fine near certainty, where most phonemes are.
_STEPS = 14.0
_PROBABILITY = np.exp(-((np.arange(256) / _STEPS) ** 2)).astype(np.float32)
_LEAST_LIKELY = 63


class Tree(NamedTuple):
    """One model as it is stored. Nodes are ordered by length, then parent, then symbol."""

    symbol: Bytes
    children: Bytes  # how many
    probability: Bytes
    backoff: Bytes


class Forest(NamedTuple):
    """Trees end to end, ready to walk."""

    symbol: Bytes
    first_child: Nodes  # a node's children end where the next node's begin
    probability: Bytes
    backoff: Bytes
    roots: Nodes
    shares: Floats  # of each tree in the mixture


def tree_of(model: Estimate) -> Tree:
    symbol = model.counts.symbol.astype(np.uint8)
    symbol[0] = ROOT
    children = np.zeros(len(symbol), np.uint8)
    np.add.at(children, model.counts.parent[1:], np.uint8(1))
    return Tree(symbol, children, _quantised(model.probability), _quantised(model.backoff))


def forest_of(trees: Sequence[Tree], shares: Sequence[float]) -> Forest:
    joined = trees[0] if len(trees) == 1 else map(np.concatenate, zip(*trees, strict=True))
    symbol, children, probability, backoff = joined
    roots = np.flatnonzero(symbol == ROOT).astype(np.int32)
    first_child = np.ones(len(symbol) + 1, np.int32)
    first_child[1:] = children
    first_child[roots[1:]] += 1
    np.cumsum(first_child, dtype=np.int32, out=first_child)
    return Forest(symbol, first_child, probability, backoff, roots, np.array(shares, np.float32))


def trees_of(forest: Forest) -> list[Tree]:
    children = np.diff(forest.first_child).astype(np.uint8)
    children[forest.roots[1:] - 1] = 0
    columns = (forest.symbol, children, forest.probability, forest.backoff)
    return [Tree(*parts) for parts in zip(*(np.split(column, forest.roots[1:]) for column in columns), strict=True)]


def _quantised(probability: Floats) -> Bytes:
    steps = np.rint(_STEPS * np.sqrt(np.abs(np.log(probability))))
    return np.asarray(np.minimum(steps, _LEAST_LIKELY), np.uint8)


# A context is a row of nodes: at place n, the node of the last n symbols. Place 0 holds how many there are.


@kernel
def _child(forest: Forest, node: int, symbol: int) -> int:
    first, end = forest.first_child[node], forest.first_child[node + 1]
    for child in range(min(first + symbol, end - 1), first - 1, -1):  # symbols are distinct, so it is no further on
        if forest.symbol[child] <= symbol:
            return child if forest.symbol[child] == symbol else 0
    return 0


@kernel
def chance(forest: Forest, tree: int, context: Nodes, symbol: int) -> float:
    """The probability of the next symbol."""
    left = 1.0
    for length in range(context[0], 0, -1):
        child = _child(forest, context[length], symbol)
        if child:
            return float(left * _PROBABILITY[forest.probability[child]])
        left *= _PROBABILITY[forest.backoff[context[length]]]
    return float(left * _PROBABILITY[forest.probability[forest.roots[tree] + 1 + symbol]])


@kernel
def advance(forest: Forest, tree: int, context: Nodes, symbol: int, after: Nodes) -> None:
    """Write to `after` the context that follows the symbol."""
    length, node = 0, forest.roots[tree] + 1 + symbol
    while node and forest.first_child[node] < forest.first_child[node + 1]:
        length += 1
        after[length] = node
        node = _child(forest, context[length], symbol) if length <= context[0] else 0
    after[0] = length


@njit(cache=True, nogil=True)
def walk(forest: Forest, text: Bytes) -> tuple[Floats, Floats]:
    """Under each tree: the log probability of each symbol of a text, and the probability that a boundary follows it."""
    scores = np.empty((len(text), len(forest.roots)), np.float32)
    boundaries = np.empty_like(scores)
    for tree in range(len(forest.roots)):
        context, after = np.zeros(LONGEST + 1, np.int32), np.zeros(LONGEST + 1, np.int32)
        for place in range(len(text)):
            scores[place, tree] = np.log(chance(forest, tree, context, wide(text[place])))
            advance(forest, tree, context, wide(text[place]), after)
            context, after = after, context
            boundaries[place, tree] = chance(forest, tree, context, wide(BOUNDARY))
    return scores, boundaries
