import asyncio

import msgspec
import pytest

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.domain import keys
from dimts.core.domain.errors import PermanentError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.spans import Sound, Span
from dimts.detector.handler import Detector
from dimts.detector.reputation import Reputations
from support.media import encoded, wav
from support.talk import hiss, synthetic_amharic

CUE = "WEBVTT\n\n00:00.000 --> 00:03.000\n{}\n"


def downloaded(store, name, data, captions=None, **fields):
    store.blobs.write(keys.download(name), data)
    if captions:
        store.blobs.write(keys.captions(name), captions)
    store.submit(Recording(id=name, stage=Stage.DETECT, has_captions=bool(captions), **fields))
    return store.find(Recording, name)


def detected(store, *recordings):
    async def run():
        detector = Detector(store, 2)
        try:
            return [(await detector.handle(recording, lambda _: None))(recording) for recording in recordings]
        finally:
            await detector.close()

    return asyncio.run(run())


def test_what_is_kept_gets_spans_and_a_copy_and_the_rest_a_reason(store):
    speech = downloaded(store, "speech", wav(synthetic_amharic()))
    kept, again, twin, noise, page, overruled = detected(
        store,
        speech,
        speech,
        downloaded(store, "twin", encoded(synthetic_amharic(), "mp3", "libmp3lame")),
        downloaded(store, "noise", wav(hiss(3))),
        downloaded(store, "page", b"<html>Player</html>"),
        downloaded(store, "overruled", wav(hiss(4)), overruled=True),
    )
    assert (kept.stage, kept.state, kept.duration_ms, again.stage) == (Stage.TRANSCRIBE, State.FOUND, 8000, kept.stage)
    assert kept.amharic_share > 0.9
    spans = msgspec.json.decode(store.blobs.read(keys.spans("speech")), type=list[Span])
    assert kept.speech_ms == sum(span.end_ms - span.start_ms for span in spans if span.kind == Sound.SPEECH) > 6000
    assert len(read_samples(store.blobs.read(keys.playback("speech")))) / RATE == pytest.approx(8, abs=0.01)
    assert [(one.stage, one.state, one.reason) for one in (twin, noise, page)] == [
        (Stage.INDEX, State.REFUSED, "it is another copy of recording speech"),
        (Stage.INDEX, State.REFUSED, "it holds no speech"),
        (Stage.INDEX, State.REFUSED, "not audio: it is a web page or XML"),
    ]
    assert (overruled.stage, overruled.speech_ms) == (Stage.TRANSCRIBE, 4000)
    assert sorted(store.blobs.keys("playback/")) == [keys.playback("overruled"), keys.playback("speech")]
    assert not [path for path in store.scratch.rglob("*") if path.suffix == ".webm"]


def test_captions_are_judged_in_place_of_the_sound(store):
    in_tigrinya = CUE.format("እቶም ሓረስቶት ጽቡቕ ምህርቲ ከም ዝረኽቡ ተስፋ ገይሮም").encode()
    amharic, tigrinya, english, late, broken = detected(
        store,
        downloaded(store, "am", wav(hiss(3)), CUE.format("ገበሬዎቹ ጥሩ ምርት እንደሚያገኙ ተስፋ አድርገዋል").encode()),
        downloaded(store, "ti", wav(hiss(3)), in_tigrinya),
        downloaded(store, "en", wav(synthetic_amharic(12)), CUE.format("The farmers hope for rain").encode()),
        downloaded(store, "late", wav(synthetic_amharic(10)), in_tigrinya, searchable_at=1.0),
        downloaded(store, "broken", wav(synthetic_amharic()), b"\x89PNG\xff\xff"),
    )
    assert (amharic.stage, amharic.amharic_share, amharic.duration_ms) == (Stage.TRANSCRIBE, 1, 3000)
    assert store.blobs.size(keys.playback("am"))
    assert tigrinya.reason == "its captions are Tigrinya, not Amharic"
    assert [(one.stage, one.has_captions) for one in (english, late, broken)] == [(Stage.TRANSCRIBE, False)] * 3


def test_a_local_file_that_changed_or_went_is_set_aside_and_not_refused(store, tmp_path):
    path = tmp_path / "a.wav"
    path.write_bytes(wav(hiss(1)))
    recording = Recording(id=content_id(path), local_path=str(path))
    path.write_bytes(wav(hiss(2)))
    with pytest.raises(PermanentError, match="changed"):
        detected(store, recording)
    path.unlink()
    with pytest.raises(PermanentError, match="cannot be read"):
        detected(store, recording)


@pytest.mark.parametrize(("kept", "refused", "trusted"), [(3, 0, False), (20, 1, True), (20, 10, False)])
def test_a_source_earns_the_benefit_of_doubt(store, kept, refused, trusted):
    states = [State.SEARCHABLE] * kept + [State.REFUSED] * refused
    store.recordings.create([Recording(id=str(n), source_id="radio", state=state) for n, state in enumerate(states)])
    assert Reputations(store).is_amharic("radio") == trusted
    assert not Reputations(store).is_amharic("another")
