"""Finds where each phone is said, with Gaussian mixtures trained from nothing: first without context, then with."""

from collections.abc import Sequence

import numpy as np

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.speech.kaldi.pieces import SMALLEST, smallest_pieces
from dimts.core.speech.manifest import Clip
from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.features import Copy
from dimts.training.kaldi.lexicon import write_lexicon
from dimts.training.kaldi.trees import THREE_STATES, grow_tree, start_model

Phones = list[tuple[int, int]]  # each phone of a clip, and its length in frames

_BATCHES_WITHOUT_CONTEXT, _BATCHES_WITH_CONTEXT = 2, 4  # more speech does little for the alignments
_ALIGN = "gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40"


def train_aligner(bench: Bench, clips: Sequence[Clip], batches: Sequence[Sequence[Copy]]) -> None:
    """From plain.N, the features of each batch. Writes aligner.mdl."""
    tokens = write_lexicon(bench, SMALLEST)

    def said(copy: Copy) -> str:
        words = pronounce_words(clips[copy.clip].transcript)
        return " ".join([copy.key, *(str(tokens[piece]) for word in words for piece in smallest_pieces(word))])

    for number, batch in enumerate(batches):
        bench.write(f"said.{number}", map(said, batch))

    few = range(min(_BATCHES_WITHOUT_CONTEXT, len(batches)))
    start_model(bench, "mono", THREE_STATES, "plain.0")
    for number in few:
        _compile(bench, "mono", number)
        bench.run(f"align-equal-compiled ark:graphs.{number} ark,s,cs:plain.{number} ark:aligned.{number}")
    _improve(bench, "Aligning phones", "mono", few, passes=10, gaussians=(110, 700))

    grow_tree(bench, "aligner", "mono", "ark:plain.0", "ark:aligned.0", width=3, leaves=500)
    more = range(min(_BATCHES_WITH_CONTEXT, len(batches)))

    def convert(number: int) -> None:
        _compile(bench, "mono", number)
        _align(
            bench, "mono", number, f"ark:- | convert-ali mono.mdl aligner.mdl aligner.tree ark:- ark:aligned.{number}"
        )
        _compile(bench, "aligner", number)

    bench.each("", convert, more)
    _improve(bench, "Aligning phones in context", "aligner", more, passes=3, gaussians=(1200, 3000))


def align(bench: Bench, number: int) -> None:
    """Writes aligned.N, without the clips whose sound does not fit their words."""
    _compile(bench, "aligner", number)
    _align(bench, "aligner", number, f"ark:aligned.{number}")
    (bench.folder / f"graphs.{number}").unlink()


def aligned_phones(bench: Bench, number: int) -> dict[int, Phones]:
    """By clip."""
    found = {}
    for line in bench.run(f"ali-to-phones --write-lengths aligner.mdl ark:aligned.{number} ark,t:-").splitlines():
        key, *numbers = line.replace(";", "").split()
        found[int(key.partition("-")[0])] = list(zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=True))
    return found


def _improve(bench: Bench, title: str, model: str, batches: range, passes: int, gaussians: tuple[int, int]) -> None:
    for done, size in enumerate(np.linspace(*gaussians, passes, dtype=int)):

        def count(number: int, realign: bool = done > 0) -> None:
            if realign:
                _align(bench, model, number, f"ark:aligned.{number}")
            bench.run(f"gmm-acc-stats-ali {model}.mdl ark:plain.{number} ark,s,cs:aligned.{number} counts.{number}")

        bench.each("", count, batches)
        counts = " ".join(f"counts.{number}" for number in batches)
        bench.run(f"gmm-sum-accs - {counts} | gmm-est --mix-up={size} {model}.mdl - {model}.mdl")
        bench.show(title, (done + 1) / passes)


def _compile(bench: Bench, model: str, number: int) -> None:
    bench.run(
        f"compile-train-graphs --read-disambig-syms=disambig.int {model}.tree {model}.mdl L.fst "
        f"ark:said.{number} ark:graphs.{number}"
    )


def _align(bench: Bench, model: str, number: int, into: str) -> None:
    bench.run(f"{_ALIGN} {model}.mdl ark:graphs.{number} ark,s,cs:plain.{number} {into}")
