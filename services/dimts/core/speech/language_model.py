"""The language model: n-grams over phonemes and a word boundary, open to any word, and a lexicon of known ones."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK, BOUNDARY, COUNT, SYMBOLS
from dimts.core.domain.errors import UnreadableError
from dimts.core.speech import bundled
from dimts.core.speech.beam import Weights, search
from dimts.core.speech.corpus import Corpus
from dimts.core.speech.kneser_ney import estimate
from dimts.core.speech.lexicon import Lexicon
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.core.speech.ngrams import Forest, Tree, forest_of, tree_of, trees_of, walk

FORMAT = 1
BUNDLED = bundled.FOLDER / "language-model.npz"

_SCORING = Weights(
    beam=6, width=8.0, phoneme_bonus=0.0, word_bonus=0.0, pair_share=0.0, unknown_cost=0.0, whole_sentences=0.1
)


@dataclass(frozen=True, slots=True)
class Shape:
    order: int = 14  # in phonemes and boundaries
    most_ngrams: int = 10_000_000  # those that tell least are pruned
    least_count: int = 2  # of an n-gram longer than `whole_order`
    whole_order: int = 9

    @property
    def cutoffs(self) -> list[int]:
        return [1 if length <= self.whole_order else self.least_count for length in range(2, self.order + 1)]


class _Header(msgspec.Struct):
    format: int
    phonemes: str = ""
    name: str = ""
    shares: list[float] = []


@dataclass(frozen=True, slots=True, eq=False)
class LanguageModel:
    name: str  # a label and a digest of the content
    forest: Forest
    lexicon: Lexicon

    @classmethod
    def from_sentences(cls, sentences: Iterable[str], name: str = "text", order: int = 7) -> Self:
        """A small model. Numbers and abbreviations must be spelled out already."""
        return cls.from_corpus(Corpus.of(sentences), name, Shape(order))

    @classmethod
    def from_corpus(cls, corpus: Corpus, name: str, shape: Shape) -> Self:
        tree = tree_of(estimate(count_ngrams(corpus.phonemes(), COUNT, shape.cutoffs), shape.most_ngrams))
        return cls._named(name, forest_of([tree], [1]), Lexicon.of(corpus))

    @classmethod
    def _named(cls, label: str, forest: Forest, lexicon: Lexicon) -> Self:
        digest = hashlib.sha256()
        for column in (*forest, lexicon.table.counts):
            digest.update(column.data)
        return cls(f"{label}-{digest.hexdigest()[:8]}", forest, lexicon)

    def mixed(self, other: Self, share: float, name: str) -> Self:
        """With `share` of the other model."""
        shares = [*self.forest.shares * (1 - share), *other.forest.shares * share]
        forest = forest_of([*trees_of(self.forest), *trees_of(other.forest)], shares)
        return self._named(name, forest, self.lexicon.merged(other.lexicon))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                header = msgspec.json.decode(stored["header"].tobytes(), type=_Header)
                if (header.format, header.phonemes) != (FORMAT, SYMBOLS):
                    raise UnreadableError(f"the language model {path} is from another version of dimts; build it again")
                forest = forest_of([Tree(*(stored[name] for name in Tree._fields))], header.shares)
                return cls(header.name, forest, Lexicon(stored))
        except OSError as error:
            raise UnreadableError(f"cannot read the language model {path}: {error.strerror}") from error
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
            raise UnreadableError(f"{path} is damaged, or is not a language model from `dimts lm`") from error

    def save(self, path: Path) -> None:
        header = msgspec.json.encode(_Header(FORMAT, SYMBOLS, self.name, self.forest.shares.tolist()))
        columns = map(np.concatenate, zip(*trees_of(self.forest), strict=True))
        arrays: dict[str, Any] = dict(zip(Tree._fields, columns, strict=True)) | self.lexicon.stored()
        with path.open("wb") as file:
            np.savez_compressed(file, header=np.frombuffer(header, np.uint8), **arrays)

    def score(self, phonemes: bytes) -> float:
        """The natural-log probability of phonemes that lack word boundaries, summed over where those might be."""
        if not phonemes:
            return 0.0
        said = np.frombuffer(phonemes, np.uint8)
        frames = np.insert(said, np.flatnonzero(said[1:] == said[:-1]) + 1, BLANK)
        scores = np.full((len(frames), COUNT), -np.inf, np.float32)
        scores[np.arange(len(frames)), frames] = 0
        graph = search(self.forest, self.lexicon.table, scores, np.zeros(len(frames), np.float32), _SCORING)
        return float(graph.tokens[-1]["score"])

    def word_scores(self, sounds: Sequence[bytes]) -> NDArray[np.float64]:
        """The log probability of each word after those before it, by phonemes. The empty word ends a sentence."""
        text = _text(sounds)
        starts = np.flatnonzero(text == BOUNDARY)[:-1] + 1
        by_tree = np.add.reduceat(walk(self.forest, text)[0], starts, dtype=np.float64)
        return np.asarray(np.logaddexp.reduce(by_tree + np.log(self.forest.shares), axis=1))

    def sentence_ends(self, sounds: Sequence[bytes]) -> NDArray[np.float32]:
        """For each word, the probability that a sentence ends with it."""
        text = _text(sounds)
        return np.asarray(walk(self.forest, text)[1][text == BOUNDARY][1:] @ self.forest.shares)


def _text(sounds: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(bytes([BOUNDARY]).join([b"", *sounds, b""]), np.uint8)


@cache
def bundled_language_model() -> LanguageModel:
    return LanguageModel.load(BUNDLED)
