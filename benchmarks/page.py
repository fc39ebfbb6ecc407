"""What the search page costs a visitor on a slow phone: bytes, audio before a hit plays, and dropped frames.

It serves ten programmes of newspaper text, one of them very long, and drives Chromium with its CPU and network
slowed down.
"""

import argparse
import gzip
import json
import os
import re
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from dimts.core.audio.samples import RATE
from dimts.core.backends.embedded import open_store
from support import radio
from support.browser import PHONE, chromium, sounding_from, until, watch_sound
from support.collection import Collection, id_of

QUERY = "ዳይኖሰር ተገኘ"
RESULTS = f"/?q={QUERY}&order=newest"
SLOW_NETWORK = {"offline": False, "latency": 300, "downloadThroughput": 50_000, "uploadThroughput": 50_000}
WORDS_PER_LINE, SECONDS_PER_LINE = 18, 10

TRANSFERS = "performance.getEntries().filter((one) => one.transferSize).map((one) => [one.name, one.transferSize])"
# Frame times over five seconds, while scrolling by `step` pixels a frame.
FRAMES = """(step) => new Promise((resolve) => {
    const times = [];
    requestAnimationFrame(function frame(now) {
        times.push(now);
        scrollBy(0, step);
        if (now - times[0] < 5000) requestAnimationFrame(frame);
        else resolve(times.slice(1).map((time, place) => time - times[place]));
    });
})"""


def newspaper_words(corpora):
    with gzip.open(corpora / "text" / "enh-news" / "articles.jsonl.gz", "rt", encoding="utf-8") as articles:
        for article in articles:
            yield from re.findall("[ሀ-ፚ]+።?", json.loads(article)["text"])


def script(words, seconds, hits_at):
    lines = {at: list(islice(words, WORDS_PER_LINE)) for at in range(0, seconds, SECONDS_PER_LINE)}
    for at, line in lines.items():
        line[3] += "~"
        if at in hits_at:
            line[8:10] = QUERY.split()
    return {at: " ".join(line) for at, line in lines.items()}


def noise(seconds):
    """It fills the encoder's bit rate, as speech does."""
    block = np.random.default_rng(1).normal(0, 0.1, 10 * RATE).astype(np.float32)
    return (block for _ in range(0, seconds, 10))


def build(data, corpora, seconds):
    words = newspaper_words(corpora)
    with open_store(data) as store:
        collection = Collection(store, data)
        for number, length in enumerate([seconds, *[120] * 9]):
            said = script(words, length, {length // 30 * 10 * third for third in (0, 1, 2)})
            facts = {"title": " ".join(islice(words, 8)), "source_id": "radio", "source_name": "የምሳሌ ሬዲዮ"}
            radio.put(collection, str(number), said, length, sound=noise(length), day=f"2024-01-{20 - number}", **facts)
        collection.settle()


class Phone:
    def __init__(self, browser, site, slowdown=1, network=None):
        self.page = browser.new_context(base_url=site, **PHONE).new_page()
        self.page.set_default_timeout(120_000)
        self.received = 0
        self._tools = self.page.context.new_cdp_session(self.page)
        self._tools.on("Network.dataReceived", self._count)
        self._tools.send("Network.enable")
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        self._tools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        if network:
            self._tools.send("Network.emulateNetworkConditions", network)

    def tap_second_hit(self):
        """It is a third of the way into the long recording. Gives the second that sounds first."""
        watch_sound(self.page)
        self.received = 0
        self.page.locator(".hit").nth(1).dispatch_event("click")
        return sounding_from(self.page)

    def busy_ms(self):
        """CPU time of the page's main thread so far."""
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def _count(self, event):
        self.received += event["dataLength"]


def results_page(phone):
    phone.page.goto(RESULTS, wait_until="networkidle")
    assert phone.page.locator(".hit").count() == 30
    sizes = phone.page.evaluate(TRANSFERS)
    fonts = sum(size for name, size in sizes if name.endswith(".woff2"))
    tapped = time.perf_counter()
    played_from = phone.tap_second_hit()
    return {
        "first_visit_bytes_without_fonts": sum(size for _, size in sizes) - fonts,
        "html_bytes": sizes[0][1],
        "font_bytes": fonts,
        "played_from_second": played_from,
        "seconds_to_sound": round(time.perf_counter() - tapped, 2),
        "audio_bytes_before_sound": phone.received,
    }


def read_ahead(phone, script=""):
    """Bytes fetched for five seconds of a hit, on a fast network."""
    phone.page.add_init_script(script)
    phone.page.goto(RESULTS, wait_until="networkidle")
    until(phone.page, f"audio.currentTime > {phone.tap_second_hit() + 5}")
    return phone.received


def recording_page(phone, at_second):
    page = phone.page
    page.goto(f"/r/{id_of('0')}?t={at_second}")
    timing = page.evaluate("performance.getEntriesByType('navigation')[0].toJSON()")
    figures = {
        "html_bytes": timing["transferSize"],
        "load_ms": round(timing["loadEventEnd"] - timing["responseStart"]),
        "load_cpu_ms": round(phone.busy_ms()),
    }
    watch_sound(page)
    page.locator("[data-play]").click()
    sounding_from(page)
    figures["following"] = smoothness(phone, 0)
    assert 0 < page.locator(".now").bounding_box()["y"] < PHONE["viewport"]["height"], "the word said is out of sight"
    page.keyboard.press("ArrowDown")  # stops the following, as a touch would
    figures["scrolling"] = smoothness(phone, 25)
    return figures


def smoothness(phone, pixels_per_frame):
    before = phone.busy_ms()
    frames_ms = phone.page.evaluate(FRAMES, pixels_per_frame)
    return {
        "frames_per_second": round(1000 / np.mean(frames_ms)),
        "p95_frame_ms": round(np.percentile(frames_ms, 95)),
        "cpu_ms_per_frame": round((phone.busy_ms() - before) / len(frames_ms), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("DIMTS_CORPORA"))
    parser.add_argument("--minutes", type=int, default=180, help="length of the long recording")
    parser.add_argument("--slowdown", type=int, default=6, help="how many times slower the CPU is made")
    parser.add_argument("--data", type=Path, help="keep the collection here, and use it if it is there")
    options = parser.parse_args()
    if not options.corpora:
        parser.error("give --corpora or set DIMTS_CORPORA")
    with tempfile.TemporaryDirectory() as scratch:
        data = options.data or Path(scratch) / "data"
        if not data.exists():
            build(data, options.corpora, options.minutes * 60)
        measures = {
            "results": lambda phone: results_page(phone(options.slowdown, SLOW_NETWORK)),
            "five_seconds_bytes": lambda phone: read_ahead(phone()),
            "five_seconds_bytes_left_to_the_browser": lambda phone: read_ahead(phone(), "delete window.MediaSource"),
            "recording": lambda phone: recording_page(phone(options.slowdown), options.minutes * 20),
        }
        figures = {"minutes": options.minutes, "slowdown": options.slowdown}
        with radio.served(data) as site, chromium() as browser:
            for name, measure in measures.items():
                figures[name] = measure(partial(Phone, browser, site))
                browser.contexts[0].close()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
