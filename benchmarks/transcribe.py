"""Speed of `dimts transcribe` on an hour of MP3 beside faster-whisper tiny, and speed and memory of `dimts add`.

The programmes are real read speech joined end to end, as 44.1 kHz stereo MP3. The peer needs
`pip install faster-whisper`, and takes a hub name or a folder made by `ct2-transformers-converter`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import psutil

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.speech.manifest import read_manifest

DIMTS = [sys.executable, "-m", "dimts"]
PEER = """
import sys
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=int(sys.argv[3]))
list(model.transcribe(sys.argv[2], language="am", beam_size=1, temperature=0)[0])
"""


def programme(speech: Path, minutes: int, folder: Path) -> Path:
    """Past an hour, the same hour again and again: MP3 files can be joined byte for byte."""
    target = folder / f"{minutes}" / "programme.mp3"
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    if minutes > 60:
        target.write_bytes(programme(speech, 60, folder).read_bytes() * (minutes // 60))
        return target
    clips = [read_samples(clip.path) for clip in read_manifest(speech)]
    left, rng = minutes * 60 * RATE, np.random.default_rng(0)
    with av.open(target, "w") as file:
        stream = file.add_stream("libmp3lame", 44_100, {"compression_level": "9"}, layout="stereo", bit_rate=64_000)
        while left:
            clip = clips[rng.integers(len(clips))][:left]
            frame = av.AudioFrame.from_ndarray(clip[None], format="flt", layout="mono")
            frame.sample_rate, left = RATE, left - len(clip)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return target


def measure(command: list[object], minutes: int) -> dict[str, float]:
    """Memory is the highest sum of the resident sizes of the command and its children."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{command} failed")
    return {"times_real_time": round(60 * minutes / (time.perf_counter() - start), 1), "peak_mb": peak // 10**6}


def measure_add(file: Path, minutes: int) -> dict[str, float]:
    handler = partial(SimpleHTTPRequestHandler, directory=file.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, tempfile.TemporaryDirectory() as data:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{file.name}"
        figures = measure([*DIMTS, "add", address, "--delay", 0, "--data", data], minutes)
        server.shutdown()
        if not list(Path(data, "blobs", "transcripts").glob("*/*")):
            sys.exit("the programme was not transcribed")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=["make", "transcribe", "peer", "add"])
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--work", type=Path, default=Path("build/programmes"), help="keeps the MP3 files")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--peer-model", default="tiny")
    options = parser.parse_args()
    minutes = options.minutes
    file = programme(options.corpora / "speech" / "alffa-dev", minutes, options.work)
    steps = {
        "make": lambda: str(file),
        "transcribe": lambda: measure([*DIMTS, "transcribe", file, "--json"], minutes),
        "peer": lambda: measure([sys.executable, "-c", PEER, options.peer_model, file, os.cpu_count()], minutes),
        "add": lambda: measure_add(file, minutes),
    }
    print(json.dumps({step: steps[step]() for step in options.steps}))


if __name__ == "__main__":
    main()
