import re

import pytest
from playwright.sync_api import expect

from support.browser import sounding_from, until, watch_sound
from support.collection import id_of


def test_latin_typing_shows_its_reading_and_finds_it(page):
    page.goto("/")
    page.locator("[name=q]").press_sequentially("selam")
    expect(page.locator(".options .reading")).to_have_text("ሰላም")
    page.locator(".options .reading").click()
    expect(page.locator(".hit mark")).to_have_text("ሰላም")


def test_filters_make_a_short_address(page):
    page.goto("/?q=yebuna+waga&lang=en")
    page.get_by_text("Filters").click()
    page.get_by_label("Source").select_option(label="የምሳሌ ሬዲዮ")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url("/?q=yebuna+waga&source=radio")
    expect(page.locator(".result")).to_have_count(1)


def test_searching_and_listening_need_no_script(visitor, screen):
    page = visitor(**screen, java_script_enabled=False)
    page.goto("/")
    expect(page.locator(".microphone")).to_be_hidden()
    page.locator("[name=q]").fill("merkato")
    page.keyboard.press("Enter")
    page.locator(".hit").click()
    expect(page.locator("blockquote")).to_contain_text("መርካቶ")
    expect(page.locator("audio[controls]")).to_be_visible()
    expect(page.locator("audio source").first).to_have_attribute("src", re.compile("/audio#t=19$"))


def test_the_keyboard_is_enough(visitor):
    page = visitor()

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.goto("/")
    tab_to("[name=q]")
    page.keyboard.type("መርካ")
    expect(page.get_by_role("option")).to_have_text(["መርካቶ"])
    page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    watch_sound(page)
    tab_to(".hit")
    page.keyboard.press("Enter")
    assert sounding_from(page) == pytest.approx(19)
    page.keyboard.press("Space")
    until(page, "audio.paused")
    tab_to(".share")
    page.keyboard.press("Enter")
    expect(page.locator("dialog blockquote")).to_contain_text("መርካቶ")
    page.keyboard.press("Escape")
    expect(page.locator(".share")).to_be_focused()


def test_a_spoken_search_lands_in_the_box_where_it_can_be_changed(visitor, screen, spoken_query):
    if not spoken_query:
        pytest.skip("needs espeak-ng to speak into the fake microphone")
    page = visitor(**screen, permissions=["microphone"])
    page.goto("/?lang=en")
    with page.expect_response("**/v1/search/voice*") as answer:
        page.get_by_role("button", name="Search by voice").click()
    assert answer.value.ok
    expect(page.locator(".note").first).to_contain_text("This is what was heard")
    assert "&more=1&sounds=" in page.url
    expect(page.locator(f"[data-recording$='{id_of('school')}'] .hit").first).to_be_visible()
    expect(page.locator("[name=q]")).to_have_value(re.compile("[ሀ-ፚ]"))
    page.get_by_text("Filters").click()
    page.get_by_label("Order").select_option("newest")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile("order=newest.*&sounds="))
    page.locator("[name=q]").fill("መርካቶ")
    page.keyboard.press("Enter")
    expect(page.locator(".hit mark")).to_have_text("መርካቶ")
    expect(page.locator(".note:visible")).to_have_count(0)


def test_a_refused_microphone_says_what_to_do(visitor):
    page = visitor(permissions=[])
    page.goto("/?lang=en")
    page.get_by_role("button", name="Search by voice").click()
    expect(page.get_by_role("status")).to_contain_text("type instead")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_fits_the_screen_and_axe_finds_nothing(visitor, screen, axe, scheme):
    page = visitor(**screen, color_scheme=scheme, locale="am")

    def check():
        page.evaluate(axe)
        found = page.evaluate("() => axe.run({ resultTypes: ['violations'] })")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth") == screen["viewport"]["width"], page.url

    recording = f"/r/{id_of('farming')}?t=61.5&q=waga"
    for path in ("/", "/?q=መርካቶ+ዳይኖሰር", "/mentions?q=ዋጋ", "/help", "/nowhere", recording, "/?q=የቡና+ዋጋ"):
        page.goto(path)
        check()
    page.locator(".filters summary").click()
    page.locator(".hit").first.click()
    page.locator("[name=q]").fill("selam")
    expect(page.locator(".options")).to_be_visible()
    check()
    page.locator(".share").click()
    until(page, "document.querySelector('dialog').open")
    check()
