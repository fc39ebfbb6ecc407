"""From clips to an acoustic model, in steps that a later run in the same work folder does not repeat."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.manifest import Clip
from dimts.training.backgrounds import Backgrounds
from dimts.training.kaldi import alignment, chain, features, ivectors
from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.features import Copy, in_batches

log = logging.getLogger(__name__)

LEAST_CLIPS = 50
_BATCHES_FOR_IVECTORS = 4


def train_acoustic(
    bench: Bench, speech: Sequence[tuple[Clip, int]], backgrounds: Backgrounds, epochs: int, width: int
) -> str:
    """`speech` is each clip and its number of copies. Returns the name of the model within the bench's folder."""

    def for_batches(title: str, step: str, count: int, work: Callable[[int], None]) -> None:
        bench.each(title, lambda number: bench.once(f"{step}-{number}", partial(work, number)), range(count))

    clips = [clip for clip, _ in speech]
    _require(len(clips), "usable")
    plain = in_batches([Copy(clip, 0) for clip in range(len(clips))])
    features.prepare(bench)
    for_batches(
        "Reading clips", "read", len(plain), lambda n: features.write_plain(bench, f"plain.{n}", clips, plain[n])
    )
    bench.once("aligner", lambda: alignment.train_aligner(bench, clips, plain))
    for_batches("Aligning every clip", "align", len(plain), partial(alignment.align, bench))
    phones = {clip: said for n in range(len(plain)) for clip, said in alignment.aligned_phones(bench, n).items()}
    if left_out := len(clips) - len(phones):
        log.info("left out %d clips that are too long, or whose sound does not fit their words", left_out)
    _require(len(phones), "aligned")
    bench.once("targets", lambda: chain.prepare_targets(bench, len(plain)))

    batches = in_batches([Copy(clip, number) for clip in sorted(phones) for number in range(speech[clip][1])])
    names = [f"degraded.{number}" for number in range(len(batches))]
    for_batches(
        "Making copies",
        "copy",
        len(batches),
        lambda n: features.write_degraded(bench, names[n], batches[n], backgrounds),
    )
    bench.once("extractor", lambda: ivectors.train_extractor(bench, names[:_BATCHES_FOR_IVECTORS]))
    for_batches(
        "Cutting examples",
        "cut",
        len(batches),
        lambda n: chain.write_examples(bench, n, {copy.key: phones[copy.clip] for copy in batches[n]}),
    )
    return chain.train_network(bench, len(batches), epochs, width)


def _require(clips: int, kind: str) -> None:
    if clips < LEAST_CLIPS:
        raise InvalidError(f"a Kaldi model needs at least {LEAST_CLIPS} clips, and only {clips} are {kind}")
