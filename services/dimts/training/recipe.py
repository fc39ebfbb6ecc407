"""`dimts train`: from manifests to a model folder that `--model` can run."""

import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.speech.acoustic import FROZEN, METADATA, TRAINED
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.training import graph, whisper
from dimts.training.backgrounds import Backgrounds
from dimts.training.examples import Example, ExampleMaker, is_spelled_out
from dimts.training.fit import FitOptions, fit, phoneme_error_rate
from dimts.training.network import UpperLayers
from dimts.training.synthetic import spoken_clips

log = logging.getLogger(__name__)

_WITHOUT_SPEECH_SHARE = 0.05
_MOST_HELD_OUT = 120  # clips of one manifest that are scored while training

Progress = Callable[[str, float], None]


@dataclass(frozen=True, slots=True)
class Recipe:
    speech: Sequence[tuple[Path, int]]  # each manifest, and how many degraded pairs to make of each clip
    out: Path
    work: Path
    fit: FitOptions
    start_from: Path | None = None  # a model folder; without one, Whisper's weights
    music: Sequence[Path] = ()
    noise: Sequence[Path] = ()
    voices: Sequence[Path] = ()
    synthetic_sentences: Sequence[str] = ()
    held_out: Sequence[Path] = ()
    held_out_speakers: Sequence[str] = ()
    threads: int = 1


def train(recipe: Recipe, on_progress: Progress) -> dict[str, float]:
    """Write the model folder, and return the phoneme error rate on each held-out set."""
    torch.set_num_threads(recipe.threads)
    speech, held_out_clips = _split(recipe)
    model = _starting_model(recipe)
    backgrounds = Backgrounds(*map(_joined, (recipe.music, recipe.noise, recipe.voices)))
    maker = ExampleMaker(recipe.out / FROZEN, backgrounds, recipe.work / "examples", recipe.threads)
    if sentences := list(filter(is_spelled_out, recipe.synthetic_sentences)):
        speech.append((spoken_clips(sentences, recipe.work / "synthetic", np.random.default_rng(0)), 1))
    examples = _examples(maker, speech, on_progress)
    held_out = {name: list(maker.unchanged(clips)) for name, clips in held_out_clips.items()}
    log.info("%.1f hours of examples, in two views", sum(example.frames for example in examples) / 25 / 3600)
    trained = fit(model, examples, held_out, recipe.fit, lambda share: on_progress("Training", share))
    weights = {name: tensor.cpu().numpy() for name, tensor in trained.state_dict().items()}
    graph.write_trained(weights, recipe.out / TRAINED, METADATA)
    return {name: phoneme_error_rate(trained, clips) for name, clips in held_out.items()}


def _split(recipe: Recipe) -> tuple[list[tuple[list[Clip], int]], dict[str, list[Clip]]]:
    """Speakers read each other's sentences, so a held-out sentence is dropped from training whoever says it."""
    speech = [(_usable(manifest), copies) for manifest, copies in recipe.speech]
    held_out = {str(manifest): _usable(manifest) for manifest in recipe.held_out}
    if theirs := [clip for clips, _ in speech for clip in clips if clip.speaker in recipe.held_out_speakers]:
        held_out["held-out speakers"] = theirs
    unseen = {_sound(clip) for clips in held_out.values() for clip in clips}
    speech = [([clip for clip in clips if _sound(clip) not in unseen], copies) for clips, copies in speech]
    if not any(clips for clips, _ in speech):
        raise InvalidError("nothing to train on: every clip is held out or lacks a transcript in Ethiopic words")
    return speech, {name: clips[:: -(-len(clips) // _MOST_HELD_OUT)] for name, clips in held_out.items() if clips}


def _usable(manifest: Path) -> list[Clip]:
    clips = read_manifest(manifest)
    usable = [clip for clip in clips if is_spelled_out(clip.transcript)]
    if left_out := len(clips) - len(usable):
        log.info("%s: left out %d clips with no words, or with digits, Latin or abbreviations", manifest, left_out)
    return usable


def _sound(clip: Clip) -> bytes:
    return b"".join(pronounce_words(clip.transcript))


def _joined(manifests: Iterable[Path]) -> Samples:
    clips = [clip for manifest in manifests for clip in read_manifest(manifest)]
    return np.concatenate([np.zeros(0, np.float32), *(read_samples(clip.path) for clip in clips)])


def _starting_model(recipe: Recipe) -> UpperLayers:
    recipe.out.mkdir(parents=True, exist_ok=True)
    if recipe.start_from:
        shutil.copyfile(recipe.start_from / FROZEN, recipe.out / FROZEN)
        weights = graph.read_weights(recipe.start_from / TRAINED)
    else:
        graph.write_frozen(whisper.frozen_weights(), recipe.out / FROZEN, METADATA)
        weights = whisper.upper_weights()
    torch.manual_seed(recipe.fit.seed)
    model = UpperLayers()
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()}, strict=False)
    return model


def _examples(maker: ExampleMaker, speech: list[tuple[list[Clip], int]], on_progress: Progress) -> list[Example]:
    total = sum(len(clips) * copies for clips, copies in speech)
    silent = int(total * _WITHOUT_SPEECH_SHARE)
    sources = [maker.pairs(clips, copy) for clips, copies in speech for copy in range(copies)]
    examples: list[Example] = []
    for source in (*sources, maker.without_speech(silent)):
        for example in source:
            examples.append(example)
            on_progress("Making examples", len(examples) / (total + silent))
    return examples
