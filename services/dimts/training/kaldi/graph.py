"""The decoding graph: an n-gram model over pieces of words, so that a word that the text lacks can still be said."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from dimts.core.speech.corpus import END, Corpus
from dimts.core.speech.kaldi.folder import GRAPH
from dimts.core.speech.kaldi.names import SHARE_OF_ALL
from dimts.core.speech.kaldi.pieces import NAMES, SMALLEST, smallest_pieces
from dimts.core.speech.kneser_ney import Estimate, estimate
from dimts.core.speech.ngram_counts import count_ngrams
from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.lexicon import BACKOFF, FIRST_NONTERMINAL, write_lexicon

_CUTOFFS = (1, 1, 2)  # the least counts of 2, 3 and 4 pieces
_WORDS_FOR_PIECES = 60_000  # the commonest
_LETTER_OF = {piece: chr(0x4E00 + number) for number, piece in enumerate(SMALLEST)}  # any letters of one script do
_PIECE_OF = {ord(letter): piece for piece, letter in _LETTER_OF.items()}


@dataclass(frozen=True, slots=True)
class GraphSize:
    pieces: int
    ngrams: int


def write_graph(bench: Bench, corpus: Corpus, size: GraphSize) -> None:
    """Into the bench's folder, which holds `tree` and `final.mdl`."""
    pieces, text = in_pieces(corpus, size.pieces)
    write_lexicon(bench, pieces)
    model = estimate(count_ngrams(text, 1 + len(pieces), _CUTOFFS, closing=END), size.ngrams)
    compile_graph(bench, "".join(grammar(model, pieces)))


def compile_graph(bench: Bench, text: str) -> None:
    bench.run("fstcompile --isymbols=words.txt --osymbols=words.txt | fstarcsort > G.fst", text.encode())
    bench.run(
        f"compile-graph --nonterm-phones-offset={FIRST_NONTERMINAL} --read-disambig-syms=disambig.int "
        f"tree final.mdl L.fst G.fst {GRAPH}"
    )


def in_pieces(corpus: Corpus, most: int) -> tuple[list[str], NDArray[np.int32]]:
    """The pieces, found by byte-pair encoding, and the text in their numbers from 1."""
    words = ["".join(map(_LETTER_OF.__getitem__, smallest_pieces(sound))) for sound in corpus.sounds[1:]]
    counts = corpus.counts[1:]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{words[word]}\t{counts[word]}" for word in np.argsort(-counts)[:_WORDS_FOR_PIECES]),
        model_writer=(learned := io.BytesIO()),
        input_format="tsv",
        model_type="bpe",
        vocab_size=most,
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentencepiece_length=24,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    cutter = sentencepiece.SentencePieceProcessor(model_proto=learned.getvalue())
    numbers = {letter: number for number, letter in enumerate(_LETTER_OF.values(), 1)}
    cut = [[END]] + [
        [numbers.setdefault(piece, 1 + len(numbers)) for piece in cutter.encode(word, out_type=str)] for word in words
    ]
    text = np.fromiter((piece for word in corpus.words for piece in cut[word]), np.int32)
    return [piece.translate(_PIECE_OF) for piece in numbers], text


def grammar(model: Estimate, pieces: Sequence[str]) -> Iterator[str]:
    """Lines of OpenFst text. A state is an n-gram that others continue; the first line's is the start."""
    tree, empty = model.counts, 0
    is_state = np.bincount(tree.parent[1:], minlength=len(tree.parent)) > 0
    is_state[1 + END] = True
    reached = np.arange(len(is_state))
    for nodes in tree.orders:
        reached[nodes] = np.where(is_state[nodes], reached[nodes], reached[tree.suffix[nodes]])
    for state in np.flatnonzero(is_state)[1:].tolist():
        yield f"{state} {reached[tree.suffix[state]]} {BACKOFF} <eps> {-math.log(model.backoff[state]):.3f}\n"
    yield f"{empty} {empty} {NAMES} <eps> {-math.log(SHARE_OF_ALL):.3f}\n"
    columns = tree.parent, reached, tree.symbol, -np.log(model.probability)
    for state, target, symbol, cost in zip(*(column[1:].tolist() for column in columns), strict=True):
        if symbol == END:
            yield f"{state} {cost:.3f}\n"
        else:
            yield f"{state} {target} {pieces[symbol - 1]} {pieces[symbol - 1]} {cost:.3f}\n"
