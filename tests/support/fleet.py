"""Two replicas of each worker and a query service, restarted when they die, and two stations for them to crawl."""

import hashlib
import json
import sys
import threading
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, product
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from tools.cluster.process import fetch
from tools.cluster.services import Service

from dimts.core.admin.sources import add_source
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import State
from dimts.core.domain.source import CrawlOptions
from dimts.core.speech import bundled
from support.media import wav
from support.sites import Site, feed, item
from support.waiting import eventually

TITLE = "ሙከራ"
DELAY_SECONDS = 0.2
PATIENCE_SECONDS = 600
SERVICE_OF = {Stage.CRAWL: "crawler", Stage.DETECT: "detector", Stage.TRANSCRIBE: "asr", Stage.INDEX: "indexer"}


@cache
def _sentences():
    """The bundled sample's twelve, cut at their pauses."""
    found = []
    for path in sorted(bundled.SAMPLE.glob("*.opus")):
        samples = read_samples(path)
        loud = np.flatnonzero(np.abs(samples) > 0.02)
        found += [samples[run[0] : run[-1]] for run in np.split(loud, np.flatnonzero(np.diff(loud) > RATE // 2) + 1)]
    return found


def programmes():
    """WAV files of three sentences. Two of about one length share at most one in its place, so none is a duplicate."""
    sentences = _sentences()
    for pause in (np.zeros(length, np.float32) for length in count(RATE // 2, 3 * RATE // 2)):
        for first, second in product(range(len(sentences)), repeat=2):
            third = (first + second + 1) % len(sentences)
            yield wav(np.concatenate([sentences[first], pause, sentences[second], pause, sentences[third]]))


class Fleet:
    def __init__(self, store, variables, folder):
        self.store, self.variables, self.folder = store, variables, folder
        self.sites = [Site(), Site()]
        self.good = set()  # the ids of all that has been published and should be searchable
        self.deaths = set()  # the names and exit statuses of services that ended by themselves
        self._programmes, self._feeds = programmes(), count()
        rigged = variables | {"RIG": str(folder)}
        options = {"program": (sys.executable, "-P", str(Path(__file__).with_name("rigged.py")))}
        flags = ("--threads=1", "--grace-seconds=5")
        self.workers = [
            Service(name, rigged, folder, *flags, replica=replica, **options)
            for name in SERVICE_OF.values()
            for replica in (1, 2)
        ]
        asr = ",".join(f"127.0.0.1:{one.ports['asr-port']}" for one in self.workers if one.name == "asr")
        self.query = Service("query", variables, folder, *flags, "--rate-limit=0", f"--asr={asr}")
        self.services = [*self.workers, self.query]
        self._supervising = threading.Lock()
        self._closing = threading.Event()

    def start(self):
        (self.folder / "begun").touch()
        for service in self.services:
            service.launch()
        for service in self.services:
            service.wait_until_ready()
        threading.Thread(target=self._supervise, daemon=True).start()

    def close(self):
        with self._supervising:
            self._closing.set()
        for service in self.services:
            service.kill()
        for site in self.sites:
            site.close()

    def wait_until_whole(self, services=None):
        def is_ready(service):
            with suppress(OSError):
                return fetch(f"{service.ops}/readyz") is not None

        for service in services or self.services:
            eventually(lambda: is_ready(service), PATIENCE_SECONDS, pause=0.5)  # noqa: B023

    def stop(self, service, number):
        """Returns its exit status. It is then started again."""
        with self._supervising:
            status = service.stop(number)
            service.launch()
        return status

    def publish(self, size, *, title=TITLE, site=None, serve=lambda audio: audio):
        """Add a feed of new recordings as a source. Returns their ids."""
        number = next(self._feeds)
        site = site or self.sites[number % 2]
        files = [next(self._programmes) for _ in range(size)]
        ids = [hashlib.sha256(audio).hexdigest()[:24] for audio in files]
        for one, audio in zip(ids, files, strict=True):
            site[f"/{one}.wav"] = serve(audio)
        site[f"/{number}.xml"] = feed(*(item(f"{site.url}/{one}.wav", title) for one in ids))
        add_source(self.store, f"{site.url}/{number}.xml", CrawlOptions(delay_seconds=DELAY_SECONDS))
        if title == TITLE:
            self.good.update(ids)
        return ids

    def wait_until_searchable(self, ids):
        def are_done():
            records = self.store.recordings.get(ids).values()
            assert not [(one.id, one.failure, one.reason) for one in records if one.dead or one.state == State.REFUSED]
            return sum((one.state, one.stage) == (State.SEARCHABLE, Stage.DONE) for one in records) == len(ids)

        eventually(are_done, PATIENCE_SECONDS, pause=0.5)

    @contextmanager
    def holding(self, stage, record_id=None):
        """Jobs of that stage, or that one job, stop just short of their end."""
        hold = self.folder / (f"hold-{stage}-{record_id}" if record_id else f"hold-{stage}")
        hold.touch()
        try:
            yield
        finally:
            hold.unlink()

    def held(self, stage, ids):
        """Waits for one of them to be held. Returns its id, and the service that has it."""

        def find():
            pairs = {f"held-{stage}-{one}-{service.pid}": (one, service) for one in ids for service in self.workers}
            return next((pair for name, pair in pairs.items() if (self.folder / name).exists()), None)

        return eventually(find, PATIENCE_SECONDS)

    def begun(self, stage, record_id):
        """The process that made each attempt."""
        lines = (line.split() for line in (self.folder / "begun").read_text().splitlines())
        return [int(pid) for name, pid in lines if name == f"{stage}-{record_id}"]

    def logged(self, ids):
        """What the workers said of each attempt at these recordings."""
        lines = (line for service in self.workers for line in service.output().split("\n")[:-1] if '"outcome"' in line)
        return [one for one in map(json.loads, lines) if one.get("recording_id") in ids]

    def ask(self, path, **parameters):
        return json.loads(fetch(f"http://127.0.0.1:{self.query.ports['port']}/v1/{path}?{urlencode(parameters)}"))

    def pages(self, path, field, **parameters):
        token = ""
        while True:
            reply = self.ask(path, page_size=100, page_token=token, **parameters)
            yield from reply[field]
            if not (token := reply["next_page_token"]):
                return

    def found(self, words):
        return sorted(hit["recording"]["id"] for hit in self.pages("search", "results", q=words))

    def _supervise(self):
        while not self._closing.wait(0.5):
            with self._supervising:
                for service in self.services:
                    if not (service.alive or self._closing.is_set()):
                        self.deaths.add((service.name, service.stop()))
                        service.launch()
