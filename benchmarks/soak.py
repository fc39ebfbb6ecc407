"""Runs `dimts run` against a station that keeps publishing, with searches going on, a killed worker and a full disk.

Linux only, as root: the data folder lies on a small tmpfs of its own, which is filled to its last byte.
A feed is revisited every few minutes at most, so the source is added again after each episode to keep up the pace.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil

from dimts.core.admin import status
from dimts.core.admin.sources import add_source
from dimts.core.backends.embedded import open_store
from dimts.core.domain import keys
from dimts.core.domain.errors import OutageError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.source import CrawlOptions
from dimts.core.domain.store import Store
from dimts.core.speech.manifest import Clip, read_manifest

DISK_MB = 1300  # downloads wait while less than 1 GB is free
KILL_AT, FULL_AT, FULL_FOR = 0.25, 0.45, 0.15  # shares of the run
PARTS = 6
DRAIN_SECONDS = 600


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None: ...


class Station:
    def __init__(self, folder: Path, clips: list[Clip]) -> None:
        self.folder, self.clips, self.published = folder, clips, {}
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
        self.feed = f"http://127.0.0.1:{self.server.server_port}/feed.xml"
        self.publish()
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def publish(self) -> None:
        clip = self.clips[len(self.published)]
        (self.folder / clip.path.name).symlink_to(clip.path)
        self.published[content_id(clip.path)] = clip
        items = (
            f'<item><title>{one.path.stem}</title><enclosure url="{one.path.name}" type="audio/ogg"/></item>'
            for one in self.published.values()
        )
        (self.folder / "next").write_text(f"<rss><channel><title>ሬዲዮ</title>{''.join(items)}</channel></rss>", "utf-8")
        (self.folder / "next").replace(self.folder / "feed.xml")


class Soak:
    def __init__(self, station: Station, disk: Path, store: Store, run: psutil.Process, page: str) -> None:
        self.station, self.disk, self.store, self.run, self.page = station, disk, store, run, page
        self.samples: list[dict[str, float]] = []
        self.replies: Counter[str] = Counter()
        self.faults: dict[str, object] = {}
        self.ended = threading.Event()
        self.choose = random.Random(0).choice

    def repeat(self, step: Callable[[], None], seconds: float) -> None:
        while not self.ended.wait(seconds):
            step()

    def publish(self) -> None:
        self.station.publish()
        self.look_again()

    def look_again(self) -> None:
        with suppress(OutageError):
            add_source(self.store, self.station.feed, CrawlOptions(delay_seconds=0))

    def get(self, path: str, **query: object) -> dict:
        with build_opener(ProxyHandler({})).open(
            f"{self.page.rstrip('/')}{path}?{urlencode(query)}", timeout=60
        ) as reply:
            return json.load(reply)

    def search(self) -> None:
        words = self.choose(list(self.station.published.values())).transcript.split()
        try:
            self.get("/v1/search", q=" ".join(words[1:3] or words))
            self.replies["200"] += 1
        except OSError as error:
            self.replies[str(error.code) if isinstance(error, HTTPError) else type(error).__name__] += 1

    def sample(self) -> None:
        with suppress(psutil.Error, FileNotFoundError):
            family = [self.run, *self.run.children(recursive=True)]
            scratch = (path.stat().st_size for path in (self.disk / "data" / "scratch").rglob("*") if path.is_file())
            sample = {
                "main_mb": self.run.memory_info().rss / 1e6,
                "all_mb": sum(one.memory_info().rss for one in family) / 1e6,
                "open_files": sum(one.num_fds() for one in family),
                "threads": sum(one.num_threads() for one in family),
                "scratch_mb": sum(scratch) / 1e6,
            }
            self.samples.append(sample)

    def wait_for_a_job(self) -> bool:
        """So that the fault strikes while a recording is being transcribed."""
        where = {"stage": Stage.TRANSCRIBE, "dead": False}
        while not any(one.lease for one in self.store.every(Recording, where)):
            if self.ended.wait(0.05):
                return False
        return True

    def kill_workers(self) -> None:
        workers = [one for one in self.run.children() if "resource_tracker" not in " ".join(one.cmdline())]
        for worker in workers:
            worker.kill()
        self.faults["workers_killed"] = len(workers)

    def fill_disk(self, seconds: float) -> None:
        """Whatever dimts frees meanwhile is taken too."""
        ballast, ends_at = self.disk / "ballast", time.monotonic() + seconds
        with ballast.open("wb", buffering=0) as file:
            while time.monotonic() < ends_at:
                with suppress(OSError):
                    while file.write(bytes(1 << 20)):
                        pass
                time.sleep(0.2)
        self.faults["full_disk_seconds"] = round(seconds)
        ballast.unlink()

    def suffer(self, seconds: float) -> None:
        started_at = time.monotonic()
        for share, fault in ((KILL_AT, self.kill_workers), (FULL_AT, partial(self.fill_disk, FULL_FOR * seconds))):
            self.ended.wait(started_at + share * seconds - time.monotonic())
            if self.wait_for_a_job():
                fault()

    def drain(self) -> float:
        started_at = time.monotonic()
        self.look_again()
        while status.backlog(self.store) and self.run.is_running() and time.monotonic() < started_at + DRAIN_SECONDS:
            time.sleep(1)
        return time.monotonic() - started_at

    def listed(self) -> Iterator[str]:
        reply = {"next_page_token": ""}
        while "recordings" not in reply or reply["next_page_token"]:
            reply = self.get("/v1/recordings", page_size=100, page_token=reply["next_page_token"])
            yield from (recording["id"] for recording in reply["recordings"])

    def outcome(self) -> dict[str, object]:
        """A recording is lost unless it is listed once, is found by its title and has its audio, or was refused."""
        records, listed = self.store.recordings.get(list(self.station.published)), Counter(self.listed())
        refused = {one.id: one.reason for one in records.values() if one.state == State.REFUSED}

        def is_whole(recording_id: str, clip: Clip) -> bool:
            found = [one["recording"]["id"] for one in self.get("/v1/search", q=f'"{clip.path.stem}"')["results"]]
            return listed[recording_id] == 1 and recording_id in found and self.store.has(keys.playback(recording_id))

        lost = [one for one, clip in self.station.published.items() if one not in refused and not is_whole(one, clip)]
        size = len(self.samples) / PARTS
        parts = [self.samples[round(part * size) : round((part + 1) * size)] for part in range(PARTS)]
        return {
            "published": len(self.station.published),
            "searchable": len(listed),
            "refused": Counter(refused.values()),
            "lost": {one: records[one].failure if one in records else "never fetched" for one in lost},
            "downloads_left": len(list(self.store.blobs.keys("downloads/"))),
            "searches": self.replies,
            **self.faults,
            "medians_by_sixth": {
                name: [round(statistics.median(one[name] for one in part), 1) for part in parts]
                for name in self.samples[0]
            },
            "peaks": {name: round(max(one[name] for one in self.samples), 1) for name in self.samples[0]},
        }


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def measure(station: Station, disk: Path, seconds: float, gap_seconds: float) -> dict[str, object]:
    ports = ["--port", "0", "--grpc-port", "0", "--operator-port", "0", "--rate-limit", "0"]
    command = [sys.executable, "-m", "dimts", "run", station.feed, "--delay", "0", "--threads", "1", *ports]
    with (
        open_store(disk / "data") as store,
        psutil.Popen([*command, "--data", disk / "data"], stdout=subprocess.PIPE, text=True) as run,
    ):
        try:
            soak = Soak(station, disk, store, run, run.stdout.readline().split()[-1])
            soak.wait_for_a_job()
            steps = ((soak.publish, gap_seconds), (soak.search, 1), (soak.sample, 2))
            threads = [threading.Thread(target=soak.repeat, args=step, daemon=True) for step in steps]
            threads.append(threading.Thread(target=soak.suffer, args=(seconds,), daemon=True))
            for thread in threads:
                thread.start()
            time.sleep(seconds)
            soak.ended.set()
            for thread in threads:
                thread.join()
            result = {"seconds_to_catch_up": round(soak.drain()), **soak.outcome()}
        finally:
            run.terminate()
    return {**result, "exit_status": run.returncode}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DIMTS_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--gap-seconds", type=float, default=10, help="between two episodes")
    options = parser.parse_args()
    clips = list(read_manifest(options.corpora.resolve() / "speech" / "alffa-train"))
    random.Random(0).shuffle(clips)
    with tempfile.TemporaryDirectory() as folder, small_disk(Path(folder, "disk")) as disk:
        Path(folder, "site").mkdir()
        result = measure(Station(Path(folder, "site"), clips), disk, 60 * options.minutes, options.gap_seconds)
    print(json.dumps({"minutes": options.minutes, **result}, ensure_ascii=False))


if __name__ == "__main__":
    main()
