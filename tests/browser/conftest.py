import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support import radio
from support.browser import DESKTOP, PHONE, chromium, chromium_path

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def spoken_query(tmp_path_factory):
    """What the fake microphone hears, if there is a voice to say it."""
    path = tmp_path_factory.mktemp("voice") / "query.wav"
    try:
        subprocess.run(["espeak-ng", "-v", "am", "-s", "140", "-w", path, "አዲስ ትምህርት ቤት ተከፍቶ"], check=True)
    except FileNotFoundError:
        return None
    return path


@pytest.fixture(scope="module")  # no wider: while Playwright runs, no other test can call asyncio.run
def browser(site, spoken_query):
    microphone = [f"--use-file-for-fake-audio-capture={spoken_query}%noloop"] if spoken_query else []
    with chromium("--use-fake-device-for-media-stream", *microphone) as running:
        yield running


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    if not chromium_path():
        pytest.skip("needs Chromium on PATH or in DIMTS_CHROMIUM; .ci/browser installs it")
    return radio.build(tmp_path_factory.mktemp("radio"))


@pytest.fixture(scope="session")
def site(archive):
    with radio.served(archive) as address:
        yield address


@pytest.fixture
def visitor(browser, site):
    """Opens a page. A script error, a breach of the policy or a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(base_url=site, **options):
        contexts.append(browser.new_context(base_url=base_url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: base_url in request.url or faults.append(request.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(params=[PHONE, DESKTOP], ids=["phone", "desktop"])
def screen(request):
    return request.param


@pytest.fixture
def page(visitor, screen):
    return visitor(**screen)


@pytest.fixture
def phone(visitor):
    return visitor(**PHONE)


@pytest.fixture(scope="session")
def axe():
    if not (path := os.environ.get("DIMTS_AXE")):
        pytest.skip("needs the path of axe-core's axe.min.js in DIMTS_AXE; .ci/browser fetches it")
    return Path(path).read_text(encoding="utf-8")
