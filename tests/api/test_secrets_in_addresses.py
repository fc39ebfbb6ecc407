import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.domain.recording import Recording
from dimts.core.domain.shown_urls import holds_a_secret, public_page_url, shown_url
from support.collection import id_of
from support.serving import served

FILE = "https://radio.example/2024/1.mp3"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:word@radio.example/1.mp3", "https://radio.example/1.mp3"),
        (f"{FILE}?token=abc", FILE),
        (f"{FILE}?id=7&access_token=abc&lang=am", f"{FILE}?id=7&lang=am"),
        (f"{FILE}?X-Amz-Credential=a&X-Amz-Date=b&X-Amz-Signature=c", FILE),
        (f"{FILE}?Expires=1&Signature=a~b&Key-Pair-Id=K", FILE),
        (f"{FILE}?apiKey=a&auth=b&%74oken=c&hdnts=exp=1~hmac=ab", FILE),
        (f"{FILE}?u=9f86d081884c7d659a2feaa0c55ad015", FILE),
        (f"{FILE}?t=Zm9vYmFyQmF6UXV4MTIz", FILE),
        (f"{FILE}?t=qHxwTrbnKpLzuYvcWm", FILE),
        (f"{FILE}?a3f9c2e1b7d4a3f9c2e1", FILE),
        (f"{FILE}?to=https%3A%2F%2Fcdn.example%2F1.mp3%3Fkey%3Dabc", FILE),
        (FILE + "?a=" * 1300, FILE),
        (f"{FILE};jsessionid=abc", FILE),
        ("https://cdn.example/exp=1~acl=x~hmac=ab/1.mp3", ""),
        ("https://count.example/r/https://me:word@radio.example/1.mp3", ""),
    ],
)
def test_secrets_are_left_out(url, shown):
    assert (shown_url(url), holds_a_secret(url)) == (shown, True)


@pytest.mark.parametrize(
    "url",
    [
        "",
        FILE,
        "https://radio.example/?p=12345&author=abebe&keyword=design",
        "https://radio.example/get.php?file=amharic_news_2024-01-05_evening.mp3",
        "https://radio.example/?s=%E1%8B%9C%E1%8A%93%E1%8B%9C%E1%8A%93%E1%8B%9C%E1%8A%93",
        "https://www.youtube.com/watch?v=dQw4w9WgXcQ",
        "https://cdn.example/9f86d081884c7d659a2feaa0c55ad015/1.mp3?updated=1700000000",
        "https://count.example/r?to=https://radio.example/1.mp3",
    ],
)
def test_an_ordinary_address_is_left_whole(url):
    assert (shown_url(url), holds_a_secret(url)) == (url, False)


def test_a_pages_random_id_stays_unless_its_source_is_private():
    page = "https://radio.example/play?episode=123e4567-e89b-12d3-a456-426614174000"
    assert public_page_url(Recording(id="", page_url=f"{page}&token=a")) == page
    assert public_page_url(Recording(id="", page_url=page, private_source=True)) == "https://radio.example/play"


@given(st.text("a1=&?%/:@;kKey", max_size=60))
def test_what_is_shown_holds_nothing_more_to_hide(tail):
    assert shown_url(shown := shown_url(FILE + tail)) == shown


def test_no_reply_page_or_export_shows_one(collection):
    signed = {"source_url": f"{FILE}?token=SECRET", "page_url": "https://radio.example/1?key=SECRET"}
    collection.submit("signed", "ሰላም ለሁሉም", **signed)
    collection.submit("private", "ሰላም ለሁሉም", source_url="https://radio.example/SECRET/1.mp3", private_source=True)
    collection.settle()
    with served(collection) as api:
        shown = api.get(f"/v1/recordings/{id_of('signed')}").json
        assert (shown["source_url"], shown["page_url"]) == (FILE, "https://radio.example/1")
        pages = [f"/r/{id_of(name)}" for name in ("signed", "private")]
        for path in ("/", "/v1/search", "/v1/recordings", "/results.csv", "/feed.xml", *pages):
            reply = api.get(path, q="ሰላም")
            assert (path, reply.status, b"SECRET" in reply.body) == (path, 200, False)
