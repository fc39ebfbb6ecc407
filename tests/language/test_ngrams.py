from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.amharic.phonemes import COUNT
from dimts.core.speech import ngram_counts
from dimts.core.speech.corpus import Corpus
from dimts.core.speech.kneser_ney import estimate
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.core.speech.ngrams import forest_of, tree_of, trees_of, walk
from support.language import sentences


def grams(counts):
    found = [()]
    for parent, symbol in zip(counts.parent[1:], counts.symbol[1:], strict=True):
        found.append((*found[parent], int(symbol)))
    return found


def chance(model, nodes, context, symbol):
    if (*context, symbol) in nodes:
        return model.probability[nodes[*context, symbol]]
    return (model.backoff[nodes[context]] if context in nodes else 1) * chance(model, nodes, context[1:], symbol)


texts = st.lists(st.integers(0, 3), min_size=1, max_size=300)


@given(texts, st.sampled_from([4, 100]), st.integers(1, 3))
def test_counts_are_those_of_the_text_as_a_ring(text, alphabet, least):
    counts = count_ngrams(np.array(text, np.uint8), alphabet, [1, least, least])
    ring = text * 5
    true = Counter(tuple(ring[at : at + length]) for at in range(len(text)) for length in range(1, 5))
    found = grams(counts)
    assert {gram: count for gram, count in zip(found[1:], counts.count[1:], strict=True) if count} == {
        gram: count for gram, count in true.items() if len(gram) <= 2 or count >= least
    }
    assert [found[suffix] for suffix in counts.suffix] == [gram[1:] for gram in found]


@given(texts, st.integers(1, 3), st.integers(1, 60))
def test_every_context_sums_to_one_however_it_is_pruned(text, least, most):
    model = estimate(count_ngrams(np.array(text, np.uint8), 5, [1, least, least]), most)
    nodes = {gram: node for node, gram in enumerate(grams(model.counts))}
    assert len(nodes) <= max(most, 6)
    for context in nodes:
        chances = [chance(model, nodes, context, symbol) for symbol in range(5)]
        assert min(chances) > 0
        assert sum(chances) == pytest.approx(1, abs=1e-4)


def test_the_cut_off_rises_when_an_order_outgrows_its_room(monkeypatch):
    monkeypatch.setattr(ngram_counts, "_MOST_OF_ONE_ORDER", 150)
    counts = count_ngrams(Corpus.of(sentences(200)).phonemes(), COUNT, [1] * 7)
    assert 100 < np.diff(counts.starts).max() <= 150
    found = grams(counts)
    assert [found[suffix] for suffix in counts.suffix] == [gram[1:] for gram in found]


def test_trees_side_by_side_each_score_as_their_estimate_does():
    models = [
        estimate(count_ngrams(Corpus.of(sentences(count)).phonemes(), COUNT, [1] * 5), 900) for count in (10, 200)
    ]
    forest = forest_of(list(map(tree_of, models)), [0.5, 0.5])
    text = Corpus.of([*sentences(3, seed=9), "ጨርሶ ያልታየ ዐረፍተ ነገር"]).phonemes()
    for model, tree, scores in zip(models, trees_of(forest), walk(forest, text)[0].T, strict=True):
        nodes = {gram: node for node, gram in enumerate(grams(model.counts))}
        exact = [chance(model, nodes, tuple(text[max(0, at - 5) : at]), text[at]) for at in range(len(text))]
        assert scores == pytest.approx(np.log(exact), rel=0.1, abs=0.05)
        assert all(map(np.array_equal, tree, tree_of(model)))
