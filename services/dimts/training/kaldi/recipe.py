"""From clips and text to a Kaldi model folder."""

import logging
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from dimts.core.amharic.phonemes import pronounce
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.speech.acoustic import TRAINED
from dimts.core.speech.corpus import Corpus
from dimts.core.speech.kaldi.folder import CARD, HEARING, NETWORK, OUR_FILES, Card
from dimts.core.speech.manifest import Clip
from dimts.training.backgrounds import Backgrounds
from dimts.training.kaldi.acoustic import train_acoustic
from dimts.training.kaldi.bench import Bench, require_kaldi
from dimts.training.kaldi.graph import GraphSize, write_graph
from dimts.training.language.cleaning import Cleaner
from dimts.training.language.documents import Document

log = logging.getLogger(__name__)

_STEPS_FORMAT = 1  # raise it when a step changes what it leaves in the work folder


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    speech: Sequence[tuple[Sequence[Clip], int]]  # clips, and how many copies of each
    documents: Iterable[Document]
    held_out: Sequence[Clip]
    music: Sequence[Path]
    noise: Sequence[Path]
    voices: Sequence[Path]
    epochs: int
    width: int
    graph: GraphSize
    out: Path
    work: Path
    threads: int


def prepare_folder(out: Path) -> None:
    require_kaldi()
    if any((out / name).exists() for name in (*OUR_FILES, TRAINED)):
        raise InvalidError(f"{out} holds a model already; name another folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidError(f"cannot write to {out}: {error.strerror}") from error


def train(recipe: Recipe, show: Callable[[str, float], None]) -> None:
    unseen = {pronounce(clip.transcript) for clip in recipe.held_out}
    speech = [(clip, n) for clips, n in recipe.speech for clip in clips if pronounce(clip.transcript) not in unseen]
    show("Reading text", 0)  # first, so that a bad file is found before hours of training
    corpus = Corpus.of(said for said in _sentences(recipe.documents, speech) if pronounce(said) not in unseen)
    show("Reading text", 1)
    log.info("%d clips, and %d words of text", len(speech), corpus.size)

    beds = recipe.music, recipe.noise, recipe.voices
    bench = Bench(recipe.work / f"kaldi-{_fingerprint(speech, beds):08x}", recipe.threads, show)
    bench.folder.mkdir(parents=True, exist_ok=True)
    network = train_acoustic(bench, speech, Backgrounds(*map(_joined, beds)), recipe.epochs, recipe.width)

    show("Building the graph", 0)
    with TemporaryDirectory(prefix="work-", dir=recipe.out.resolve()) as scratch:
        model = Path(scratch)
        for source, target in {network: NETWORK, "chain.tree": "tree", **{name: name for name in HEARING}}.items():
            shutil.copyfile(bench.folder / source, model / target)
        write_graph(Bench(model), corpus, recipe.graph)
        (model / CARD).write_bytes(msgspec.json.encode(Card()))
        for name in OUR_FILES:
            (model / name).replace(recipe.out / name)


def _sentences(documents: Iterable[Document], speech: Sequence[tuple[Clip, int]]) -> Iterator[str]:
    cleaner = Cleaner()
    for document in documents:
        yield from cleaner.sentences(document)
    yield from dict.fromkeys(clip.transcript for clip, _ in speech)


def _fingerprint(speech: Sequence[tuple[Clip, int]], beds: Sequence[Sequence[Path]]) -> int:
    """Other clips get another folder, so nothing stale is ever used."""

    def stamp(file: Path) -> tuple[str, int, int]:
        return str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns

    clips = [(stamp(clip.path), clip.transcript, copies) for clip, copies in speech]
    return zlib.crc32(repr((_STEPS_FORMAT, clips, [list(map(stamp, files)) for files in beds])).encode())


def _joined(files: Sequence[Path]) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *map(read_samples, files)])
