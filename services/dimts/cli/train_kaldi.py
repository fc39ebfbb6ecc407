"""`dimts train kaldi`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from dimts.cli.extras import needing_extra
from dimts.cli.options import Count, Threads
from dimts.cli.place import DEFAULT_PLACE, Place


def kaldi(
    *manifests: str,
    out: Path,
    text: tuple[Path, ...] = (),
    skip_pages: bool = False,
    held_out: tuple[Path, ...] = (),
    epochs: Count = 3,
    copies: Count = 4,
    width: Annotated[int, Parameter(validator=validators.Number(gte=32, lte=4096))] = 384,
    pieces: Annotated[int, Parameter(validator=validators.Number(gte=100, lte=200_000))] = 12_000,
    most_ngrams: Count = 600_000,
    music: tuple[Path, ...] = (),
    noise: tuple[Path, ...] = (),
    voices: tuple[Path, ...] = (),
    place: Place = DEFAULT_PLACE,
    work: Path | None = None,
    threads: Threads = None,
) -> None:
    """Train a model for `--engine kaldi`. Needs the kaldi-train extra, and Kaldi's programs on PATH.

    Parameters
    ----------
    manifests:
        Each a manifest.tsv (columns `path`, `transcript`) or its folder. `MANIFEST=N` sets its copies.
    out:
        The model folder to make.
    text:
        A text file or folder to learn words from, as for `dimts lm`, besides the transcripts and the crawled pages.
    skip_pages:
        Leave out the pages that the crawler kept.
    held_out:
        A manifest whose sentences are left out of both the speech and the text.
    epochs:
        Passes over all the copies.
    copies:
        How many to make of each clip: one as it is, and the rest degraded and at other speeds.
    width:
        Of the network's layers. Time grows with its square.
    pieces:
        How many pieces of words the lexicon holds. Common words are single pieces.
    most_ngrams:
        Prune the language model to this many, which sets the graph's size.
    music:
        A manifest of music to put behind the speech, besides made-up music.
    noise:
        A manifest of noises, besides made-up noise.
    voices:
        A manifest of speech in any language, to put faintly behind.
    work:
        Keep each step's result here, so that a later run carries on from it.
    """
    import logging
    from contextlib import ExitStack
    from itertools import chain
    from tempfile import TemporaryDirectory

    from dimts.cli.bars import progress_bars
    from dimts.core.runtime.cores import available_cores
    from dimts.core.speech.manifest import read_manifest
    from dimts.training import sources
    from dimts.training.language.documents import file_documents, stored_pages, text_files

    with needing_extra("kaldi-train", "training a Kaldi model"):
        from dimts.training.kaldi import recipe
        from dimts.training.kaldi.graph import GraphSize

    logging.getLogger("dimts.training").setLevel(logging.INFO)
    speech = [sources.transcribed(manifest, copies) for manifest in manifests]
    documents = list(map(file_documents, text_files(text)))
    recipe.prepare_folder(out)
    with ExitStack() as stack:
        if not skip_pages:
            documents.append(stored_pages(stack.enter_context(place.open()).store.blobs))
        plan = recipe.Recipe(
            speech=speech,
            documents=chain.from_iterable(documents),
            held_out=[clip for manifest in held_out for clip in read_manifest(manifest)],
            music=sources.listed(music),
            noise=sources.listed(noise),
            voices=sources.listed(voices),
            epochs=epochs,
            width=width,
            graph=GraphSize(pieces, most_ngrams),
            out=out,
            work=work or Path(stack.enter_context(TemporaryDirectory(prefix="work-", dir=out))),
            threads=threads or available_cores(),
        )
        recipe.train(plan, stack.enter_context(progress_bars()))
    print(f"Wrote {out}. Score it with `dimts eval MANIFEST --engine kaldi --model {out}`.")
