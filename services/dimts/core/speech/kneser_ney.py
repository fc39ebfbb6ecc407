"""Kneser-Ney smoothing, and pruning that suits it.

An n-gram that is left out hands its count back to its suffix, so that short n-grams, which Kneser-Ney otherwise
trains only for the unseen, stay right for what they must now predict.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.speech.ngram_counts import Counts, Nodes

Floats = NDArray[np.float32]

# A count c is lessened by about 0.9 * c ** 0.58. Words come in bursts, so a text's counts promise more than another
# text keeps: on held-out sentences this beats the usual three discounts, which are estimated from the text itself.
_DISCOUNT, _DISCOUNT_AN_ORDER, _MOST_DISCOUNT, _POWER = 0.88, 0.008, 0.96, 0.58
_WORTH_AN_ORDER = 0.75  # a long n-gram is less likely to come again


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    counts: Counts
    probability: Floats  # of the n-gram's last symbol, after the others
    backoff: Floats  # what the n-gram, as a context, leaves for its suffix to share out


def estimate(counts: Counts, most: int | None = None) -> Estimate:
    """Probabilities for the `most` n-grams that tell most, and for every single symbol."""
    if most is not None and len(counts.count) > most:
        tree = counts.count, counts.parent, counts.suffix, counts.starts
        worth = _worth(*tree, *_interpolate(*tree))
        worth[: counts.starts[2]] = np.inf
        counts = counts.only((worth > np.partition(worth, -most - 1)[-most - 1]) | np.isinf(worth))
    return Estimate(counts, *_interpolate(counts.count, counts.parent, counts.suffix, counts.starts))


@njit(cache=True, nogil=True)
def _interpolate(count: Nodes, parent: Nodes, suffix: Nodes, starts: NDArray[np.int64]) -> tuple[Floats, Floats]:
    own, totals = count.copy(), count.copy()  # a longer n-gram that ends in this one counts once in these
    for node in range(starts[2], len(count)):
        own[suffix[node]] -= count[node] - 1
        totals[suffix[parent[node]]] -= count[node] - 1
    probability, backoff = np.empty(len(own), np.float32), np.ones(len(own), np.float32)
    probability[0] = 1 / (starts[2] - starts[1])
    for order in range(1, len(starts) - 1):
        discount = min(_DISCOUNT + _DISCOUNT_AN_ORDER * order, _MOST_DISCOUNT)
        node = starts[order]
        while node < starts[order + 1]:
            context, end, spent = parent[node], node, 0.0
            while end < starts[order + 1] and parent[end] == context:
                taken = discount if own[end] == 1 else discount * own[end] ** _POWER
                probability[end] = (own[end] - taken) / max(totals[context], 1)
                spent += probability[end]
                end += 1
            backoff[context] = 1 - spent
            for child in range(node, end):
                probability[child] += backoff[context] * probability[suffix[child]]
            node = end
    return probability, backoff


@njit(cache=True, nogil=True)
def _worth(
    count: Nodes, parent: Nodes, suffix: Nodes, starts: NDArray[np.int64], probability: Floats, backoff: Floats
) -> Floats:
    """The likelihood that a new text would lose without each n-gram, or without any other that rests on it."""
    worth = np.zeros(len(count), np.float32)
    for order in range(len(starts) - 2, 0, -1):
        recurring = _WORTH_AN_ORDER**order
        for node in range(starts[order], starts[order + 1]):
            shorter = probability[suffix[node]]
            freed = probability[node] - backoff[parent[node]] * shorter
            loss = np.log(probability[node] / ((backoff[parent[node]] + freed) * shorter))
            worth[node] = max(worth[node], recurring * (count[node] - 0.7) * loss)
            worth[parent[node]] = max(worth[parent[node]], worth[node])
            worth[suffix[node]] = max(worth[suffix[node]], worth[node])
    return worth
