"""Modified Kneser-Ney smoothing, and pruning that suits it.

An n-gram that is left out hands its count back to its suffix, so that short n-grams, which Kneser-Ney otherwise
trains only for the unseen, stay right for what they must now predict (Siivola, Hirsimäki and Virpioja, 2007).
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dimts.core.speech.ngram_counts import Counts, Nodes

Floats = NDArray[np.float32]

_USUAL_DISCOUNTS = (0.0, 0.7, 1.2, 1.6)  # of counts 0, 1, 2 and more, where a text is too short to estimate them


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    counts: Counts
    probability: Floats  # of the n-gram's last symbol, after the others
    backoff: Floats  # what the n-gram, as a context, leaves for its suffix to share out


def estimate(counts: Counts, most: int | None = None) -> Estimate:
    """Probabilities for the `most` n-grams that tell most."""
    own, totals = _own_counts(counts.count, counts.parent, counts.suffix)
    discounts = np.array([_USUAL_DISCOUNTS, *(_discounts(counts, own, totals, n) for n in range(len(counts.orders)))])
    probability, backoff = _interpolate(own, totals, counts.parent, counts.suffix, counts.starts, discounts)
    if most is None or len(own) <= most:
        return Estimate(counts, probability, backoff)
    del own, totals
    worth = _worth(counts.count, counts.parent, counts.suffix, probability, backoff)
    del probability, backoff
    worth[: counts.starts[2]] = np.inf
    counts = counts.only((worth > np.partition(worth, -most - 1)[-most - 1]) | np.isinf(worth))
    own, totals = _own_counts(counts.count, counts.parent, counts.suffix)
    return Estimate(counts, *_interpolate(own, totals, counts.parent, counts.suffix, counts.starts, discounts))


def _discounts(counts: Counts, own: Nodes, totals: Nodes, shorter: int) -> tuple[float, ...]:
    """Chen and Goodman's estimate for the n-grams of length `shorter` + 1, taking those cut off as seen once."""
    nodes, contexts = counts.orders[shorter], slice(*counts.starts[shorter : shorter + 2])
    seen = np.bincount(np.minimum(own[nodes], 5), minlength=6).astype(float)
    seen[1] += totals[contexts].sum() - own[nodes].sum()
    if seen[1:5].min() < 20:
        return _USUAL_DISCOUNTS
    scale = seen[1] / (seen[1] + 2 * seen[2])
    return (0.0, *(np.clip(k - (k + 1) * scale * seen[k + 1] / seen[k], 0.25 * k, 0.98 * k) for k in (1, 2, 3)))


@njit(cache=True, nogil=True)
def _own_counts(count: Nodes, parent: Nodes, suffix: Nodes) -> tuple[Nodes, Nodes]:
    """Each n-gram's count, in which a longer n-gram that ends in it counts once; and each context's total of those."""
    own, totals = count.copy(), count.copy()
    for node in range(1, len(count)):
        if parent[node]:
            own[suffix[node]] -= count[node] - 1
            totals[suffix[parent[node]]] -= count[node] - 1
    return own, totals


@njit(cache=True, nogil=True)
def _interpolate(
    own: Nodes, totals: Nodes, parent: Nodes, suffix: Nodes, starts: NDArray[np.int64], discounts: NDArray[np.float64]
) -> tuple[Floats, Floats]:
    probability, backoff = np.empty(len(own), np.float32), np.ones(len(own), np.float32)
    probability[0] = 1 / (starts[2] - starts[1])
    for order in range(1, len(starts) - 1):
        node = starts[order]
        while node < starts[order + 1]:
            context, end, spent = parent[node], node, 0.0
            total = max(totals[context], 1)
            while end < starts[order + 1] and parent[end] == context:
                spent += own[end] - discounts[order, min(own[end], 3)]
                end += 1
            backoff[context] = 1 - spent / total
            for child in range(node, end):
                direct = (own[child] - discounts[order, min(own[child], 3)]) / total
                probability[child] = direct + backoff[context] * probability[suffix[child]]
            node = end
    return probability, backoff


@njit(cache=True, nogil=True)
def _worth(count: Nodes, parent: Nodes, suffix: Nodes, probability: Floats, backoff: Floats) -> Floats:
    """The likelihood that the text would lose without each n-gram, or without any other that rests on it."""
    worth = np.zeros(len(count), np.float32)
    for node in range(len(count) - 1, 0, -1):
        shorter = probability[suffix[node]]
        freed = probability[node] - backoff[parent[node]] * shorter
        loss = (count[node] - 0.7) * np.log(probability[node] / ((backoff[parent[node]] + freed) * shorter))
        worth[node] = max(worth[node], loss)
        worth[parent[node]] = max(worth[parent[node]], worth[node])
        worth[suffix[node]] = max(worth[suffix[node]], worth[node])
    return worth
