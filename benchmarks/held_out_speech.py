"""Shared by the language model's benchmarks: speech that no model has met, and language models without its text."""

import argparse
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from dimts.core.amharic.phonemes import WORD, pronounce
from dimts.core.audio.decode import read_samples
from dimts.core.speech import bundled
from dimts.core.speech.acoustic import LogProbs, OnnxModel
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import LanguageModel, Shape
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.core.speech.scoring import count_errors
from dimts.training.language.documents import Document, file_documents
from dimts.training.language.recipe import Recipe, build

SPEAKERS = ("tr04", "tr13", "tr53")  # of alffa-train; the first two steps of the acoustic recipe leave them out
WRITTEN = ("enh-news/articles.jsonl.gz", "hornmt/amh.txt", "tico19/amh.txt")
READ_ALOUD = "alffa-sentences/sentences.txt"
WRITTEN_NGRAMS, READ_ALOUD_NGRAMS, READ_ALOUD_SHARE = 10_000_000, 500_000, 0.15  # as in the bundled language model


@dataclass(frozen=True)
class Heard:
    said: str
    log_probs: LogProbs


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--model", type=Path, default=bundled.FOLDER, help="the acoustic model's folder")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for what is costly to make")
    return parser


def held_out_clips(corpora: Path) -> list[Clip]:
    return [clip for clip in read_manifest(corpora / "speech" / "alffa-train") if clip.speaker in SPEAKERS]


def hear(clips: Sequence[Clip], options: argparse.Namespace, name: str, *, rough: bool = False) -> list[Heard]:
    """Cached by name and by the acoustic model's file."""
    trained = (options.model / "trained.onnx").stat()
    stored = options.cache / f"{name}-{len(clips)}-{trained.st_size}-{trained.st_mtime_ns}.npz"
    if not stored.exists():
        model, sounds = OnnxModel(options.model), (read_samples(clip.path) for clip in clips)
        options.cache.mkdir(parents=True, exist_ok=True)
        np.savez(stored, *map(model.hear, _roughened(sounds, options.corpora) if rough else sounds))
    with np.load(stored) as arrays:
        return [Heard(clip.transcript, arrays[f"arr_{number}"]) for number, clip in enumerate(clips)]


def _roughened(sounds: Iterable[np.ndarray], corpora: Path) -> Iterator[np.ndarray]:
    from dimts.training.augment import degraded  # needs scipy
    from dimts.training.backgrounds import Backgrounds

    music, noise = (
        np.concatenate([read_samples(clip.path) for clip in read_manifest(corpora / "speech" / kind)])
        for kind in ("music", "noise")
    )
    rng = np.random.default_rng(0)
    return (degraded(sound, Backgrounds(music, noise, noise[:0]), 0.8, rng) for sound in sounds)


def language_model_without(sentences: Sequence[str], options: argparse.Namespace) -> LanguageModel:
    """The bundled model's recipe, less each article and each line that holds much of one of the sentences."""
    stored = options.cache / f"without-{len(sentences)}-sentences.npz"
    if not stored.exists():
        written, read_aloud = texts_without(sentences, options.corpora)
        base = build(written, Recipe("written", Shape(most_ngrams=WRITTEN_NGRAMS))).model
        options.cache.mkdir(parents=True, exist_ok=True)
        build(
            read_aloud, Recipe("tuning", Shape(most_ngrams=READ_ALOUD_NGRAMS), share=READ_ALOUD_SHARE), base
        ).model.save(stored)
    return LanguageModel.load(stored)


def texts_without(sentences: Sequence[str], corpora: Path) -> tuple[Iterator[Document], Iterator[Document]]:
    sound_of = cache(pronounce)

    def triples(text: str) -> set[tuple[bytes, ...]]:
        sounds = list(map(sound_of, WORD.findall(text)))
        return set(zip(sounds, sounds[1:], sounds[2:], strict=False))

    own = [triples(sentence) for sentence in sentences]
    owner = {triple: number for number, found in enumerate(own) for triple in found}

    def is_clear(text: str) -> bool:
        shared = Counter(owner[triple] for triple in triples(text) & owner.keys())
        return all(count < 0.5 * len(own[number]) for number, count in shared.items())

    # The read sentences come in near copies, split into words in different ways.
    taken = set().union(*map(_runs, sentences))

    articles = chain.from_iterable(file_documents(corpora / "text" / name) for name in WRITTEN)
    lines = file_documents(corpora / "text" / READ_ALOUD)
    return (
        (article for article in articles if all(map(is_clear, article.blocks))),
        (Document([line for line in document.blocks if taken.isdisjoint(_runs(line))]) for document in lines),
    )


def _runs(text: str) -> set[bytes]:
    sounds = pronounce(text)
    return {sounds[start : start + 20] for start in range(len(sounds) - 19)}


def error_rates(decoder: Decoder, clips: Sequence[Heard]) -> dict[str, float]:
    texts = ((clip.said, " ".join(word.text for word in decoder.words(clip.log_probs, 0))) for clip in clips)
    return {unit: round(errors.rate, 4) for unit, errors in count_errors(texts).items()}
