"""Packs examples into batches, splicing aligned words into sentences that nobody said.

There are few distinct sentences to train on, and a model that sees them whole learns them by heart.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from dimts.training.examples import Example

_BATCH_FRAMES = 480  # of each view
_ROW_FRAMES = (80, 120, 160, 240)
_MIXED_EXAMPLES = 6


@dataclass(frozen=True, slots=True)
class Piece:
    views: NDArray[np.float16]
    phonemes: bytes

    @property
    def frames(self) -> int:
        return int(self.views.shape[1])


@dataclass(frozen=True, slots=True)
class Batch:
    features: NDArray[np.float16]  # views, rows, frames, features
    labels: list[bytes]
    whole: list[Example]  # in place of pieces, the examples that have yet to be aligned
    frames: int  # of the examples that it used up


def batches(examples: Sequence[Example], splice_share: float, rng: Generator) -> Iterator[Batch]:
    """One pass. An example is shown whole until it has been aligned, and now and then after that."""
    waiting: dict[int, list[Example]] = {}
    pieces: deque[Piece] = deque()
    fresh: list[Piece] = []
    for number, index in enumerate(rng.permutation(len(examples))):
        example = examples[index]
        if example.cuts is None or rng.random() >= splice_share:
            alike = waiting.setdefault(round(np.log(example.frames) * 6), [])
            alike.append(example)
            if sum(other.frames for other in alike) + example.frames / 2 > _BATCH_FRAMES:
                yield _whole(alike, rng)
                alike.clear()
            continue
        fresh += _cut_up(example, example.cuts, rng)
        if number % _MIXED_EXAMPLES == 0:
            pieces.extend(fresh[index] for index in rng.permutation(len(fresh)))
            fresh.clear()
        while sum(piece.frames for piece in pieces) > 2 * _BATCH_FRAMES:
            yield from _spliced(pieces, rng)
    pieces.extend(fresh)
    while pieces:
        yield from _spliced(pieces, rng)
    yield from (_whole(alike, rng) for alike in waiting.values() if alike)


def _whole(examples: list[Example], rng: Generator) -> Batch:
    length = -(-max(example.frames for example in examples) // 8) * 8  # few shapes, so kernels are compiled once
    rows = [_stretched(example.views(), length, rng) for example in examples]
    labels = [b"".join(example.words) for example in examples]
    return Batch(np.stack(rows, axis=1), labels, list(examples), sum(example.frames for example in examples))


def _cut_up(example: Example, cuts: list[int], rng: Generator) -> list[Piece]:
    views = example.views()
    if not example.words:
        return [Piece(views, b"")]
    pieces, first = [], 0
    while first < len(example.words):
        last = min(len(example.words), first + int(rng.integers(1, 5)))
        pieces.append(Piece(views[:, cuts[first] : cuts[last]], b"".join(example.words[first:last])))
        first = last
    return pieces


def _spliced(pieces: deque[Piece], rng: Generator) -> Iterator[Batch]:
    """At most one batch. A row that would have to be stretched too far is dropped."""
    length = int(rng.choice(_ROW_FRAMES))
    rows: list[NDArray[np.float16]] = []
    labels, used = [], 0
    while pieces and len(rows) < _BATCH_FRAMES // length:
        row = [pieces.popleft()]
        while pieces and sum(piece.frames for piece in row) + 0.7 * pieces[0].frames < length:
            row.append(pieces.popleft())
        joined = np.concatenate([piece.views for piece in row], axis=1)
        used += joined.shape[1]
        if 0.6 * length < joined.shape[1] < 1.2 * length:
            rows.append(_stretched(joined, length, rng))
            labels.append(b"".join(piece.phonemes for piece in row))
    if rows:
        yield Batch(np.stack(rows, axis=1), labels, [], used)


def _stretched(views: NDArray[np.float16], length: int, rng: Generator) -> NDArray[np.float16]:
    """Brought to `length` frames, with a few short spans of each view hidden."""
    row = views[:, np.linspace(0, views.shape[1] - 1, length).round().astype(int)]
    for view in row:
        for start in rng.integers(length, size=rng.binomial(length, 0.04)):
            view[start : start + rng.integers(1, 4)] = 0
    return row
