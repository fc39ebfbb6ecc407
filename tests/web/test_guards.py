import gzip
import random
import re

import pytest

from support.collection import id_of
from support.radio import HOSTILE

EVIL = f"/r/{id_of('hostile')}"
PAGES = [
    ("/", {}),
    ("/", {"q": "አደገኛ"}),
    ("/", {"q": HOSTILE, "source": HOSTILE, "page": HOSTILE}),
    ("/", {"q": "ውርጭ", "since": HOSTILE}),
    ("/mentions", {"q": HOSTILE}),
    (EVIL, {"t": "1", "q": HOSTILE}),
    (f"{EVIL}/moment", {}),
    (f"/r/{id_of('weather 1')}", {"t": "1"}),
    ("/help", {}),
    ("/nowhere", {"q": HOSTILE}),
]


@pytest.mark.parametrize(("path", "parameters"), PAGES)
def test_typed_and_crawled_text_never_becomes_markup(get, path, parameters):
    page = get(path, **parameters)
    assert page.all("h1, h2")
    assert not page.all("img, script:not([src^='/static/']), [onerror], [style], [href^='javascript:']")
    assert b"/private" not in page.body
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)


def test_a_crawled_title_is_shown_as_it_was_written(get):
    assert get(EVIL).texts("h1") == [HOSTILE.rstrip("\x0b\u202e ")]


def test_no_parameters_cause_a_server_error(get):
    chance = random.Random(1)
    names = ["source", "order", "length", "since", "until", "calendar", "exact", "more", "page", "t", "lang"]
    values = ["", "1", "0", "-1", "9999", "2016-13-06", "፲፱፻፷፮", "ethiopian", '"', "\x00", "{count}", "%", "1e400"]
    paths = ["/", "/suggest", "/mentions", "/feed.xml", "/results.csv", EVIL, f"{EVIL}/moment"]
    for _ in range(150):
        parameters = {name: chance.choice(values) for name in chance.sample(names, 2)}
        path, query = chance.choice(paths), chance.choice([*values, "ቡና", "-ቡና", "buna*", "OR"])
        assert get(path, q=query, **parameters).status in (200, 400), (path, query, parameters)


def test_a_full_page_of_results_with_its_styles_and_scripts_is_under_50_kb(get):
    page = get("/", q="ውርጭ")
    files = set(re.findall(r'"(/static/[^"]+\.(?:css|js|svg))"', page.body.decode()))
    replies = [get(path, {"Accept-Encoding": "gzip"}) for path in files]
    assert len(replies) >= 5
    assert all("immutable" in reply.headers["Cache-Control"] for reply in replies)
    assert len(gzip.compress(page.body)) + sum(len(reply.body) for reply in replies) < 50_000
