"""`dimts train`: from manifests to a model folder that `--model` can run."""

import logging
import shutil
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from dimts.core.amharic.phonemes import pronounce_words
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.speech import bundled
from dimts.core.speech.acoustic import FROZEN, METADATA, TRAINED, OnnxModel
from dimts.core.speech.manifest import Clip, read_manifest
from dimts.training import graph, whisper
from dimts.training.backgrounds import Backgrounds
from dimts.training.examples import LONGEST_SECONDS, Example, ExampleMaker
from dimts.training.fit import FitOptions, fit, phoneme_error_rate
from dimts.training.network import UpperLayers

log = logging.getLogger(__name__)

_WITHOUT_SPEECH_SHARE = 0.05
_MOST_HELD_OUT = 120  # clips of one manifest that are scored while training

Progress = Callable[[str, float], None]


@dataclass(frozen=True, slots=True)
class Recipe:
    speech: Sequence[tuple[list[Clip], int]]  # clips, and how many degraded pairs to make of each
    out: Path
    work: Path
    fit: FitOptions
    start_from: str  # "whisper", "bundled" or a model folder
    music: Sequence[Path] = ()
    noise: Sequence[Path] = ()
    voices: Sequence[Path] = ()
    held_out: Mapping[str, list[Clip]] = field(default_factory=dict)
    held_out_speakers: Sequence[str] = ()
    threads: int = 1


def prepare_folder(out: Path) -> None:
    if (out / TRAINED).exists():
        raise InvalidError(f"{out} holds a model already; name another folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidError(f"cannot write to {out}: {error.strerror}") from error


def train(recipe: Recipe, on_progress: Progress) -> dict[str, float]:
    """Write the model folder, and return the phoneme error rate on each held-out set."""
    torch.set_num_threads(recipe.threads)
    speech, held_out_clips = _split(recipe)
    model = _starting_model(recipe)
    maker = _example_maker(recipe)
    examples = _examples(maker, speech, on_progress)
    held_out = {name: list(maker.unchanged(clips)) for name, clips in held_out_clips.items()}
    log.info("%.1f hours of examples, in two views", sum(example.frames for example in examples) / 25 / 3600)
    trained = fit(model, examples, held_out, recipe.fit, lambda share: on_progress("Training", share))
    weights = {name: tensor.cpu().numpy() for name, tensor in trained.state_dict().items()}
    graph.write_trained(weights, recipe.out / TRAINED, METADATA)
    return {name: phoneme_error_rate(trained, clips) for name, clips in held_out.items()}


def _split(recipe: Recipe) -> tuple[list[tuple[list[Clip], int]], dict[str, list[Clip]]]:
    """Speakers read each other's sentences, so a held-out sentence is dropped from training whoever says it."""
    speech, held_out = list(recipe.speech), dict(recipe.held_out)
    if theirs := [clip for clips, _ in speech for clip in clips if clip.speaker in recipe.held_out_speakers]:
        held_out["held-out speakers"] = theirs
    if unknown := sorted({*recipe.held_out_speakers} - {clip.speaker for clip in theirs}):
        raise InvalidError(f"no clip's speaker is {', '.join(unknown)}; check --held-out-speaker")
    unseen = {_sound(clip) for clips in held_out.values() for clip in clips}
    speech = [([clip for clip in clips if _sound(clip) not in unseen], copies) for clips, copies in speech]
    if not any(clips for clips, _ in speech):
        raise InvalidError("nothing to train on: name a manifest of clips with transcripts in Ethiopic, or a --teacher")
    return speech, {name: clips[:: -(-len(clips) // _MOST_HELD_OUT)] for name, clips in held_out.items() if clips}


def _sound(clip: Clip) -> bytes:
    return b"".join(pronounce_words(clip.transcript))


def _example_maker(recipe: Recipe) -> ExampleMaker:
    """Kept examples serve only a run with the same frozen half and the same backgrounds."""
    frozen, sounds = recipe.out / FROZEN, list(map(_joined, (recipe.music, recipe.noise, recipe.voices)))
    parts = [frozen.read_bytes(), *(sound.tobytes() for sound in sounds)]
    name = "-".join(f"{zlib.crc32(part):08x}" for part in parts)
    return ExampleMaker(frozen, Backgrounds(*sounds), recipe.work / "examples" / name, recipe.threads)


def _joined(manifests: Iterable[Path]) -> Samples:
    clips = [clip for manifest in manifests for clip in read_manifest(manifest)]
    return np.concatenate([np.zeros(0, np.float32), *(read_samples(clip.path) for clip in clips)])


def _starting_model(recipe: Recipe) -> UpperLayers:
    if recipe.start_from == "whisper":
        graph.write_frozen(whisper.frozen_weights(), recipe.out / FROZEN, METADATA)
        weights = whisper.upper_weights()
    else:
        folder = bundled.FOLDER if recipe.start_from == "bundled" else Path(recipe.start_from)
        OnnxModel(folder)  # says what is wrong with it, if anything is
        shutil.copyfile(folder / FROZEN, recipe.out / FROZEN)
        weights = graph.read_weights(folder / TRAINED)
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
    if left_out := total + silent - len(examples):
        why = f"their clips last over {LONGEST_SECONDS} seconds, or are too short for their transcripts"
        if left_out == total:
            raise InvalidError(f"nothing to train on: no example could be made, as {why}")
        log.warning("left out %d of %d examples: %s", left_out, total, why)
    return examples
