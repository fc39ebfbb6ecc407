import re

import pytest
from playwright.sync_api import expect

from support import radio
from support.browser import PHONE, audio_bytes, sounding_from, until, watch_sound
from support.collection import id_of

FARMING = f"/r/{id_of('farming')}"
RESULTS = "/?q=የቡና+ዋጋ&order=newest&lang=en"  # the farming programme comes first, with hits at 61.5, 181.5 and 501

# The pitch that comes out of the audio element: the median of a few readings.
LISTEN = """async () => {
    const audio = document.querySelector('audio'), context = new AudioContext();
    const ear = new AnalyserNode(context, { fftSize: 16384, smoothingTimeConstant: 0 });
    context.createMediaElementSource(audio).connect(ear).connect(context.destination);
    const spectrum = new Float32Array(ear.frequencyBinCount), readings = [];
    while (readings.length < 5) {
        await new Promise((resolve) => setTimeout(resolve, 100));
        ear.getFloatFrequencyData(spectrum);
        const loudest = Math.max(...spectrum);
        if (loudest > -40) readings.push(spectrum.indexOf(loudest) * context.sampleRate / ear.fftSize);
    }
    return readings.sort((a, b) => a - b)[2];
}"""
PLACE_OF_WORD = """async (paragraph, word) => {
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    const text = paragraph.firstChild, range = new Range();
    range.setStart(text, text.data.indexOf(word));
    range.setEnd(text, text.data.indexOf(word) + word.length);
    const { x, y, width, height } = range.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


def opened(page, path):
    page.goto(path)
    watch_sound(page)
    return page


def second_heard(page):
    return radio.second_of(page.evaluate(LISTEN))


def skip_to(page, second):
    page.evaluate("(second) => { document.querySelector('audio').currentTime = second }", second)


def test_a_tap_plays_from_just_before_the_hit_and_fetches_little(page):
    opened(page, RESULTS)
    assert audio_bytes(page) == 0
    page.locator(".hit").nth(1).click()
    assert sounding_from(page) == pytest.approx(179.5)
    assert 179 < second_heard(page) < 189
    assert 0 < audio_bytes(page) < 150_000
    expect(page.locator(".player .title")).to_contain_text("ግብርና")


def test_a_tap_on_the_timeline_plays_the_nearest_hit(phone):
    opened(phone, RESULTS).locator(".timeline").first.tap(position={"x": 250, "y": 12})
    assert sounding_from(phone) == pytest.approx(499)


def test_the_player_moves_on_to_the_next_hit_and_the_next_recording(phone):
    opened(phone, RESULTS).locator(".hit").nth(1).click()
    sounding_from(phone)
    skip_to(phone, 188.3)
    until(phone, "audio.currentTime > 499")
    expect(phone.locator(".hit").nth(2)).to_have_attribute("aria-current", "true")
    skip_to(phone, 507.8)
    expect(phone.locator(".player .title")).to_have_text("ከአቦል እስከ በረካ")
    until(phone, "!audio.paused && audio.currentTime > 3")


def test_a_listener_can_stay_with_a_recording_to_its_end_and_go_back(phone):
    opened(phone, RESULTS).locator(".hit").nth(2).click()
    phone.get_by_role("button", name="Keep listening here").click()
    sounding_from(phone)
    skip_to(phone, 539.3)
    until(phone, "audio.ended")
    expect(phone.locator(".player .title")).to_contain_text("ግብርና")
    watch_sound(phone)
    phone.get_by_role("button", name="Previous match").click()
    assert sounding_from(phone) == pytest.approx(179.5)
    assert 179 < second_heard(phone) < 189


def test_playing_runs_on_through_many_pieces(phone):
    opened(phone, FARMING).locator("[data-play]").click()
    sounding_from(phone)
    phone.evaluate("document.querySelector('audio').playbackRate = 16")
    until(phone, "audio.currentTime > 25")
    assert phone.evaluate("document.querySelector('audio').buffered.length") == 1


def test_a_lost_connection_is_explained_and_play_carries_on(phone):
    opened(phone, RESULTS).route("**/audio", lambda route: route.abort())
    phone.locator(".hit").first.click()
    expect(phone.get_by_role("alert")).to_contain_text("Check the connection")
    phone.unroute("**/audio")
    phone.get_by_role("button", name="Play or pause").click()
    assert sounding_from(phone) == pytest.approx(59.5)
    expect(phone.locator(".trouble")).to_be_hidden()


def test_a_copied_link_opens_at_that_moment_for_someone_else(visitor, screen):
    sharer = opened(visitor(**screen, permissions=["clipboard-read", "clipboard-write"]), RESULTS)
    sharer.locator(".hit").nth(1).click()
    sharer.get_by_role("button", name="Cite and share").click()
    sharer.get_by_role("button", name="Copy citation").click()
    expect(sharer.get_by_role("button", name="Copied")).to_be_visible()
    citation = sharer.evaluate("navigator.clipboard.readText()")
    assert "የምሳሌ ሬዲዮ, 30 Yekatit 2016 EC (9 Mar 2024), at 3:01" in citation

    friend = opened(visitor(**screen), citation.split()[-1])
    expect(friend.locator("blockquote")).to_be_in_viewport()
    friend.locator("[data-play]").click()
    assert sounding_from(friend) == pytest.approx(179.5)
    expect(friend.locator(".now")).to_be_in_viewport()


def test_a_tapped_word_plays_and_the_transcript_follows(page, screen):
    paragraph = opened(page, f"{FARMING}?lang=en").locator(".transcript p").nth(4)
    paragraph.scroll_into_view_if_needed()
    (page.touchscreen.tap if screen == PHONE else page.mouse.click)(*paragraph.evaluate(PLACE_OF_WORD, "ለመድረስ"))
    assert sounding_from(page) == pytest.approx(301.3)
    expect(page.locator(".now")).not_to_have_text("ለመድረስ")
    skip_to(page, 20)
    expect(page.locator(".now")).to_have_text("አሳይተውናል።")
    expect(page.locator(".now")).to_be_in_viewport()
    page.mouse.move(100, 200)
    page.mouse.wheel(0, 200)
    expect(page.get_by_role("button", name="Follow the audio")).to_be_visible()


@pytest.mark.parametrize(
    ("lacking", "address"),
    [("delete window.MediaSource", "/audio$"), ("HTMLMediaElement.prototype.canPlayType = () => ''", "/clip")],
    ids=["media sources", "opus"],
)
def test_an_older_browser_hears_the_same_moment(phone, lacking, address):
    phone.add_init_script(lacking)
    opened(phone, RESULTS).locator(".hit").nth(1).click()
    sounding_from(phone)
    assert 179 < second_heard(phone) < 189
    expect(phone.locator("audio")).to_have_attribute("src", re.compile(address))
    expect(phone.locator(".clock")).to_have_text(re.compile("^3:0"))


def test_without_opus_one_clip_follows_another(phone):
    phone.add_init_script("HTMLMediaElement.prototype.canPlayType = () => ''")
    opened(phone, FARMING).locator("[data-play]").click()
    sounding_from(phone)
    skip_to(phone, 59.5)
    expect(phone.locator("audio")).to_have_attribute("src", re.compile("start_seconds=60"))
    assert 59.5 < second_heard(phone) < 80


def test_a_site_of_clips_plays_clips(visitor, archive):
    with radio.served(archive, "--clip-seconds", 12) as address:
        phone = opened(visitor(address, **PHONE), RESULTS)
        phone.locator(".hit").nth(1).click()
        sounding_from(phone)
        assert 179 < second_heard(phone) < 189
        assert phone.evaluate("document.querySelector('audio').duration") == pytest.approx(12, abs=0.3)
        phone.close()
