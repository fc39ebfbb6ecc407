"""The whole path, from a site's address to the second at which a word was spoken, through the real command."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from dimts.core.backends.embedded import open_store
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.speech import bundled
from support.command import DIMTS, dimts


@pytest.fixture
def station(tmp_path):
    root = shutil.copytree(bundled.SAMPLE, tmp_path / "site")
    (root / "player.mp3").write_text("<!doctype html><title>Player</title>")
    (root / "empty.mp3").touch()
    (root / "feed.xml").write_text('<rss><channel><item><enclosure url="/health.opus"/></item></channel></rss>')
    (root / "index.html").write_text(
        '<link rel="alternate" type="application/rss+xml" href="feed.xml"><audio src="news.opus"></audio>'
        '<a href="farming.opus">a</a><audio src="player.mp3"></audio><audio src="empty.mp3"></audio>'
        '<a href="gone">b</a>'
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def test_a_killed_add_carries_on_and_adds_nothing_twice(station, tmp_path):
    add = ["add", station, "--delay", "0", "--data", str(tmp_path / "data")]
    with open_store(tmp_path / "data") as store:
        with subprocess.Popen([*DIMTS, *add], stderr=subprocess.DEVNULL) as first:
            wait_for(lambda: any(r.stage == Stage.TRANSCRIBE and r.lease for r in store.every(Recording, {})))
            children = psutil.Process(first.pid).children(recursive=True)
            first.kill()
        wait_for(lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children))
        dimts(*add)
        before = list(store.every(Recording, {}))
        dimts(*add)
        assert list(store.every(Recording, {})) == before
        assert [recording.state for recording in before] == ["searchable"] * 3
        assert not list(store.blobs.keys("downloads/"))

        reply = json.loads(dimts("search", "በአዲስ አበባ ከተማ", "--json", "--data", tmp_path / "data").stdout)
        assert reply["results"][0]["recording"]["source_url"] == station + "news.opus"
        assert reply["results"][0]["matches"][0]["start_seconds"] == pytest.approx(5.2, abs=0.3)  # its second sentence

        assert "Transcribed 0 " in dimts("reprocess", "--data", tmp_path / "data").stderr
        assert "Transcribed 3 " in dimts("reprocess", "--all", "--data", tmp_path / "data").stderr
        assert [(r.id, r.searchable_at) for r in store.every(Recording, {})] == [
            (r.id, r.searchable_at) for r in before
        ]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGTERM, and moves the cache folder by a variable")
def test_the_sample_is_served_apart_from_the_users_collection(tmp_path):
    places = {"XDG_CACHE_HOME": tmp_path / "cache", "HOME": tmp_path, "DIMTS_DATA": tmp_path / "mine"}
    command = [*DIMTS, "run", "--sample", "--port", "0", "--rate-limit", "0"]
    with subprocess.Popen(command, env=os.environ | places, stdout=subprocess.PIPE, encoding="utf-8") as run:
        try:
            address = run.stdout.readline().split()[-1]
            assert bundled.SAMPLE_QUERY in run.stdout.readline()

            def found(query):
                time.sleep(0.2)
                with build_opener(ProxyHandler({})).open(f"{address}/v1/search?{urlencode({'q': query})}") as reply:
                    return [result["recording"]["title"] for result in json.load(reply)["results"]]

            assert "የዕለቱ ዜና (synthetic voice)" in wait_for(lambda: len(t := found(bundled.SAMPLE_QUERY)) >= 2 and t)
            assert found("addis abeba")
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 0
    assert not (tmp_path / "mine").exists()
