"""The operator's own files, and the lists and tables that go with them."""

import os
import shutil
import sys
from datetime import UTC, datetime

import pytest

from dimts.core.admin import status
from dimts.core.admin.sources import list_sources
from dimts.core.domain import keys
from dimts.core.domain.address import Outcome
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.crawler import intake
from dimts.crawler.local import files, turn
from dimts.crawler.local.details import Details
from dimts.crawler.local.estimate import estimate
from dimts.crawler.local.lists import sources_in
from support.sites import crawl, fate, recordings, sound

VTT = "WEBVTT\n\n00:00.000 --> 00:02.000\nሰላም\n".encode()
TABLE = 'file,title,date\nጤና/a.wav,"ጤና, ክፍል 1",2024-05-06\nb,ስፖርት,ሚያዝያ 28 ቀን 2016 ዓ.ም.\n'


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive"


def put(folder, *names, data=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(sound(name) if data is None else data)


def test_a_folder_gives_its_audio_by_the_bytes_and_skips_litter(store, archive):
    put(archive, "ጤና/2024/05/a.wav", "no suffix", "._a.wav", "$RECYCLE.BIN/b.wav", ".Trashes/c.wav", "d.mp3.part")
    put(archive, "notes.txt", "fake.mp3", data=b"<html>")
    put(archive, "empty.wav", data=b"")
    found = crawl(store, archive)
    assert {title: (one.programme, one.source_name, one.min_amharic_share) for title, one in found.items()} == {
        "a": ("ጤና", "archive", 0),
        "no suffix": ("archive", "archive", 0),
    }
    failed = {os.path.basename(one.location): one.reason for one in status.overview(store).failed.examples}
    assert failed == {"fake.mp3": "not audio: it is a web page or XML", "empty.wav": "the file is empty"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names that are not Unicode")
def test_loops_pipes_odd_names_and_the_collection_itself_do_no_harm(store, tmp_path):
    put(tmp_path, "a.wav", os.fsdecode(b"caf\xe9.wav"), "data/blobs/playback/copy.wav")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken.mp3").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.wav")
    assert list(crawl(store, tmp_path, tmp_path / "pipe.wav")) == ["a"]
    reasons = sorted(one.reason for one in status.overview(store).failed.examples)
    assert reasons == [
        "it is not a regular file",
        "its name is not valid Unicode; rename it",
        "there is no such file or folder",
    ]


def test_a_rescan_opens_no_unchanged_file(store, archive, monkeypatch):
    put(archive, "a.wav", "b.wav")
    before = crawl(store, archive)
    monkeypatch.setattr(files, "_examine", None)
    assert crawl(store, archive) == before


def test_a_watched_folder_gives_new_files_once_they_stop_growing(store, archive, monkeypatch):
    put(archive, "a.wav")
    crawl(store, archive, limits={"rescan_seconds": 0})
    whole, hash_file = sound("whole", 9000), intake.content_id

    def while_the_copy_ends(path):
        if path.stat().st_size < len(whole):
            path.write_bytes(whole)
            return "part"
        return hash_file(path)

    monkeypatch.setattr(intake, "content_id", while_the_copy_ends)
    put(archive, "b.wav", data=whole[:5000])
    found = crawl(store, limits={"rescan_seconds": 0}, until=lambda: len(recordings(store)) == 2)
    assert (found["b"].id, found["b"].urgent) == (hash_file(archive / "b.wav"), True)


def test_a_transcript_beside_a_file_is_stored_even_when_it_comes_later(store, archive):
    put(archive, "a.wav", "b.wav")
    put(archive, "A.VTT", data=VTT)
    found = crawl(store, archive)
    assert (found["a"].has_captions, found["b"].has_captions) == (True, False)
    store.update(Recording, found["b"].id, lambda now: now.queued(Stage.DONE))
    put(archive, "b.am.srt", data=VTT)
    later = crawl(store, archive)["b"]
    assert (later.has_captions, later.stage, store.blobs.read(keys.captions(later.id))) == (True, Stage.DETECT, VTT)


def test_a_file_that_changes_replaces_its_recording(store, archive):
    for data in (sound(1), sound(2, 900)):
        put(archive, "a.wav", data=data)
        crawl(store, archive / "a.wav")
    assert {one.size_bytes: one.state for one in recordings(store)} == {1644: State.REFUSED, 1844: State.FOUND}


@pytest.mark.parametrize("keep", [os.rename, shutil.copy])
@pytest.mark.parametrize("batch_seconds", [0, 60])
def test_a_programme_that_lives_on_under_another_name_is_not_replaced(store, archive, monkeypatch, keep, batch_seconds):
    monkeypatch.setattr(turn, "take_files", lambda *given, seconds: files.take_files(*given, batch_seconds))
    put(archive, "today.wav")
    monday = crawl(store, archive)["today"]
    keep(archive / "today.wav", archive / "monday.wav")
    if keep is shutil.copy:
        crawl(store, archive)
    put(archive, "today.wav", data=sound("tuesday", 900))
    os.utime(archive / "monday.wav")  # so that it is looked at last
    crawl(store, archive)
    after = store.find(Recording, monday.id)
    assert (after.state, after.local_path, after.version <= monday.version + 1) == (
        State.FOUND,
        str(archive / "monday.wav"),
        True,
    )
    assert len(recordings(store)) == 2


def test_a_file_that_never_stops_growing_is_left_for_later(store, archive, monkeypatch):
    def growing(path):
        path.write_bytes(path.read_bytes() + b"more")
        return "part"

    put(archive, "on air.wav")
    with monkeypatch.context() as patch:
        patch.setattr(intake, "content_id", growing)
        patch.setattr(files, "_LOOK_SECONDS", 0)
        assert not crawl(store, archive)
    assert fate(store, archive / "on air.wav").reason == "it is still being written"
    assert crawl(store, archive)


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_disk_is_offline_and_loses_nothing(store, archive, leaves_mount_point):
    put(archive, "a.wav")
    before = crawl(store, archive)
    away = archive.rename(archive.with_name("away"))
    if leaves_mount_point:
        archive.mkdir()
    assert crawl(store, archive) == before
    assert [one.source.offline for one in list_sources(store)] == [True]
    assert "offline" in fate(store, archive).reason
    shutil.copytree(away, archive, dirs_exist_ok=True)
    assert crawl(store, archive) == before
    assert [one.source.offline for one in list_sources(store)] == [False]


def test_a_moved_folder_is_relinked_and_a_copy_is_not(store, archive):
    put(archive, "a.wav")
    before = crawl(store, archive)["a"]
    copy = shutil.copytree(archive, archive.with_name("copy"))
    assert crawl(store, copy)["a"].local_path == before.local_path
    assert fate(store, copy / "a.wav").outcome == Outcome.DUPLICATE
    moved = archive.rename(archive.with_name("moved"))
    after = crawl(store, moved)["a"]
    assert (after.id, after.local_path) == (before.id, str(moved / "a.wav"))
    crawl(store, archive)
    assert [one.source.name for one in list_sources(store)] == ["copy", "moved"]


def test_titles_and_dates_come_from_a_table_and_follow_its_changes(store, archive, tmp_path):
    put(archive, "ጤና/a.wav", "b.wav", "a.wav")
    table = tmp_path / "details.csv"
    table.write_text(TABLE, "utf-8")
    found = crawl(store, archive, details_path=str(table))
    days = {
        title: one.published_at and datetime.fromtimestamp(one.published_at, UTC).day for title, one in found.items()
    }
    assert days == {"ጤና, ክፍል 1": 6, "ስፖርት": 6, "a": None}
    assert Details(str(table)).unused([found["ስፖርት"].local_path]) == ["ጤና/a.wav"]
    table.write_text(TABLE.replace("ስፖርት", "እግር ኳስ"), "utf-8")
    assert crawl(store, archive, details_path=str(table))["እግር ኳስ"].id == found["ስፖርት"].id


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r").encode(),
        TABLE.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
        ("sep=;\n" + TABLE.replace(",", ";").replace("; ", ", ")).encode(),
        ("Our archive,,\n,,\n" + TABLE.replace("file,title", " File name ,Title").replace("/", "\\") + ",,\n").encode(),
    ],
    ids=range(5),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    put(tmp_path, "clean.csv", data=TABLE.encode())
    put(tmp_path, "saved.csv", data=saved)
    assert Details(str(tmp_path / "saved.csv")).leads == Details(str(tmp_path / "clean.csv")).leads


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"file,date\na,01/02/2016", "line 2: '01/02/2016' does not name one day"),
        (b"file,title\na,one\na,two", "line 3: 'a' is listed twice"),
        (b"file,title\na,one, two", "line 2: more values than columns"),
        (b'file,title\na,"one\nb,two\n', "quot"),
        (b"a.wav,one", "needs a row of column names"),
        (b"file,title\na,caf\xe9", "save it as UTF-8"),
        (b"file,title\na,??? ??", "save it as UTF-8"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_the_cause(tmp_path, data, message):
    put(tmp_path, "table.csv", data=data)
    with pytest.raises(InvalidError, match=message):
        Details(str(tmp_path / "table.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sources_come_from_a_list_or_opml(tmp_path, encoding):
    feed = "https://radio.example.org/feed?a=1&b=2"
    put(tmp_path, "list.txt", data=f'# ours\r\n {feed} # daily\r\n\r\n"ጤና #1"\r\nwww.example.org'.encode(encoding))
    put(tmp_path, "apps.opml", data=f'<opml><body><outline text="ዜና" xmlUrl="{feed}"/></body></opml>'.encode(encoding))
    assert sources_in(str(tmp_path / "list.txt")) == [feed, str(tmp_path / "ጤና #1"), "https://www.example.org/"]
    assert sources_in(str(tmp_path / "apps.opml")) == [feed]


def test_the_size_of_a_job_counts_only_what_is_new(store, archive):
    put(archive, "a.wav", data=sound(1, 16_000))
    crawl(store, archive)
    put(archive, "b.wav", data=sound(2, 32_000))
    put(archive, "c.wav", data=sound(3, 64_000))
    size = estimate(store, [str(archive)])
    assert (size.files, size.hours * 3600) == (2, pytest.approx(6, rel=0.01))
