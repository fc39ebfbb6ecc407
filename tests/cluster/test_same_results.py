"""One station, added to a data folder and to the five services, gives the same recordings and the same hits."""

import os
import random
import shutil
import threading
from contextlib import ExitStack, closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest
from msgspec.structs import asdict
from tools.cluster.services import Service

from dimts.core.amharic.roman import romanise
from dimts.core.backends.embedded import open_store
from dimts.core.backends.tantivy_index import TantivyIndex
from dimts.core.domain.recording import Recording, State
from dimts.core.speech.manifest import read_manifest
from dimts.query.search.searcher import Searcher
from dimts.query.search.values import SearchRequest
from support.command import dimts

CLIPS = 16
FACTS = ("state", "reason", "title", "source_url", "page_url", "duration_ms", "speech_ms", "amharic_share", "models")


@pytest.fixture
def clips(public_data):
    return random.Random(0).sample(read_manifest(public_data / "speech/alffa-dev"), CLIPS)


@pytest.fixture
def station(clips, public_data, tmp_path):
    """Half of the programmes have pages and half are in a feed. One of each kind is not Amharic."""
    root = tmp_path / "site"
    root.mkdir()
    unwanted = [read_manifest(public_data / "speech" / name)[0] for name in ("other-en", "other-sw")]
    files = [f"{number}{clip.path.suffix}" for number, clip in enumerate(clips + unwanted)]
    for file, clip in zip(files, clips + unwanted, strict=True):
        shutil.copy(clip.path, root / file)
    for file in files[::2]:
        (root / f"{file}.html").write_text(f'<title>Programme {file}</title><audio src="{file}"></audio>')
    items = "".join(f'<item><title>Episode {file}</title><enclosure url="/{file}"/></item>' for file in files[1::2])
    (root / "feed.xml").write_text(f"<rss><channel><title>Radio</title>{items}</channel></rss>")
    links = "".join(f'<a href="{file}.html">{file}</a>' for file in files[::2])
    (root / "index.html").write_text(f'<link rel="alternate" type="application/rss+xml" href="feed.xml">{links}')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def queries_for(clips):
    rng, sentences = random.Random(0), [clip.transcript.split() for clip in clips]
    words = sorted({word for sentence in sentences for word in sentence if len(word) > 3})
    pairs = sorted({" ".join(pair) for sentence in sentences for pair in pairwise(sentence)})
    return [
        *rng.sample(words, 50),
        *rng.sample(pairs, 50),
        *(f'"{pair}"' for pair in rng.sample(pairs, 10)),
        *(romanise(word).lower() for word in rng.sample(words, 20)),
        *(word[:3] + "*" for word in rng.sample(words, 10)),
        *(join.join(rng.sample(words, 2)) for join in (" ", " OR ", " -", " NEAR ") for _ in range(5)),
    ]


def recordings(store):
    return {one.id: [asdict(one)[fact] for fact in FACTS] for one in store.every(Recording, {})}


def hits(searcher, query):
    reply = searcher.search(SearchRequest(query=query, page_size=100))
    return reply.partial, [(result.recording.id, result.matches) for result in reply.results]


@pytest.mark.timeout(1800)
def test_a_station_gives_the_same_recordings_and_hits_in_both_modes(station, clips, variables, backends, tmp_path):
    embedded = {name: value for name, value in os.environ.items() if not name.startswith("DIMTS_")}
    dimts("add", station, "--delay", 0, "--data", tmp_path / "data", env=embedded)
    with ExitStack() as running:
        services = [Service(name, variables, tmp_path) for name in ("crawler", "detector", "asr", "indexer")]
        for service in services:
            service.launch()
            running.callback(service.kill)
        for service in services:
            service.wait_until_ready()
        dimts("add", station, "--delay", 0, env=embedded | variables)

    with open_store(tmp_path / "data") as folder, closing(backends.open_index()) as index:
        assert recordings(backends.store) == recordings(folder)
        assert folder.recordings.count({}, by="state") == {State.SEARCHABLE: CLIPS, State.REFUSED: 2}
        searchers = Searcher(folder, TantivyIndex(tmp_path / "data/index")), Searcher(backends.store, index)
        answers = {query: [hits(searcher, query) for searcher in searchers] for query in queries_for(clips)}
    assert sum(bool(ours[1]) for ours, _ in answers.values()) > 0.8 * len(answers)
    different = [query for query, (ours, theirs) in answers.items() if ours != theirs]
    assert len(different) <= 0.02 * len(answers), different
