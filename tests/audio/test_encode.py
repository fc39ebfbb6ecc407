import numpy as np
import pytest

from dimts.core.audio.decode import open_audio, read_samples
from dimts.core.audio.encode import mp3_clip, write_playback
from dimts.core.audio.samples import RATE
from dimts.core.domain.errors import InvalidError
from support.media import beep_at, loud_from

CUES, CLUSTER = bytes.fromhex("1c53bb6b"), bytes.fromhex("1f43b675")


@pytest.fixture(scope="module")
def playback(tmp_path_factory):
    path = tmp_path_factory.mktemp("playback") / "copy"
    write_playback(np.array_split(beep_at(50, of=60), 7), 60_000, path)
    return path


def test_the_copy_keeps_times_and_has_its_index_first(playback):
    data = playback.read_bytes()
    assert data.rindex(CUES) < data.index(CLUSTER) < 2000
    assert loud_from(read_samples(playback)) == pytest.approx(50, abs=0.005)


@pytest.mark.parametrize("start_ms", [0, 44_100, 48_000, 49_937])
def test_a_clip_starts_exactly(playback, start_ms):
    with open_audio(mp3_clip(playback, start_ms, 51_000, title="ዜና")) as audio:
        samples = np.concatenate(list(audio.blocks()))
    assert (audio.title, audio.decoded_ms) == ("ዜና", 51_000 - start_ms)
    assert loud_from(samples) == pytest.approx(50 - start_ms / 1000, abs=0.005)


def test_a_clip_stops_at_the_end(playback):
    assert len(read_samples(mp3_clip(playback, 58_000, 90_000))) / RATE == pytest.approx(2, abs=0.07)


@pytest.mark.parametrize(
    ("start_ms", "end_ms"), [(-1, 10), (10, 10), (61_000, 62_000), (0, 10**7), (10**20, 10**20 + 1)]
)
def test_a_clip_outside_the_recording_is_refused(playback, start_ms, end_ms):
    with pytest.raises(InvalidError):
        mp3_clip(playback, start_ms, end_ms)
