"""The clips as Kaldi's features: once as they are, for alignment, and in degraded copies, for the network."""

import io
import wave
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE, Samples
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.speech.kaldi.waveform import waveform
from dimts.core.speech.manifest import Clip
from dimts.training.augment import degraded, trimmed
from dimts.training.backgrounds import Backgrounds, at_speed
from dimts.training.kaldi.bench import Bench

COEFFICIENTS = 40
_MFCC = (
    *("--use-energy=false", "--dither=0", "--low-freq=40", "--high-freq=-400"),
    *(f"--num-mel-bins={COEFFICIENTS}", f"--num-ceps={COEFFICIENTS}"),
)
_LONGEST_SECONDS = 25
_COPIES_A_BATCH = 250


@dataclass(frozen=True, slots=True)
class Copy:
    clip: int
    number: int

    @property
    def key(self) -> str:
        return f"{self.clip:08}-{self.number:04}"


def in_batches(copies: Sequence[Copy]) -> list[list[Copy]]:
    """Each batch is a fair sample of all, in the order of its keys, which Kaldi's tables rely on."""
    order = np.random.default_rng(0).permutation(len(copies))
    parts = np.array_split(order, -(-len(order) // _COPIES_A_BATCH))
    return [sorted((copies[place] for place in part), key=lambda copy: copy.key) for part in parts]


def prepare(bench: Bench) -> None:
    bench.write("mfcc_hires.conf", _MFCC)
    (bench.folder / "sound").mkdir(exist_ok=True)


def write_plain(bench: Bench, name: str, clips: Sequence[Clip], batch: Sequence[Copy]) -> None:
    """Leaves out clips that are too long, and keeps the sound of the rest for their copies."""
    sounds = {}
    for copy in batch:
        try:
            samples = read_samples(clips[copy.clip].path, _LONGEST_SECONDS + 1)
        except UnreadableError as error:
            raise UnreadableError(f"{clips[copy.clip].path}: {error}") from error
        if RATE // 4 <= len(samples) <= _LONGEST_SECONDS * RATE:
            samples = trimmed(samples, np.random.default_rng(copy.clip))
            np.save(_sound_file(bench, copy), samples.astype(np.float16))
            sounds[copy.key] = waveform(samples)
    if not sounds:
        raise InvalidError(f"clips must last from a quarter of a second to {_LONGEST_SECONDS} seconds")
    bench.run(
        "compute-mfcc-feats --config=mfcc_hires.conf --num-ceps=13 ark:- ark:- "
        f"| apply-cmvn-sliding --center=true ark:- ark:- | add-deltas ark:- ark:{name}",
        _archive(sounds.items()),
    )


def write_degraded(bench: Bench, name: str, batch: Sequence[Copy], backgrounds: Backgrounds) -> None:
    def sound(copy: Copy) -> NDArray[np.int16]:
        rng = np.random.default_rng([copy.clip, copy.number])
        samples: Samples = np.load(_sound_file(bench, copy)).astype(np.float32)
        if copy.number:
            samples = degraded(at_speed(samples, rng.uniform(0.87, 1.15)), backgrounds, rng.random() ** 2, rng)
        return waveform(samples, rng.uniform(0.25, 1))

    bench.run(
        f"compute-mfcc-feats --config=mfcc_hires.conf ark:- ark:- | copy-feats --compress=true ark:- ark:{name}",
        _archive((copy.key, sound(copy)) for copy in batch),
    )


def _sound_file(bench: Bench, copy: Copy) -> Path:
    return bench.folder / "sound" / f"{copy.clip}.npy"


def _archive(sounds: Iterable[tuple[str, NDArray[np.int16]]]) -> bytes:
    archive = io.BytesIO()
    for key, sound in sounds:
        archive.write(f"{key} ".encode())
        with wave.open(archive, "wb") as file:
            file.setparams((1, 2, RATE, len(sound), "NONE", ""))
            file.writeframes(sound.tobytes())
    return archive.getvalue()
