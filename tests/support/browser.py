"""Chromium, driven as a visitor would."""

import os
import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True, "device_scale_factor": 2}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
_QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")


def chromium_path():
    return os.environ.get("DIMTS_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=[*_QUIET, *flags])
        yield browser
        browser.close()


def until(page, condition, seconds=60):
    """Playwright's own wait needs `eval`, which the pages forbid. `audio` is the player's element."""
    deadline = time.monotonic() + seconds
    while not (
        value := page.evaluate(f"() => {{ const audio = document.querySelector('audio'); return {condition} }}")
    ):
        assert time.monotonic() < deadline, f"never true: {condition}"
        page.wait_for_timeout(30)
    return value


def sounding_from(page):
    """Waits for sound, and gives the second that it began from. Needs `watch_sound` first."""
    return until(page, "window.began?.splice(0)[0]")["at"]


def watch_sound(page):
    page.evaluate("""() => {
        const audio = document.querySelector('audio');
        window.began = [];
        let at = 0;
        audio.addEventListener('seeking', () => (at = audio.currentTime));
        audio.addEventListener('emptied', () => (at = 0));
        audio.addEventListener('playing', () => began.push({ at }));
    }""")


def audio_bytes(page):
    """Received so far for playing: ranges, clips and the list of pieces."""
    return page.evaluate(r"""() => performance.getEntriesByType('resource')
        .filter((entry) => /\/(audio|pieces|clip)\b/.test(entry.name))
        .reduce((sum, entry) => sum + entry.encodedBodySize, 0)""")
