"""Measures the detector on whole files: its share on mixtures, its spans, and what an hour costs."""

import argparse
import json
import os
import tempfile
import time
import tracemalloc
import wave
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
from spoken_language import sound_of

from dimts.core.audio.encode import write_playback
from dimts.core.audio.samples import RATE
from dimts.core.speech.manifest import read_manifest
from dimts.core.speech.models import bundled_recogniser
from dimts.detector.examination import examine
from dimts.detector.verdict import Policy
from dimts.training.backgrounds import made_up_music


def examined(folder, sound):
    with wave.open(str(folder / "sound.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes())
    return examine(lambda _: None, folder / "sound.wav", Policy())


def mixtures(folder, amharic, foreign, count):
    """Two to four turns of 10 to 40 s. The truth is the share of the time that was found to be speech."""
    rng, errors = Random(0), []
    for number in range(count):
        sources = [amharic, foreign[number % len(foreign)]][:: rng.choice([1, -1])] * 2
        turns = [(source, rng.randint(10, 40) * RATE) for source in sources[: rng.randint(2, 4)]]
        pieces = [source.take(np.arange(size) + rng.randrange(len(source)), mode="wrap") for source, size in turns]
        findings = examined(folder, np.concatenate(pieces))
        is_amharic = np.concatenate([np.full(size * 1000 // RATE, source is amharic) for source, size in turns])
        said = np.concatenate([is_amharic[s.start_ms : s.end_ms] for s in findings.spans if s.kind == "speech"])
        errors.append(abs(findings.verdict.amharic_share - said.mean()))
    return {"within_0.1": np.mean(np.array(errors) <= 0.1).round(3), "mean_error": np.mean(errors).round(3)}


def labels(folder, sound):
    """The share of its time that each kind of span covers."""
    covered = Counter()
    for span in examined(folder, sound).spans:
        covered[span.kind] += (span.end_ms - span.start_ms) / 1000 * RATE / len(sound)
    return {kind: round(share, 3) for kind, share in covered.items()}


def costs(folder, sound, minutes):
    """Milliseconds of CPU for each second of a long Opus file."""
    seconds, path = minutes * 60, folder / "long.webm"
    blocks = (sound.take(np.arange(RATE) + RATE * second, mode="wrap") for second in range(seconds))
    write_playback(blocks, 1000 * seconds, path)
    start = time.process_time()
    findings = examine(lambda _: None, path, Policy(), playback=folder / "copy.webm")
    figures = {"kept": not findings.verdict.refusal, "detect": round((time.process_time() - start) * 1000 / seconds, 2)}
    tracemalloc.start()
    examine(lambda _: None, path, Policy(), playback=folder / "copy.webm")
    figures["peak_array_megabytes"] = round(tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    bundled_recogniser().transcribe_samples(sound[: 5 * RATE])  # loads and compiles
    start = time.process_time()
    bundled_recogniser().transcribe_samples(sound[: 60 * RATE])
    return figures | {"transcribe": round((time.process_time() - start) * 1000 / 60, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--mixtures", type=int, default=60)
    parser.add_argument("--minutes", type=int, default=60, help="of the long files")
    options = parser.parse_args()
    speech = options.corpora / "speech"
    amharic, music, noise = (sound_of(read_manifest(speech / name), 400) for name in ("alffa-dev", "music", "noise"))
    foreign = [sound_of(read_manifest(folder), 150) for folder in sorted(speech.glob("other-*"))]
    rng = np.random.default_rng(1)
    made_up = np.concatenate([made_up_music(10 * RATE, rng) / 10 for _ in range(8)])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        figures = {
            "mixtures": mixtures(folder, amharic, foreign, options.mixtures),
            "music": labels(folder, music),
            "made_up_music": labels(folder, made_up),
            "noise": labels(folder, noise),
            "foreign_file": costs(folder, np.concatenate(foreign), options.minutes),
            "amharic_file": costs(folder, amharic, options.minutes),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
