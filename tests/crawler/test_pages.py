"""What is found in a page."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.core.domain import urls
from dimts.core.domain.address import Role
from dimts.core.domain.errors import UnreadableError
from dimts.crawler.reading.document import read_document
from support.sites import AMHARIC

PAGE = "https://radio.example.org/am/a/101.html"
MP3 = "https://cdn.example.org/mp3/1A2B_2.mp3"


def read(body, **options):
    return read_document(body if isinstance(body, bytes) else body.encode(), PAGE, max_bytes=10**6, **options)


def found(body, role=Role.AUDIO):
    return [link for link in read(body).links if link.role is role]


@pytest.mark.parametrize(
    "markup",
    [
        f'<audio src="{MP3}"></audio>',
        f'<audio><source src="{MP3}" type="audio/mpeg"><source src="/same.ogg"></audio>',
        f'<audio><source src="{MP3}?_=1"><a href="{MP3}">ዜና</a></audio>',
        f'<video data-src="{MP3}"></video>',
        f'<a href=" {MP3}#t=5 ">ያውርዱ</a>',
        f'<input type="hidden" name="file_name" value="{MP3}">',
        f'<meta property="og:audio" content="{MP3}">',
        f'<script type="application/ld+json">{{"@graph":[{{"@type":"AudioObject","contentUrl":"{MP3}"}}]}}</script>',
        r'<script>window.STATE = {"audio":{"src":"https:\/\/cdn.example.org\/mp3\/1A2B_2.mp3"}};</script>',
        r'<script>x="{\"a\":\"https:\u002F\u002Fcdn.example.org\u002Fmp3\u002F1A2B_2.mp3\"}"</script>',
        f"<script>player.setup({{file: '{MP3}'}})</script>",
        f'<div data-config="{{&quot;url&quot;:&quot;{MP3}&quot;}}"></div>',
        f'<div data-audio-url="{MP3}"></div>',
        '<iframe src="/player.html?file=https%3A%2F%2Fcdn.example.org%2Fmp3%2F1A2B_2.mp3"></iframe>',
        '<base href="https://cdn.example.org/mp3/"><a href="1A2B_2.mp3">ዜና</a>',
        r'<a href="HTTPS:\\CDN.example.org:443\x\..\mp3\1A2B_2.mp3">ዜና</a>',
    ],
)
def test_audio_is_found_once_however_it_is_embedded(markup):
    assert [link.id for link in found(markup)] == [urls.address_id(MP3)]


@pytest.mark.parametrize(
    "markup",
    [
        f'<!-- <audio src="{MP3}"></audio> -->',
        '<a href="/x" title="news.mp3">x</a><script>if (name.endsWith(".mp3")) play(`/a/${id}.mp3`)</script>',
        '<a href="file:///archive/a.mp3">x</a><audio src="data:audio/wav;base64,AAAA"></audio>',
        f'<meta name="robots" content="noindex"><audio src="{MP3}"></audio>',
        f'<meta name="DIMTS" content="nofollow"><a href="{MP3}">x</a>',
    ],
)
def test_what_is_not_audio_to_take(markup):
    assert not found(markup)


def test_a_page_with_one_programme_describes_it():
    hq = MP3.replace(".mp3", "_hq.mp3")
    links = found(f"""<html lang="en"><title>Radio</title><meta property="og:title" content="የሰኞ ዜና">
        <meta name="description" content="ስለ ትምህርት"><meta property="article:section" content="ዜና">
        <header>ዛሬ ጥር 5 ቀን 2019 ዓ.ም. <audio src="/live/on-air.mp3"></audio></header>
        <article><time>ሚያዝያ 28 ቀን 2016 ዓ.ም.</time><p>{AMHARIC}
        <audio src="{MP3}"></audio><a download href="{hq}">ሙሉውን ዝግጅት</a></article>""")
    in_masthead, played, linked = (link.lead for link in links)
    assert (played.title, played.description, played.programme, played.page_url) == ("የሰኞ ዜና", "ስለ ትምህርት", "ዜና", PAGE)
    assert played.amharic
    assert datetime.fromtimestamp(played.published_at, UTC).date().isoformat() == "2024-05-06"
    assert (linked.title, linked.anchor_text) == ("የሰኞ ዜና", "ሙሉውን ዝግጅት")
    assert (in_masthead.title, in_masthead.published_at) == ("", None)


def test_several_programmes_get_their_own_titles_and_not_the_pages_date():
    links = found("""<title>ማህደር</title><meta property="article:published_time" content="2020-01-01">
        <div><h3>ስፖርት</h3><audio src="1.mp3"></audio></div>
        <div><h3>ጤና 2024-05-06</h3><p><a href="2.mp3">ያዳምጡ</a></div><a href="3.mp3">ባህል</a>""")
    assert [(link.lead.title, bool(link.lead.published_at), link.lead.programme) for link in links] == [
        ("ስፖርት", False, "ማህደር"),
        ("ጤና 2024-05-06", True, "ማህደር"),
        ("ባህል", False, "ማህደር"),
    ]


def test_a_wix_page_gives_its_feed_its_video_and_its_raw_amharic_links():
    document = read(f"""<html lang="en"><link rel="alternate" type="application/rss+xml" href="/blog-feed.xml">
        <script type="application/ld+json">{{"@type":"VideoObject","name":"የዕለቱ ወሬ",
        "contentUrl":"https://www.youtube.com/embed/abcdefghijk?rel=0"}}</script><script>{"var x = 1; " * 9000}</script>
        <iframe></iframe><a href="/post/ወሬ">{AMHARIC}</a><a href="https://youtu.be/abcdefghijk">x</a>""")
    assert {link.role: link.url for link in document.links} == {
        Role.PLATFORM: "https://www.youtube.com/watch?v=abcdefghijk",
        Role.PAGE: "https://radio.example.org/post/%E1%8B%88%E1%88%AC",
        Role.FEED: "https://radio.example.org/blog-feed.xml",
    }
    assert document.amharic_share > 0.9


def test_text_keeps_its_blocks_and_loses_menus_and_scripts():
    body = f"<nav>መነሻ</nav><h1>ርዕስ</h1><p>አንድ <b>ሁለ</b>ት\nሦስት<br>አራት<p>English<script>'ስክሪፕት'</script><li>{AMHARIC}"
    assert read(body).blocks == ["ርዕስ", "አንድ ሁለት ሦስት", "አራት", AMHARIC]


def test_a_page_in_two_languages_has_its_share_of_amharic():
    english = "The minister said that the work on the new schools in the city will start early next year. "
    assert read(f"<p>{AMHARIC * 30}<p>{english * 90}").amharic_share == pytest.approx(0.25, abs=0.07)


def test_language_is_judged_by_the_text():
    document = read('<html lang="am"><p>The minister said that the work will start next year.')
    assert (document.amharic_share, document.blocks) == (0, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_reads_the_same_however_it_was_saved(encoding):
    page = f'<meta charset="utf-8"><title>ዜና</title>\n<p>{AMHARIC}\n<audio src="ዜና.mp3">'
    assert read(page.replace("\n", "\r\n").encode(encoding)) == read(page)


def test_endless_nesting_is_refused():
    with pytest.raises(UnreadableError, match="tags open"):
        read("<div>" * 100_000)


@pytest.mark.parametrize(
    ("one", "another", "is_same"),
    [
        ("http://a.org/x?b=1&a=2&utm_source=z", "https://a.org/x?a=2&b=1", True),
        ("http://a.org/%e1%8b%9c%7Ex", "http://a.org/ዜ~x", True),
        ("http://a.org/x;jsessionid=F00?PHPSESSID=1", "http://a.org/x", True),
        ("http://a.org/podcast/?zoneId=1", "http://a.org/podcast/?zoneId=2", False),
        ("http://a.org/a%2Fb", "http://a.org/a/b", False),
    ],
)
def test_which_addresses_are_one(one, another, is_same):
    assert (urls.address_id(urls.resolve(one)) == urls.address_id(urls.resolve(another))) == is_same


PIECES = [
    *(
        "<rss>",
        "<item>",
        "<feed>",
        "<urlset>",
        "<url><loc>",
        "<opml>",
        "<![CDATA[",
        "<!--",
        "#EXTM3U\n",
        "[playlist]\n",
    ),
    *('<a href="', '<audio src="', '<enclosure url="', '<iframe src="', '<base href="', '">', '"', "<title>", "<time>"),
    *('<script type="application/ld+json">', '{"@type":"AudioObject","contentUrl":', "}", "</script>", "<pubDate>"),
    *("http://", "//", "[::", "@", ":", "a.mp3", "?f=/", r"\ud800", "&#xD800;", "&#0;", "&", "%", "\0", "\n", "File1="),
    *("#EXT-X-TARGETDURATION\n", "#EXT-X-ENDLIST\n", "#EXT-X-STREAM-INF:\n", "0001-01-01", "ዜና", "xn--"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_web_addresses_or_a_plain_refusal(text):
    try:
        links = read(text).links
    except UnreadableError:
        return
    assert all(urls.resolve(link.url) == link.url and urls.endpoint(link.url) for link in links)
