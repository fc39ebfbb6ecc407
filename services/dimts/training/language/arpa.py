"""Writes a word trigram model in the ARPA format, for Kaldi, KenLM and the like."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimts.core.speech.corpus import END, Corpus
from dimts.core.speech.kneser_ney import Estimate, estimate
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.training.language.vocabulary import ranks

_NEVER = -99.0
_LINES_AT_ONCE = 100_000


def write_arpa(corpus: Corpus, path: Path, vocabulary: int, cutoffs: tuple[int, int]) -> None:
    """`cutoffs` are the least counts of a bigram and of a trigram."""
    places = ranks(corpus)
    names = [corpus.spellings[word] for word in np.argsort(places)[1 : vocabulary + 1]]
    names = ["</s>", *names, "<unk>"]
    text = np.minimum(places, len(names) - 1)[corpus.words]
    model = estimate(count_ngrams(text, len(names), cutoffs, closing=END))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        sizes = [nodes.stop - nodes.start + (nodes.start == 1) for nodes in model.counts.orders]
        file.write("\\data\\\n" + "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1)))
        for order, nodes in enumerate(model.counts.orders, 1):
            file.write(f"\n\\{order}-grams:\n")
            if order == 1:  # one symbol both ends a sentence and is the context of the next; ARPA has two
                file.write(f"{_NEVER}\t<s>\t{np.log10(model.backoff[1 + END]):.5f}\n")
            for start in range(nodes.start, nodes.stop, _LINES_AT_ONCE):
                file.writelines(_lines(model, names, np.arange(start, min(nodes.stop, start + _LINES_AT_ONCE)), order))
        file.write("\n\\end\\\n")


def _lines(model: Estimate, names: list[str], nodes: NDArray[np.integer], order: int) -> list[str]:
    last, above = model.counts.symbol[nodes], nodes
    columns: list[list[str]] = []
    for _ in range(order - 1):
        above = model.counts.parent[above]
        columns.insert(0, [names[word] if word != END else "<s>" for word in model.counts.symbol[above].tolist()])
    columns.append([names[word] for word in last.tolist()])
    backoffs = np.log10(np.where(last == END, 1, model.backoff[nodes])).tolist()
    rows = zip(np.log10(model.probability[nodes]).tolist(), zip(*columns, strict=True), backoffs, strict=True)
    return [
        f"{score:.5f}\t{' '.join(words)}" + (f"\t{backoff:.5f}\n" if backoff else "\n")
        for score, words, backoff in rows
    ]
