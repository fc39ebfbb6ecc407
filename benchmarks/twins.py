"""How well fingerprints find one programme in another quality, and keep apart bulletins that differ a little.

Each programme is 40 s of read news between the same two jingles. Prints one JSON object.
"""

import argparse
import io
import json
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import av
import numpy as np

from dimts.core.audio.decode import read_samples
from dimts.core.audio.fingerprint import Fingerprint, Fingerprinter
from dimts.core.audio.samples import RATE, Samples
from dimts.core.speech.manifest import read_manifest

TALK_SECONDS, JINGLE_SECONDS, STORY_SECONDS = 40, 5, 8
QUALITIES = {
    "mp3_64k": ("mp3", "libmp3lame", 44_100, 64_000),
    "mp3_16k_telephone": ("mp3", "libmp3lame", 8_000, 16_000),
    "aac_24k": ("adts", "aac", 22_050, 24_000),
    "opus_12k": ("ogg", "libopus", 16_000, 12_000),
}


def coded(samples: Samples, container: str, codec: str, rate: int, bit_rate: int) -> Samples:
    frame, file = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono"), io.BytesIO()
    frame.sample_rate = RATE
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = bit_rate
        output.mux([*stream.encode(frame), *stream.encode(None)])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy").write_bytes(file.getvalue())
        return read_samples(Path(folder, "copy"))


def fingerprint(samples: Samples) -> Fingerprint:
    printer = Fingerprinter()
    printer.feed(samples)
    return Fingerprint.from_bytes(printer.finish())


def difference(kept: Fingerprint, found: Fingerprint) -> tuple[bool, float]:
    shift = found.shift_of(*kept.probe())
    return (False, 0.5) if shift is None else (found.sounds_like(kept, shift), found.worst_difference(kept, shift))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--programmes", type=int, default=50)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    clips = iter(read_manifest(options.corpora / "speech" / "alffa-train"))
    jingle = read_samples(next(iter(read_manifest(options.corpora / "speech" / "music"))).path)[: JINGLE_SECONDS * RATE]
    results, before, cpu_seconds = defaultdict(list), None, 0.0
    for _ in range(options.programmes):
        talk = np.zeros(0, np.float32)
        while len(talk) < (TALK_SECONDS + STORY_SECONDS) * RATE:
            talk = np.concatenate([talk, read_samples(next(clips).path)])
        programme = np.concatenate([jingle, talk[: TALK_SECONDS * RATE], jingle])
        started_at = time.process_time()
        kept = fingerprint(programme)
        cpu_seconds += time.process_time() - started_at
        for name, quality in QUALITIES.items():
            copy = coded(0.5 * programme[rng.integers(RATE) :], *quality)
            results[name].append(difference(kept, fingerprint(copy)))
        start = rng.integers(JINGLE_SECONDS * RATE, (TALK_SECONDS - STORY_SECONDS) * RATE)
        programme[start : start + STORY_SECONDS * RATE] = talk[-STORY_SECONDS * RATE :]
        results["one_story_changed"].append(difference(kept, fingerprint(programme)))
        if before:
            results["another_programme"].append(difference(before, kept))
        before = kept
    figures = {
        name: {
            "taken_for_the_same": sum(is_same for is_same, _ in rows),
            "of": len(rows),
            "differences": [round(extreme(share for _, share in rows), 2) for extreme in (min, max)],
        }
        for name, rows in results.items()
    }
    seconds = options.programmes * (TALK_SECONDS + 2 * JINGLE_SECONDS)
    print(json.dumps({**figures, "times_real_time": round(seconds / cpu_seconds)}))


if __name__ == "__main__":
    main()
