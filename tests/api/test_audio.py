import pytest

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE
from dimts.core.domain import keys
from support.media import loud_from, tone, wav
from support.serving import NEWS_ID, served

AUDIO, CLIP = f"/v1/recordings/{NEWS_ID}/audio", f"/v1/recordings/{NEWS_ID}/clip"


@pytest.fixture
def whole(shared):
    return shared.store.blobs.read(keys.playback(NEWS_ID))


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("0-0", slice(0, 1)),
        ("10-40000", slice(10, 40001)),
        ("100-", slice(100, None)),
        ("-7", slice(-7, None)),
        ("5-999999999", slice(5, None)),
        ("-999999999", slice(None)),
    ],
)
def test_ranges(api, whole, asked, part):
    reply = api.get(AUDIO, {"Range": f"bytes={asked}", "Accept-Encoding": "gzip"})
    start, end, _ = part.indices(len(whole))
    assert (reply.status, reply.body) == (206, whole[part])
    assert reply.headers["content-range"] == f"bytes {start}-{end - 1}/{len(whole)}"
    assert reply.headers["content-type"] == "audio/webm"


@pytest.mark.parametrize("asked", ["", "bytes=9-3", "bytes=0-1,5-6", "bytes=-", "seconds=1-2", "bytes=" + "9" * 99])
def test_a_range_that_makes_no_sense_gets_the_whole(api, whole, asked):
    reply = api.get(AUDIO, {"Range": asked})
    assert (reply.status, reply.body) == (200, whole)


def test_conditions_and_a_range_past_the_end(api, whole):
    head = api.ask("HEAD", AUDIO)
    assert (head.body, int(head.headers["content-length"])) == (b"", len(whole))
    assert api.get(AUDIO, {"If-None-Match": head.headers["etag"]}).status == 304
    assert api.get(AUDIO, {"Range": "bytes=0-9", "If-Range": head.headers["etag"]}).status == 206
    assert api.get(AUDIO, {"Range": "bytes=0-9", "If-Range": '"older"'}).status == 200
    past = api.get(AUDIO, {"Range": f"bytes={len(whole)}-"})
    assert (past.refusal, past.headers["content-range"]) == ((416, "RANGE"), f"bytes */{len(whole)}")


def test_a_clip_starts_at_the_second_asked_for(api):
    reply = api.get(CLIP, start_seconds=18.5, end_seconds=22)
    assert reply.headers["content-type"] == "audio/mpeg"
    samples = read_samples(reply.body)
    assert (loud_from(samples), len(samples) / RATE) == pytest.approx((1.5, 3.5), abs=0.1)
    assert api.get(CLIP, {"Range": "bytes=0-1"}, start_seconds=18.5, end_seconds=22).body == reply.body[:2]


@pytest.mark.parametrize(("start", "end"), [(40, 50), (5, 5), (-1, 3), ("x", 3), (0, "inf")])
def test_a_clip_that_cannot_be_cut(api, start, end):
    assert api.get(CLIP, start_seconds=start, end_seconds=end).refusal == (400, "INVALID_FIELD")


def test_the_operators_limit_on_playback_holds(shared):
    with served(shared, clip_seconds=3) as api:
        (result,) = api.get("/v1/search", q="ጨምሯል").json["results"]
        assert result["recording"]["audio_url"] == ""
        assert api.get(AUDIO, {"Range": "bytes=0-9"}).refusal == (403, "CLIPS_ONLY")
        for path in (result["matches"][0]["clip_url"], CLIP, f"{CLIP}?end_seconds=40"):
            assert len(read_samples(api.get(path).body)) / RATE == pytest.approx(3, abs=0.1)


def test_bad_voice_clips_are_refused_with_their_cause(api):
    def voice(body):
        return api.ask("POST", "/v1/search/voice", body).refusal

    assert voice(b"") == (400, "INVALID_FIELD")
    assert voice(b"<html>not audio</html>") == (400, "NOT_AUDIO")
    assert voice(wav(tone(17))) == (400, "CLIP_TOO_LONG")
    assert voice(bytes(3 * 2**20 + 1)) == (413, "TOO_LARGE")
