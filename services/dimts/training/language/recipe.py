"""Builds a language model from documents, mixes it with another, and judges it on held-out text."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import msgspec
import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.domain.errors import InvalidError
from dimts.core.speech.corpus import END, Corpus
from dimts.core.speech.language_model import LanguageModel, Shape
from dimts.training.language.cleaning import Cleaner, Dropped
from dimts.training.language.documents import Document
from dimts.training.language.vocabulary import Coverage, coverage, minimal_blocks

MOST_WORDS = 100_000_000
LEAST_HELD_OUT = 200  # words; fewer cannot tell two models apart
_MOST_HELD_OUT = 20_000
_ONE_HELD_OUT_IN = 10
_LEAST_GAIN = 0.03  # of the perplexity
_SHARES = np.arange(1, 17) / 20  # the base keeps a fifth at least: speech ranges wider than any one site's pages


class NoTextError(InvalidError):
    pass


@dataclass(frozen=True, slots=True)
class Recipe:
    name: str = "collection"
    shape: Shape = field(default_factory=Shape)
    vocabulary: int = 200_000  # the commonest words; for minimal blocks
    minimal_block: int = 0
    share: float | None = None  # of the new text in a mixture; by default what held-out text likes best


class Report(msgspec.Struct, kw_only=True):
    name: str
    sentences: int
    words: int
    distinct_words: int
    dropped_words: Dropped
    held_out_words: int
    coverage: list[Coverage]
    share: float  # of the new text in the mixture
    perplexity: dict[str, float]  # a word, on held-out text: of the "new" text alone, the "result", and each rival
    better: bool  # than every rival


@dataclass(frozen=True, slots=True)
class Built:
    model: LanguageModel
    corpus: Corpus
    report: Report


def build(
    documents: Iterable[Document],
    recipe: Recipe,
    base: LanguageModel | None = None,
    held_out: Iterable[Document] | None = None,
    in_use: LanguageModel | None = None,
    tell: Callable[[str], None] = lambda stage: None,
) -> Built:
    """Without `held_out`, a part of the documents serves; `in_use` may have learned those, and is then no rival."""
    cleaner = Cleaner()
    given = None if held_out is None else _given(held_out, cleaner)
    whole, is_held = _read(documents, cleaner, hold_out=given is None, tell=tell)
    dropped = cleaner.dropped
    del cleaner  # with its memory of every sentence
    judging = given or [whole.sounds[word] for word in whole.words[is_held].tolist()]
    learned = _filtered(whole.with_words(whole.words[~is_held]), recipe)
    corpus = _filtered(whole, recipe)
    dropped.outside_blocks = whole.size - corpus.size
    del whole, is_held

    tell("Counting n-grams")
    model = LanguageModel.from_corpus(learned, recipe.name, recipe.shape)
    rivals = {"base": base, "in_use": in_use if given else None}
    shares = _SHARES if recipe.share is None else np.array([recipe.share])
    share, perplexity = _judge(model, {name: rival for name, rival in rivals.items() if rival}, judging, shares)
    covered = coverage(learned, judging)
    if learned.size < 0.99 * corpus.size:  # what was held out is worth a second build
        del learned
        model = LanguageModel.from_corpus(corpus, recipe.name, recipe.shape)
    if base:
        tell("Mixing")
        model = base.mixed(model, share, recipe.name)
    to_beat = [perplexity[name] for name in rivals if name in perplexity]
    report = Report(
        name=model.name,
        sentences=len(corpus.words) - corpus.size,
        words=corpus.size,
        distinct_words=len(corpus.sounds) - 1,
        dropped_words=dropped,
        held_out_words=sum(map(bool, judging)),
        coverage=covered,
        share=share,
        perplexity=perplexity,
        better=bool(to_beat) and perplexity["result"] < (1 - _LEAST_GAIN) * min(to_beat),
    )
    return Built(model, corpus, report)


def _given(documents: Iterable[Document], cleaner: Cleaner) -> list[bytes]:
    """The cleaner now knows these sentences, and will drop them from the text as repeats."""
    sentences = (sentence for document in documents for sentence in cleaner.sentences(document))
    sounds = [sound for sentence in sentences for sound in (*pronounce_words(sentence), b"")]
    if (words := sum(map(bool, sounds))) < LEAST_HELD_OUT:
        raise InvalidError(f"the held-out text has {words} Amharic words; at least {LEAST_HELD_OUT} are needed")
    cleaner.dropped = Dropped()
    return sounds


def _read(
    documents: Iterable[Document], cleaner: Cleaner, *, hold_out: bool, tell: Callable[[str], None]
) -> tuple[Corpus, NDArray[np.bool_]]:
    """The text, and for each of its words whether it is held out."""
    document_of = array("i")

    def sentences() -> Iterator[str]:
        kept = words = 0
        for document in documents:
            found = list(cleaner.sentences(document))
            document_of.extend([kept] * len(found))
            kept += bool(found)
            words += sum(sentence.count(" ") + 1 for sentence in found)
            if words > MOST_WORDS:
                raise InvalidError(f"the text has over {MOST_WORDS:,} words, which is the most for one model")
            tell(f"Reading: {words:,} words")
            yield from found

    corpus = Corpus.of(sentences())
    if not corpus.size:
        raise NoTextError("found no Amharic sentences to learn from")
    stride = max(_ONE_HELD_OUT_IN, corpus.size // _MOST_HELD_OUT)
    held = (np.frombuffer(document_of, np.int32) % stride == stride // 2) & hold_out
    return corpus, np.repeat(held, np.diff(np.flatnonzero(corpus.words == END), prepend=-1))


def _filtered(corpus: Corpus, recipe: Recipe) -> Corpus:
    if recipe.minimal_block:
        corpus = minimal_blocks(corpus, recipe.vocabulary, recipe.minimal_block)
        if not corpus.size:
            raise InvalidError(f"the text has no run of {recipe.minimal_block} known words; lower --minimal-block")
    return corpus


def _judge(
    new: LanguageModel, rivals: dict[str, LanguageModel], sounds: list[bytes], shares: NDArray[np.float64]
) -> tuple[float, dict[str, float]]:
    """The new model's share of a mixture, chosen on half of the text, and each model's perplexity on the other half."""
    if sum(map(bool, sounds)) < LEAST_HELD_OUT:
        return (float(shares[0]) if "base" in rivals else 1.0), {}
    scores = {name: model.word_scores(sounds) for name, model in {"new": new, **rivals}.items()}
    choosing = np.cumsum([not sound for sound in sounds]) % 2 == 1
    share, scores["result"] = 1.0, scores["new"]
    if "base" in rivals:
        mixtures = np.logaddexp(np.log(shares)[:, None] + scores["new"], np.log1p(-shares)[:, None] + scores["base"])
        best = mixtures[:, choosing].sum(axis=1).argmax()
        share, scores["result"] = float(shares[best]), mixtures[best]
    return share, {name: round(float(np.exp(-score[~choosing].mean())), 1) for name, score in scores.items()}
