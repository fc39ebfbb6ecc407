"""Times each command, start-up included, and each HTTP route, on a small collection and on a large one.

The small one is made here from the bundled sample. The large one (--data) is only read: search_scale.py makes one.
Commands give seconds and routes milliseconds, each as [wall clock, CPU], the median of several runs where a run
changes nothing. `dimts train` and the cluster's commands are not timed. Needs Linux or macOS. Prints one JSON object.
"""

import argparse
import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from dimts.core.speech import bundled

DIMTS = [sys.executable, "-m", "dimts"]
CLIP = bundled.SAMPLE / "news.opus"
COMMON, LATIN = "ኢትዮጵያ", "addis abeba"
Figures = dict[str, list[float]]


def command(*arguments: object, runs: int = 1) -> list[float]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(runs):
        started, used = time.perf_counter(), cpu()
        done = subprocess.run([*DIMTS, *map(str, arguments)], capture_output=True, encoding="utf-8")
        times.append((time.perf_counter() - started, cpu() - used))
        if done.returncode:
            sys.exit(f"dimts {arguments[0]} failed: {done.stderr}")
    return [round(median(column), 2) for column in zip(*times, strict=True)]


def reading_commands(data: Path, recording: str, runs: int) -> Figures:
    lines = {
        "search": ["search", bundled.SAMPLE_QUERY],
        "search, a common word": ["search", COMMON],
        "search, in Latin letters": ["search", LATIN],
        "search --json": ["search", bundled.SAMPLE_QUERY, "--json"],
        "status": ["status"],
        "status NAME": ["status", recording],
        "sources": ["sources"],
        "keys": ["keys"],
    }
    return {name: command(*line, "--data", data, runs=runs) for name, line in lines.items()}


def changing_commands(data: Path, recording: str, work: Path) -> Figures:
    """In this order, each leaves what a later one needs. `work` holds the recording's transcript as mended.srt."""
    (work / "names.txt").write_text("ደብረ ማርቆስ\n", "utf-8")
    here, there = ["--data", data], ["--data", work / "imported"]
    lines = {
        "add, with nothing new": ["add", bundled.SAMPLE, *here],
        "search --audio": ["search", "--audio", work / "question.mp3", *here],
        "sources pause": ["sources", "pause", bundled.SAMPLE, *here],
        "keys create": ["keys", "create", "An app", *here],
        "retry": ["retry", *here],
        "correct": ["correct", recording, work / "mended.srt", *here],
        "corrections": ["corrections", work / "clips", *here],
        "lm --favour": ["lm", "--favour", work / "names.txt", *here],
        "reprocess": ["reprocess", *here],
        "reindex": ["reindex", *here],
        "export": ["export", work / "backup.tar", *here],
        "import": ["import", work / "backup.tar", *there],
        "restore": ["restore", *there],
        "remove": ["remove", recording, *here],
        "accept": ["accept", recording, *here],
        "transcribe": ["transcribe", CLIP],
        "detect": ["detect", CLIP],
        "eval": ["eval", work / "clips"],
    }
    return {name: command(*line) for name, line in lines.items()}


class Server:
    def __init__(self, address: str, pid: int) -> None:
        self._address = address
        self._process = psutil.Process(pid)

    def get(self, path: str, body: bytes | None = None) -> bytes:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self._address + path, body) as reply:
            return reply.read()

    def timed(self, path: str, runs: int, body: bytes | None = None) -> list[float]:
        """CPU time is the mean, as its clock ticks too coarsely for one request, and leaves out the recogniser's."""
        self.get(path, body)
        times, used = [], sum(self._process.cpu_times()[:2])
        for _ in range(runs):
            started = time.perf_counter()
            self.get(path, body)
            times.append(time.perf_counter() - started)
        return [round(1000 * median(times), 1), round(1000 * (sum(self._process.cpu_times()[:2]) - used) / runs)]


@contextmanager
def serving(data: Path, figures: Figures) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--data", data, "--port", port, "--grpc-port", 0, "--operator-port", 0, "--rate-limit", 0]
    started = time.perf_counter()
    with subprocess.Popen([*DIMTS, "serve", *map(str, flags)], stdout=subprocess.DEVNULL) as process:
        try:
            server = Server(f"http://127.0.0.1:{port}", process.pid)
            while not _is_ready(server):
                if process.poll() is not None:
                    sys.exit("dimts serve did not start")
                time.sleep(0.02)
            used = sum(psutil.Process(process.pid).cpu_times()[:2])
            figures["serve, until ready"] = [round(time.perf_counter() - started, 2), round(used, 2)]
            yield server
        finally:
            process.terminate()


def _is_ready(server: Server) -> bool:
    with suppress(OSError):
        return bool(server.get("/readyz"))
    return False


def routes(server: Server, recording: str, runs: int) -> Figures:
    """Searches are for a common word, which has most to show."""
    paths = """
        / /?{q} /suggest?{typing} /mentions?{q} /feed.xml?{q} /results.csv?{q} /help /r/{id} /r/{id}?t=5&{q}
        /r/{id}/moment?t=5 /r/{id}/transcript.srt /v1/search?{q} /v1/search?page_size=100&{q} /v1/completions?{typing}
        /v1/search/watch?end_when_current=true&{q} /v1/recordings?page_size=100 /v1/recordings/{id}
        /v1/recordings/{id}/transcript /v1/sources /v1/openapi.json
    """
    parts = {"id": recording, "q": urlencode({"q": COMMON}), "typing": urlencode({"q": "ityo"})}
    return {path: server.timed(path.format(**parts), runs) for path in paths.split()}


def audio_routes(server: Server, recording: str, runs: int, work: Path) -> Figures:
    """A generated collection has no audio, and these do not depend on a collection's size."""
    clip = "/v1/recordings/{id}/clip?start_seconds=1&end_seconds=4"
    paths = ("/r/{id}/pieces", "/v1/recordings/{id}/audio", clip)
    (work / "question.mp3").write_bytes(question := server.get(clip.format(id=recording)))
    (work / "mended.srt").write_bytes(server.get(f"/r/{recording}/transcript.srt"))
    figures = {path: server.timed(path.format(id=recording), runs) for path in paths}
    return figures | {"/v1/search/voice": server.timed("/v1/search/voice", runs, question)}


def longest_listed(server: Server) -> str:
    listed = json.loads(server.get("/v1/recordings?page_size=100"))["recordings"]
    return max(listed, key=lambda recording: recording["duration_seconds"])["id"]


def small(work: Path, runs: int) -> dict[str, Figures]:
    data = work / "small"
    commands = {"--help": command("--help", runs=runs), "add --help": command("add", "--help", runs=runs)}
    commands["add"] = command("add", bundled.SAMPLE, "--data", data)
    with serving(data, commands) as server:
        recording = longest_listed(server)
        timed = routes(server, recording, runs) | audio_routes(server, recording, runs, work)
    commands |= reading_commands(data, recording, runs) | changing_commands(data, recording, work)
    return {"commands": commands, "routes": timed}


def large(data: Path, runs: int) -> dict[str, object]:
    commands: Figures = {}
    with serving(data, commands) as server:
        recording = longest_listed(server)
        sources = json.loads(server.get("/v1/sources?page_size=100"))["sources"]
        timed = routes(server, recording, runs)
    hours = round(sum(source["duration_seconds"] for source in sources) / 3600)
    return {"hours": hours, "commands": commands | reading_commands(data, recording, runs), "routes": timed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a large collection's folder")
    parser.add_argument("--skip-small", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed dimts is compiled
    figures: dict[str, object] = {}
    if not options.skip_small:
        with tempfile.TemporaryDirectory() as work:
            figures["small"] = small(Path(work), options.runs)
    if options.data:
        figures["large"] = large(options.data, options.runs)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
