"""The operator's actions."""

from collections import deque

import pytest
from msgspec.structs import replace

from dimts.cli.accounts import print_overview
from dimts.cli.work_progress import time_left
from dimts.core.admin import removal, repair, sources, status
from dimts.core.domain import keys
from dimts.core.domain.address import Address
from dimts.core.domain.bad_message import BadMessage
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import CrawlOptions
from support.sites import AMHARIC, answer, crawl, feed, item, links, redirect, sound


def settle(store, recording, **facts):
    """As the rest of the pipeline would leave it."""
    store.update(Recording, recording.id, lambda now: replace(now.queued(Stage.DONE), **facts))
    store.blobs.delete(keys.download(recording.id))


def test_sources_are_listed_with_hours_dates_and_last_find(store, site):
    site["/feed"] = feed(*(item(f"/{n}.mp3", n, extra=f"<pubDate>202{n}-01-01</pubDate>") for n in (1, 2)))
    found = crawl(store, site.url + "/feed", site.url + "/feed#again")
    for recording in found.values():
        settle(store, recording, state=State.SEARCHABLE, duration_ms=1_800_000)
    (summary,) = sources.list_sources(store)
    assert (summary.source.name, summary.recordings, summary.hours) == ("የምሽት ዜና", 2, 1)
    assert (summary.first_published_at, summary.last_published_at) == (1609459200, 1640995200)
    assert summary.last_find_at == max(one.first_seen_at for one in found.values())


def test_a_paused_source_is_left_alone_until_it_is_resumed(store, site):
    site["/"] = links("a.mp3")
    source = sources.add_source(store, site.url, CrawlOptions(delay_seconds=0))
    sources.pause_source(store, site.url)
    crawl(store, until=lambda: store.find(Host, f"127.0.0.1:{site.port}").stage == Stage.DONE)
    assert not site.requests
    sources.pause_source(store, source.id, paused=False)
    assert crawl(store)


def test_forgetting_a_source_keeps_its_recordings(store, site):
    site["/"] = links("a.mp3")
    before = crawl(store, site.url)
    sources.forget_source(store, site.url)
    assert (sources.list_sources(store), list(store.every(Address, {}))) == ([], [])
    assert crawl(store, site.url) == before


@pytest.mark.parametrize("name", ["id", "source_url"])
def test_a_removed_recording_stays_out_under_any_address(store, site, name):
    site["/"], site["/again.mp3"] = links("a.mp3"), sound("/a.mp3")
    (recording,) = crawl(store, site.url).values()
    assert removal.remove(store, getattr(recording, name), "the speaker asked") == 1
    settle(store, recording)
    (after,) = crawl(store, site.url + "/again.mp3").values()
    assert (after.state, after.reason) == (State.REMOVED, "the speaker asked")
    assert not list(store.blobs.keys("downloads/"))


def test_a_removed_site_stays_out_until_it_is_accepted(store, site, other):
    site["/am/"], other["/"] = f"<p>{AMHARIC}" + links("a.mp3"), links(site.url + "/am/b.mp3")
    crawl(store, site.url + "/am/")
    assert removal.remove(store, site.url + "/am") == 1
    assert not sources.list_sources(store)
    assert not list(store.blobs.keys(keys.PAGE_TEXT))
    with pytest.raises(InvalidError, match="stays out"):
        crawl(store, site.url + "/am/news")
    crawl(store, other.url, allowed_networks=("127.0.0.1",))
    assert "/am/b.mp3" not in site.paths
    repair.accept(store, site.url + "/am/")
    assert [one.state for one in crawl(store, site.url + "/am/").values()] == [State.FOUND]


def test_an_address_with_a_query_removes_one_page_and_not_its_site(store, site):
    site["/"], site["/?p=1"], site["/?p=2"] = links("?p=1", "?p=2"), links("1.mp3"), links("2.mp3")
    crawl(store, site.url)
    with pytest.raises(NotFoundError):
        removal.remove(store, site.url + "/?p=3")
    assert removal.remove(store, site.url + "/?p=1") == 1
    crawl(store, site.url)
    assert [one.source_url for one in store.every(Recording, {"state": State.FOUND})] == [site.url + "/2.mp3"]


def test_a_lower_share_brings_back_what_it_would_have_kept(store, site):
    site["/"] = "<a href=a.mp3>half</a><a href=b.mp3>little</a>"
    found = crawl(store, site.url)
    settle(store, found["half"], state=State.REFUSED, amharic_share=0.5)
    settle(store, found["little"], state=State.REFUSED, amharic_share=0.1)
    found = crawl(store, site.url, min_amharic_share=0.4)
    assert {title: one.state for title, one in found.items()} == {"half": State.FOUND, "little": State.REFUSED}


def test_a_part_of_a_folder_can_be_removed_and_let_back_in(store, tmp_path):
    for name in ("in/kept/a.wav", "in/secret/b.wav", "in/secretary/c.wav"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(sound(name))
    crawl(store, tmp_path / "in")
    assert removal.remove(store, str(tmp_path / "in/secret")) == 1
    (tmp_path / "in/secret/d.wav").write_bytes(sound("d"))
    assert sorted(crawl(store, tmp_path / "in")) == ["a", "b", "c"]
    assert repair.accept(store, str(tmp_path / "in/secret")) == 1
    assert [one.state for one in crawl(store, tmp_path / "in").values()] == [State.FOUND] * 4


@pytest.mark.parametrize("action", [removal.remove, repair.accept, repair.retry, status.explain, sources.pause_source])
def test_an_unknown_name_is_an_error(store, action):
    with pytest.raises(NotFoundError):
        action(store, "http://nowhere.test/")


@pytest.mark.parametrize("changes", [False, True])
def test_accepting_a_refusal_fetches_the_audio_again(store, site, changes):
    site["/"], site["/a.mp3"] = links("a.mp3"), redirect("cdn.mp3")
    (refused,) = crawl(store, site.url).values()
    settle(store, refused, state=State.REFUSED, reason="not Amharic")
    if changes:
        site["/cdn.mp3"] = sound("with another advert")
    assert repair.accept(store, site.url + "/a.mp3") == 1
    crawl(store)
    (again,) = store.every(Recording, {"state": State.FOUND})
    assert (again.overruled, again.stage, again.id != refused.id) == (True, Stage.DETECT, changes)
    assert store.blobs.size(keys.download(again.id))


def test_accepting_a_local_file_judges_it_again(store, tmp_path):
    (tmp_path / "a.wav").write_bytes(sound(1))
    settle(store, crawl(store, tmp_path / "a.wav")["a"], state=State.REFUSED, reason="not Amharic")
    repair.accept(store, str(tmp_path / "a.wav"))
    again = crawl(store)["a"]
    assert (again.state, again.overruled, again.stage) == (State.FOUND, True, Stage.DETECT)


def test_retry_runs_failed_addresses_from_their_start_and_revives_recordings(store, site):
    site["/"], site["/a.mp3"], site["/expired"] = (
        "<a href=a.mp3>a</a><a href=b.mp3>b</a>",
        redirect("expired"),
        answer(403),
    )
    dead = crawl(store, site.url)["b"]
    store.update(Recording, dead.id, lambda now: replace(now, dead=True, failure="its worker died"))
    assert status.overview(store).failed.count == 2
    site["/a.mp3"] = redirect("fresh.mp3")
    assert repair.retry(store) == 2
    assert {title: one.dead for title, one in crawl(store).items()} == {"a": False, "b": False}
    assert status.overview(store).failed.count == 0


def test_status_tells_the_story_of_a_page_down_to_its_recording(store, site):
    site["/"], site["/a.mp3"] = links("a.mp3"), redirect("b.mp3")
    (recording,) = crawl(store, site.url).values()
    settle(store, recording, state=State.REFUSED, reason="not Amharic")
    story = [(one.state, one.reason) for one in status.explain(store, site.url)]
    assert story == [("read", ""), ("redirected", ""), ("recorded", ""), ("refused", "not Amharic")]


def test_the_summary_prints_no_control_characters(store, tmp_path, capsys):
    store.submit(Recording(id="a", state=State.REFUSED, local_path="\x1b[2J[red]a.wav", reason="no\rspeech"))
    print_overview(status.overview(store))
    assert "   [2J[red]a.wav: no speech\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options",
    [{"delay_seconds": -1}, {"delay_seconds": float("nan")}, {"contact": "a\r\nb"}, {"allowed_networks": ("lan",)}],
)
def test_bad_options_are_refused(store, options):
    with pytest.raises(InvalidError):
        sources.add_source(store, "http://radio.test/", CrawlOptions(**options))


def test_time_left_follows_the_recent_pace():
    history = deque()
    assert time_left(history, now=0, done=50, left=100) is None
    assert time_left(history, now=10, done=60, left=90) == 90
    assert time_left(history, now=1010, done=70, left=80) == 8000


def test_a_malformed_message_is_listed_until_everything_is_retried(store):
    store.submit(BadMessage(id="1", stage=Stage.DETECT, dead=True, failure="it is no job", place="a topic"))
    assert [(one.location, one.reason) for one in status.overview(store).failed.examples] == [
        ("a topic", "it is no job")
    ]
    repair.retry(store)
    assert not status.overview(store).failed.count


def test_status_says_why_recordings_wait(store):
    for name, failure in {"a": "the disk is full", "b": "the disk is full", "c": ""}.items():
        store.submit(replace(Recording(id=name).queued(Stage.TRANSCRIBE), failure=failure))
    (held,) = status.overview(store).postponed.examples
    assert (held.location, held.reason) == ("recordings waiting to be transcribed", "the disk is full")
