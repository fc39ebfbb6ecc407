"""Trains the network by lattice-free MMI, which Kaldi calls chain training."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from dimts.training.kaldi import ivectors
from dimts.training.kaldi.alignment import Phones
from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.network import CONTEXT, CROSS_ENTROPY_WEIGHT, STRIDE, network
from dimts.training.kaldi.trees import ONE_STATE, grow_tree, start_model

_LEAVES = 600
_BATCHES_FOR_THE_TREE = 12
_FIRST_RATE, _LAST_RATE = 2e-3, 1.5e-4
_MOST_JOBS = 4  # averaging more networks than this wastes most of their work
_ROUNDS_AVERAGED = 8
_OBJECTIVE = f"--use-gpu=no --leaky-hmm-coefficient=0.1 --xent-regularize={CROSS_ENTROPY_WEIGHT}"


def prepare_targets(bench: Bench, batches: int) -> None:
    """The tree over the phone before, the only context that grammars allow, and the graph of all phone sequences."""
    some = range(min(batches, _BATCHES_FOR_THE_TREE))
    features, alignments = (" ".join(f"{name}.{number}" for number in some) for name in ("plain", "aligned"))
    start_model(bench, "flat", ONE_STATE, "plain.0")
    bench.run(
        f"cat {alignments} "
        f"| convert-ali --frame-subsampling-factor={STRIDE} aligner.mdl flat.mdl flat.tree ark:- ark:coarse"
    )
    coarse = f"'ark:cat {features} | subsample-feats --n={STRIDE} ark:- ark:- |'"
    grow_tree(bench, "chain", "flat", coarse, "ark:coarse", width=2, leaves=_LEAVES)
    bench.run("copy-transition-model chain.mdl transitions")
    # Every step of training passes over this whole graph, so it is kept small.
    bench.run(
        "cat aligned.* | ali-to-phones aligner.mdl ark:- ark:- "
        "| chain-est-phone-lm --ngram-order=3 --no-prune-ngram-order=2 --num-extra-lm-states=200 ark:- phones.fst"
    )
    bench.run("chain-make-den-fst chain.tree transitions phones.fst denominator.fst normalisation.fst")


def write_examples(bench: Bench, number: int, phones: Mapping[str, Phones]) -> None:
    """`phones` are those of each copy's clip, which are stretched here to the copy's length."""
    lines = []
    for key, frames in map(str.split, bench.run(f"feat-to-len ark:degraded.{number} ark,t:-").splitlines()):
        said, lengths = zip(*phones[key], strict=True)
        ends = np.rint(np.cumsum(lengths) * int(frames) / sum(lengths)).astype(int)
        lines.append(f"{key} " + " ; ".join(f"{p} {n}" for p, n in zip(said, np.diff(ends, prepend=0), strict=True)))
    ivectors.extract(bench, f"degraded.{number}", list(phones), f"ivectors.{number}")
    shape = f"--frame-subsampling-factor={STRIDE}"
    bench.run(
        f"chain-get-supervision {shape} chain.tree transitions ark:- ark:- "
        f"| nnet3-chain-get-egs {shape} --num-frames=150,102 "
        f"--left-context={CONTEXT + 1} --right-context={CONTEXT + 1} "
        f"--online-ivectors=ark,s,cs:ivectors.{number} --online-ivector-period={ivectors.PERIOD} --srand={number} "
        f"normalisation.fst ark:degraded.{number} ark,s,cs:- ark:examples.{number}",
        "\n".join([*lines, ""]).encode(),
    )


def train_network(bench: Bench, batches: int, epochs: int, width: int) -> str:
    """Returns the name of the finished model. In each round, every job learns from one batch and all are averaged."""
    jobs = min(bench.threads, _MOST_JOBS, batches)
    folder = f"network-{width}-{epochs}-{jobs}"
    (bench.folder / folder).mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    turns = [(epoch, int(batch)) for epoch in range(epochs) for batch in rng.permutation(batches)]
    rounds = [turns[first : first + jobs] for first in range(0, len(turns), jobs)]

    def start() -> None:
        outputs = int(re.findall(r"num-pdfs (\d+)", bench.run("tree-info chain.tree"))[0])
        bench.run(f"nnet3-init - {folder}/0", "\n".join([*network(width, outputs), ""]).encode())

    bench.once(f"{folder}/0", start)
    for done, rate in enumerate(np.geomspace(_FIRST_RATE, _LAST_RATE, len(rounds))):
        bench.once(f"{folder}/{done + 1}", lambda: _round(bench, folder, done, rounds[done], rate))  # noqa: B023
        (bench.folder / folder / str(done - _ROUNDS_AVERAGED)).unlink(missing_ok=True)
        bench.show("Training the network", (done + 1) / len(rounds))

    # Kaldi averages as many of the last networks as does best, and measures that average's normalisation anew.
    last = " ".join(f"{folder}/{done}" for done in range(len(rounds), 0, -1)[:_ROUNDS_AVERAGED])
    some = "nnet3-chain-subset-egs --n=192 ark:examples.0 ark:-"
    sample = f"'ark:{some} | nnet3-chain-merge-egs --minibatch-size=1:32 ark:- ark:- |'"
    bench.once(
        f"{folder}/final",
        lambda: bench.run(
            f"nnet3-chain-combine {_OBJECTIVE} denominator.fst {last} {sample} - "
            f"| nnet3-am-init transitions - {folder}/final"
        ),
    )
    return f"{folder}/final"


def _round(bench: Bench, folder: str, done: int, turns: Sequence[tuple[int, int]], rate: float) -> None:
    def learn(job: int) -> None:
        epoch, batch = turns[job]
        bench.run(
            f"nnet3-chain-copy-egs --frame-shift={(epoch + batch) % STRIDE - 1} ark:examples.{batch} ark:- "
            f"| nnet3-chain-shuffle-egs --srand={done} ark:- ark:- "
            "| nnet3-chain-merge-egs --minibatch-size=16,8 ark:- ark:- "
            f"| nnet3-chain-train {_OBJECTIVE} --max-param-change=2 --l2-regularize-factor={1 / len(turns)} "
            f"--srand={done} 'nnet3-copy --learning-rate={rate * len(turns)} {folder}/{done} - |' "
            f"denominator.fst ark:- {folder}/job.{job}"
        )

    bench.each("", learn, range(len(turns)))
    # Networks that have only just left the same random start have too little in common to be averaged.
    learned = " ".join(f"{folder}/job.{job}" for job in range(len(turns) if done else 1))
    bench.run(f"nnet3-average {learned} {folder}/{done + 1}")
