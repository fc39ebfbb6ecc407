from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dimts.cli.correct import correct, corrections
from dimts.cli.place import Place
from dimts.cli.remote import Remote
from dimts.cli.repair import remove
from dimts.core.admin.corrections import correct as replace_transcript
from dimts.core.admin.retiming import retimed
from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording
from dimts.core.domain.transcript import Origin, Word
from dimts.core.runtime.api.keys import Role, create_key
from dimts.core.speech.captions import write_srt
from dimts.core.speech.manifest import read_manifest
from support.collection import id_of, timed, written
from support.media import loud_from
from support.serving import NEWS, NEWS_ID, served

FIXED = NEWS.replace("የቡና ዋጋ", "የጤፍ ዋጋ በጣም")


def places(store):
    return {word.text: (word.start_ms, word.end_ms) for word in store.transcript(NEWS_ID).words}


@pytest.mark.parametrize(
    "content",
    [
        FIXED.encode(),
        FIXED.replace(" ", "\r\n").encode("utf-8-sig"),
        FIXED.encode("utf-16"),
        write_srt(timed(FIXED)).encode(),
    ],
    ids=["text", "lines with a BOM", "UTF-16", "SRT"],
)
def test_unchanged_words_keep_their_times_and_the_new_word_takes_the_old_ones(collection, content):
    before = places(collection.store)
    made = replace_transcript(collection.store, NEWS_ID, content)
    after = places(collection.store)
    assert (collection.store.transcript(NEWS_ID).text, made.changes) == (FIXED, 2)
    assert all(after[word] == place for word, place in before.items() if word != "የቡና")
    assert after["የጤፍ"] == pytest.approx(before["የቡና"], abs=250)


def test_the_pages_downloads_come_back_unchanged(collection):
    before = places(collection.store)
    with served(collection) as api:
        text, srt, vtt = (api.get(f"/r/{NEWS_ID}/transcript.{suffix}").body for suffix in ("txt", "srt", "vtt"))
    for content in (text, text.replace(b"\n", b"\r\n"), text.replace(b"\n\n", b"\n"), srt, vtt):
        assert replace_transcript(collection.store, NEWS_ID, content).changes == 0
        assert places(collection.store) == before
    with pytest.raises(InvalidError, match="another recording"):
        replace_transcript(collection.store, id_of("market"), text)


def test_a_correction_is_found_survives_reprocessing_and_goes_with_its_recording(collection, tmp_path):
    store, file = collection.store, tmp_path / "fixed.txt"
    file.write_text(FIXED, "utf-8")
    since = store.find(Recording, NEWS_ID).searchable_at
    correct(NEWS_ID, file, place=Place(collection.data))
    assert (collection.titles("የጤፍ ዋጋ"), collection.titles("የቡና ዋጋ")) == (["news"], ["market"])

    store.blobs.write(keys.transcript(NEWS_ID), written("ሌላ ሞዴል የሰማው").to_bytes())
    store.update(Recording, NEWS_ID, lambda now: now.queued(Stage.INDEX))
    collection.settle()
    assert (collection.titles("የጤፍ ዋጋ"), store.transcript(NEWS_ID).origin) == (["news"], Origin.CORRECTED)
    assert store.find(Recording, NEWS_ID).searchable_at == since

    remove([NEWS_ID], place=Place(collection.data))
    with pytest.raises(NotFoundError):
        store.transcript(NEWS_ID)
    with pytest.raises(InvalidError, match="removed"):
        correct(NEWS_ID, file, place=Place(collection.data))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("ፈጽሞ ሌላ ዝግጅት ነው ይህ".encode(), "too few words in common"),
        ("ዛሬ በአዲስ".encode(), "too few words in common"),
        ("1\n01:00:00,000 --> 01:00:02,000\nዛሬ".encode(), "another recording's"),
        (f"1\n00:00:0x --> 00:00:02\n{NEWS}".encode(), "line 2"),
        (NEWS.encode() + b"\xff", "UTF-8"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_right_changes_nothing(shared, content, cause):
    with pytest.raises(InvalidError, match=cause):
        replace_transcript(shared.store, NEWS_ID, content)
    assert shared.store.transcript(NEWS_ID).text == NEWS


def test_corrections_are_exported_as_a_manifest_of_clips_here_or_remotely(collection, tmp_path):
    cues = {0: NEWS, 19: "በ2 ቀን ተመለሱ", 30: "BBC ዘገበ"}
    srt = "".join(
        f"00:00:{at:02},000 --> 00:00:{at + 2 + 4 * (not at):02},000\n{text}\n\n" for at, text in cues.items()
    )
    (tmp_path / "fixed.srt").write_text(srt, "utf-8")
    with pytest.raises(InvalidError, match="nothing to export"):
        corrections(tmp_path / "here", place=Place(collection.data))
    with served(collection) as api:
        remote = Remote(server=api.at.operator, key=create_key(collection.store, "me", Role.OPERATOR, 0)[1])
        correct(NEWS_ID, tmp_path / "fixed.srt", remote=remote)
        corrections(tmp_path / "far", remote=remote)
    corrections(tmp_path / "here", place=Place(collection.data))
    here, far = (read_manifest(tmp_path / name) for name in ("here", "far"))
    assert [clip.transcript for clip in far] == [NEWS, "በሁለት ቀን ተመለሱ"]
    assert [clip.path.read_bytes() for clip in here] == [clip.path.read_bytes() for clip in far]
    samples = read_samples(far[1].path)
    assert (loud_from(samples), len(samples) / RATE) == pytest.approx((1.25, 2.5), abs=0.03)
    with pytest.raises(InvalidError, match="not empty"):
        corrections(tmp_path / "here", place=Place(collection.data))


def words(max_ms):
    starts = st.lists(st.tuples(st.integers(0, max_ms), st.sampled_from(["ሰላም", "ሠላም", "ዋጋ", "ቡና።", "5%"])), min_size=1)
    return starts.map(lambda found: [Word(text, at, min(at + 300, max_ms)) for at, text in sorted(found)])


@given(new=words(30_000), old=words(20_000), has_times=st.booleans())
def test_retimed_words_stay_in_order_and_inside_the_recording(new, old, has_times):
    try:
        result = retimed(new, old, 20_000, has_times=has_times)
    except InvalidError:
        assert not has_times
        return
    assert [word.text for word in result] == [word.text for word in new]
    assert all(0 <= word.start_ms <= word.end_ms <= 20_000 for word in result)
    assert all(word.start_ms <= after.start_ms for word, after in pairwise(result))
