"""Archives that are cut short, damaged, or made by somebody else."""

import io
import json
import os
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.backup import archive as archive_module
from dimts.backup.archive import ArchiveReader
from dimts.backup.files import writing
from dimts.core.domain import keys
from dimts.core.domain.address import Address
from dimts.core.domain.errors import InvalidError, OutageError, UnreadableError
from dimts.core.domain.transcript import Lattice, Transcript
from support.backups import archive_of, exported, imported, substance

SMALL = archive_of(("page-text/ab/abcdef12.txt", b"some text"), ("captions/ab/abcdef12", bytes(700)))
USED_BYTES = len(SMALL) - 2 * tarfile.BLOCKSIZE
ID = "abcdef12"
UNKNOWN_PHONEMES = Lattice(np.zeros(1, np.int32), np.full((1, 4), 200, np.uint8), np.zeros((1, 4), np.uint8))


def check(data):
    ArchiveReader(io.BytesIO(data)).check()


def records(table, *values):
    return f"catalog/{table}/1.jsonl", "\n".join(map(json.dumps, values)).encode()


def recording(**facts):
    return keys.recording(ID), json.dumps({"id": ID, **facts}).encode()


def test_tar_reads_it(laptop):
    with tarfile.open(fileobj=io.BytesIO(exported(laptop.store))) as opened:
        playback = [name for name in opened.getnames() if name.startswith("playback/")]
        assert [opened.extractfile(name).read() for name in playback] == list(map(laptop.store.blobs.read, playback))
        assert len(playback) == 2


@given(st.integers(0, USED_BYTES - 1), st.integers(1, 255))
def test_any_cut_and_any_changed_byte_is_noticed(at, flip):
    check(SMALL)
    with pytest.raises(UnreadableError, match=r"cut short|not an archive"):
        check(SMALL[:at])
    if not USED_BYTES - 364 <= at < USED_BYTES - 356:  # the last header's own checksum can be spelled in other ways
        with pytest.raises(UnreadableError):
            check(SMALL[:at] + bytes([SMALL[at] ^ flip]) + SMALL[at + 1 :])


def test_a_missing_member_and_a_second_archive_are_noticed():
    with pytest.raises(UnreadableError, match="damaged"):
        check(SMALL[:1024] + SMALL[2048:])
    with pytest.raises(UnreadableError, match="one at a time"):
        check(SMALL + SMALL)


def test_a_newer_format_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive_module, "FORMAT", 99)
        newer = archive_of()
    with pytest.raises(UnreadableError, match="format 99, from a newer dimts"):
        check(newer)


@pytest.mark.parametrize("share", [0.3, 0.97])
def test_an_import_that_broke_off_is_finished_by_the_next(laptop, other, share):
    whole = exported(laptop.store)
    with pytest.raises(UnreadableError, match="cut short"):
        imported(other.store, whole[: int(share * len(whole))], with_keys=True)
    imported(other.store, whole, with_keys=True)
    other.settle()
    assert substance(other.store) == substance(laptop.store)


@pytest.mark.parametrize(
    "members",
    [
        [("../outside", b"x")],
        [("page-text/../../outside", b"x")],
        [("settings/model", b"somebody/model")],
        [(keys.transcript(ID), b"of no recording")],
        [("catalog/sources/1.jsonl", b"{not JSON")],
        [("catalog/sources/1.jsonl", b'{"x":' + b"[" * 100_000)],
        [records("sources", {"id": "../../outside", "location": "/a"})],
        [records("sources", {"id": ID, "location": "http://"})],
        [records("sources", {"id": ID, "location": "https://a.test/", "options": {"delay_seconds": -1}})],
        [(keys.recording("ab" * 12), recording()[1])],
        [recording(published_at=1e300)],
        [recording(duration_ms=2**63)],
        [recording(source_url="http:///")],
        [recording(local_path=os.path.dirname(__file__))],
        [recording(state="searchable"), (keys.transcript(ID), b"junk")],
        [recording(state="searchable"), (keys.transcript(ID), Transcript((), UNKNOWN_PHONEMES).to_bytes())],
        [("language/model", b"x"), ("language/choice.json", b'{"model": "../../outside"}')],
    ],
)
def test_what_no_export_writes_is_refused_and_stored_nowhere(other, members, tmp_path):
    before = substance(other.store)
    with pytest.raises(UnreadableError, match="did not write its member"):
        imported(other.store, archive_of(*members))
    assert substance(other.store) == before
    assert not list(tmp_path.rglob("outside*"))


def test_an_archive_cannot_point_the_crawler_at_files(other, tmp_path):
    sources = {"id": ID, "location": "https://a.test/"}, {"id": 2 * ID, "location": str(tmp_path / "a")}
    addresses = [
        {"id": f"{ID}{number}", "source_id": source_id, "host": source_id, "url": str(tmp_path / path)}
        for number, (source_id, path) in enumerate([(ID, "b"), (2 * ID, "ab"), (2 * ID, "a/../b")])
    ]
    imported(other.store, archive_of(records("sources", *sources), records("addresses", *addresses)))
    assert [address.url for address in other.store.every(Address, {})] == [one["location"] for one in sources]


def test_a_failed_export_leaves_the_last_archive_and_nothing_else(tmp_path):
    (path := tmp_path / "backup.dimts").write_bytes(SMALL)

    def fail():
        with writing(path) as stream:
            stream.write(b"half")
            raise OutageError("S3 is down")

    with pytest.raises(OutageError):
        fail()
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [SMALL]


def test_an_export_replaces_no_other_file(tmp_path):
    (path := tmp_path / "interview.mp3").write_bytes(b"the only copy")
    with pytest.raises(InvalidError, match="choose a new name"), writing(path):
        pass
    assert path.read_bytes() == b"the only copy"
