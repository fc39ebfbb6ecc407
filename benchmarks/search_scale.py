"""Search at scale: `alffa-dev`, as the recogniser hears it, among hours of newspaper text made to look recognised.

The steps keep their collection under --cache, so each can be run alone:
  generate  write the transcripts
  reindex   time `dimts reindex`, and measure the disk
  latency   over HTTP, with queries that never repeat: from a server that starts on a cold disk (Linux), then warm
  needles   whether rare two-word queries find the real recordings, and what queries that nobody said bring
Prints one JSON object.
"""

import argparse
import hashlib
import http.client
import json
import os
import pickle
import random
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil
from held_out_speech import arguments, hear
from search_haystack import Haystack
from search_speech import keys_of, news, programmes, queries, record

from dimts.core.amharic.roman import romanise
from dimts.core.backends.embedded import open_store
from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.domain import keys
from dimts.core.domain.recording import Recording
from dimts.core.domain.source import Source
from dimts.core.speech.decoder import Decoder
from dimts.core.speech.language_model import bundled_language_model
from dimts.core.speech.manifest import read_manifest
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import Kind, SearchRequest

DIMTS = [sys.executable, "-m", "dimts"]
RECORDING_MS = 30 * 60_000
HELD_OUT = 20  # one article in so many stays out of the haystack
TYPING = str.maketrans({"ä": "e", "'": "", "x": "sh", "c": "ch", "C": "ch", "N": "gn", "Z": "zh", "S": "ts", "q": "k"})
SOURCES = [Source(id=str(n), name=f"Radio {n}", location=f"https://{n}.example/", paused=True) for n in range(20)]
Figures = dict[str, object]


def generate(options: argparse.Namespace, data: Path) -> Figures:
    articles, clips = news(options), read_manifest(options.corpora / "speech/alffa-dev")
    real = programmes(hear(clips, options, "dev"), Decoder(bundled_language_model()), 3)
    haystack = Haystack([text for number, text in enumerate(articles) if number % HELD_OUT], real)
    shutil.rmtree(data, ignore_errors=True)
    with open_store(data) as store, ThreadPoolExecutor(4) as pool:

        def write(number: int) -> Recording:
            is_real = number < len(real)
            transcript = real[number].transcript if is_real else haystack.recording(number, RECORDING_MS)
            title = "" if is_real else " ".join(word.text for word in transcript.words[:6])
            name = hashlib.sha256(str(number).encode()).hexdigest()[:24]
            source = SOURCES[number % len(SOURCES)]
            store.blobs.write(keys.transcript(name), transcript.to_bytes())
            return record(name, transcript, title=title, source_id=source.id, published_at=1.5e9 + 9e3 * number)

        records: list[Recording] = []
        while (missing_ms := options.hours * 3_600_000 - sum(one.duration_ms for one in records)) > 0:
            records += pool.map(write, range(len(records), len(records) + 1 + missing_ms // RECORDING_MS))
        store.recordings.create(records)
        store.catalog.table(Source).create(SOURCES)
    truth = {one.id: programme.said for one, programme in zip(records, real, strict=False)}
    (data / "queries.pickle").write_bytes(pickle.dumps(plan_queries(haystack, truth, articles[::HELD_OUT])))
    shares = {fate: round(share, 3) for fate, share in haystack.error_shares.items()}
    return {"hours": round(sum(one.duration_ms for one in records) / 3.6e6), "words": shares}


def plan_queries(haystack: Haystack, truth: dict[str, str], held_out: list[str]) -> dict[str, object]:
    rng, words, text = random.Random(0), haystack.words, haystack.text
    counts, lengths = np.bincount(text), np.array(list(map(len, words)))
    number_of = {word: number for number, word in enumerate(words)}
    pairs = np.unique(text[:-1] * len(words) + text[1:])

    def is_new(query: str) -> bool:
        first, second = (number_of.get(word, -len(words)) for word in query.split())
        return pairs.take(pairs.searchsorted(pair := first * len(words) + second), mode="clip") != pair

    def runs(length: int) -> list[str]:
        starts = rng.sample(range(len(text) - length), 6000)
        return list({" ".join(words[text[at : at + length]]): None for at in starts if lengths[text[at]] > 2})

    common = words[np.argsort(-counts * (lengths > 2))[:2000]].tolist()
    unsaid = list(filter(is_new, queries(held_out, 2, 6000, 3)))
    return {
        "kinds": {
            "rare_word": rng.sample(words[(counts < 3) & (lengths > 3)].tolist(), 2000),
            "rare_pair": unsaid[300:],
            "common_word": rng.sample(common, len(common)),
            "common_pair": runs(2),
            "latin": [" ".join(romanise(w).translate(TYPING).lower() for w in run.split()) for run in runs(2)],
            "phrase": [f'"{run}"' for run in runs(3)],
        },
        "said": list(filter(is_new, queries(truth.values(), 2, 1000, 3)))[:300],
        "unsaid": unsaid[:300],
        "truth": truth,
    }


def reindex(options: argparse.Namespace, data: Path) -> Figures:
    before, start = os.times(), time.perf_counter()
    subprocess.run([*DIMTS, "reindex", "--data", data], check=True)
    seconds, after = time.perf_counter() - start, os.times()
    sizes = {part: sum(file.stat().st_size for file in files(data / part)) for part in ("index", "blobs")}
    return {
        "seconds": round(seconds, 1),
        "cpu_seconds": round(sum(after[2:4]) - sum(before[2:4]), 1),
        "index_mb_an_hour": round(sizes["index"] / 1e6 / options.hours, 2),
        "transcripts_mb_an_hour": round(sizes["blobs"] / 1e6 / options.hours, 2),
    }


def latency(options: argparse.Namespace, data: Path) -> Figures:
    kinds = {kind: iter(asked) for kind, asked in planned(data)["kinds"].items()}
    figures: Figures = {}
    for file in files(data) if hasattr(os, "posix_fadvise") else ():
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with serving(data) as (connection, server):
        for state, rounds in (("cold", 25), ("warm", options.queries // len(kinds))):
            for file in files(data / "index") if state == "warm" else ():
                with file.open("rb") as opened:
                    while opened.read(1 << 24):
                        pass
            times = defaultdict(list)
            for kind in [*kinds] * rounds:
                start = time.perf_counter()
                get(connection, "/v1/search?" + urlencode({"q": next(kinds[kind])}))
                times[kind].append(1000 * (time.perf_counter() - start))
            times["all"] = [ms for some in times.values() for ms in some]
            figures[f"{state}_ms_p50_p95"] = {
                k: np.percentile(ms, [50, 95]).round(1).tolist() for k, ms in times.items()
            }
        memory = server.memory_info()
        figures["heap_mb"] = round((memory.rss - getattr(memory, "shared", 0)) / 1e6)
    return figures


def needles(options: argparse.Namespace, data: Path) -> Figures:
    """The pairs occur nowhere in the haystack's text, so each sound-alike there is counted as false."""
    asked, count, brought = planned(data), Counter(), defaultdict(list)
    said_in = {name: set(pairwise(keys_of(text))) for name, text in asked["truth"].items()}
    with open_store(data) as store:
        searcher = Searcher(store, TantivyIndex(data / "index"))
        for query in asked["said"]:
            for mode, flags in (("default", {}), ("more", {"more_matches": True}), ("exact", {"exact": True})):
                reply = searcher.search(SearchRequest(query=query, **flags))
                found = (said_in.get(result.recording.id, ()) for result in reply.results if not reply.partial)
                count[mode] += any(tuple(keys_of(query)) in pairs for pairs in found)
        for query in asked["unsaid"]:
            reply = searcher.search(SearchRequest(query=query, page_size=100))
            results = () if reply.partial else reply.results
            alike = sum(any(match.kind == Kind.SOUND_ALIKE for match in result.matches) for result in results)
            brought["sound_alikes"].append(alike)
            brought["with_both_words_inflected_or_apart"].append(len(results) - alike)
    return {
        "true_on_first_page": {mode: round(hits / len(asked["said"]), 3) for mode, hits in count.items()},
        "unsaid_median_mean": {name: [np.median(n), np.mean(n).round(2)] for name, n in brought.items()},
    }


def planned(data: Path) -> dict:
    return pickle.loads((data / "queries.pickle").read_bytes())


def files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def get(connection: http.client.HTTPConnection, path: str) -> None:
    connection.request("GET", path)
    reply = connection.getresponse()
    if (body := reply.read()) and reply.status != 200:
        raise RuntimeError(f"{path}: {reply.status} {body!r}")


@contextmanager
def serving(data: Path) -> Iterator[tuple[http.client.HTTPConnection, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--data", data, "--port", str(port), "--grpc-port", "0", "--rate-limit", "0"]
    with subprocess.Popen([*DIMTS, "serve", *flags], stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError, RuntimeError):
                    get(http.client.HTTPConnection("127.0.0.1", port), "/readyz")
                    break
                time.sleep(0.2)
            yield _Reconnecting("127.0.0.1", port), psutil.Process(server.pid)
        finally:
            server.terminate()


class _Reconnecting(http.client.HTTPConnection):
    """A new connection for each request, as from a new visitor."""

    def request(self, *parts: str) -> None:
        self.close()
        super().request(*parts)


def main() -> None:
    steps = {step.__name__: step for step in (generate, reindex, latency, needles)}
    parser = arguments(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--steps", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--hours", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=1200, help="timed on the warm index; at most 10,000")
    options = parser.parse_args()
    data = options.cache / f"hours-{options.hours}"
    print(json.dumps({name: steps[name](options, data) for name in options.steps}))


if __name__ == "__main__":
    main()
