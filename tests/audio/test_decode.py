import io
import os
import socket
import struct
import tracemalloc

import av
import numpy as np
import pytest

from dimts.core.audio import decode
from dimts.core.audio.decode import open_audio, read_samples, read_title
from dimts.core.audio.samples import RATE
from dimts.core.audio.sniff import HEAD_BYTES, may_be_media
from dimts.core.domain.errors import UnreadableError
from support.media import FORMATS, beep_at, encoded, loud_from, pitch, small_files, tone, wav

FILES = small_files()


def id3(**frames):
    body = b"".join(name.encode() + struct.pack(">IH", len(data), 0) + data for name, data in frames.items())
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def bare_mp3(samples, **settings):
    return encoded(samples, **FORMATS["mp3"] | settings, muxing={"id3v2_version": "0", "write_xing": "0"})


@pytest.mark.parametrize("kind", FILES)
def test_every_format_is_read_whatever_its_name_says(kind, tmp_path):
    path = tmp_path / "ዜና %03d.txt"
    path.write_bytes(FILES[kind])
    samples = read_samples(path)
    assert may_be_media(FILES[kind][:HEAD_BYTES])
    assert len(samples) / RATE == pytest.approx(1, abs=0.15)
    assert pitch(samples) == pytest.approx(440, abs=3)


@pytest.mark.parametrize("front", [lambda mp3: mp3[100:], lambda mp3: bytes(3000) + mp3], ids=["mid-frame", "zeros"])
def test_an_mp3_need_not_start_with_a_frame(front):
    data = front(bare_mp3(tone(2)))
    assert may_be_media(data[:HEAD_BYTES])
    assert len(read_samples(data)) / RATE == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("cover", [b"", b"\0image/jpeg\0\3\0\xff\xd8\xff" + bytes(range(250)) * 200], ids=["", "cover"])
def test_files_joined_byte_for_byte_are_read_to_the_end(cover):
    second = id3(APIC=cover) + bare_mp3(beep_at(4, of=5))
    samples = read_samples(encoded(tone(5, level=0.1), **FORMATS["mp3"]) + second)
    assert loud_from(samples) == pytest.approx(9, abs=0.15)


def test_rate_and_layout_may_change_in_mid_file():
    samples = read_samples(bare_mp3(tone(2, 300)) + bare_mp3(tone(2, 500), rate=48_000, layout="stereo"))
    assert len(samples) / RATE == pytest.approx(4, abs=0.15)
    assert (pitch(samples[:RATE]), pitch(samples[-RATE:])) == (300, 500)


def test_chained_ogg_streams_are_read_to_the_end():
    parts = [(tone(2, level=0.1), "1"), (beep_at(1, of=2), "2")]
    chain = b"".join(encoded(part, **FORMATS["opus"], muxing={"serial_offset": serial}) for part, serial in parts)
    assert loud_from(read_samples(chain)) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("filler", [b"\0", b"U"])
@pytest.mark.parametrize("kind", ["mp3", "m4a", "opus", "flac", "ts", "wma"])
def test_damage_is_counted_and_later_times_stay_in_place(kind, filler):
    hiss = np.random.default_rng(0).normal(0, 0.02, 8 * RATE).astype(np.float32)
    whole = encoded(beep_at(7, of=8) + hiss, **FORMATS[kind])
    at = len(whole) // 3
    with open_audio(whole[:at] + filler * 3000 + whole[at + 3000 :]) as audio:
        samples = np.concatenate(list(audio.blocks()))
    assert audio.damaged_packets > 0
    assert loud_from(samples) == pytest.approx(loud_from(read_samples(whole)), abs=0.11)


@pytest.mark.parametrize("kind", FILES)
def test_a_whole_file_shows_no_damage(kind):
    with open_audio(FILES[kind]) as audio:
        list(audio.blocks())
    assert audio.damaged_packets == 0


def test_an_m4a_with_its_index_last_is_read_from_the_blob_store(store):
    data = encoded(tone(20), **FORMATS["m4a"])
    assert data.index(b"moov") > data.index(b"mdat")
    store.blobs.write("downloads/a", data)
    with store.blobs.local("downloads/a") as path:
        assert len(read_samples(path)) / RATE == pytest.approx(20, abs=0.1)


def test_times_come_from_the_samples_and_not_from_the_header():
    # With no seek table, the length is guessed from the first frames' bit rate.
    data = bare_mp3(tone(3, level=0.1), options={"b": "320k"}) + bare_mp3(beep_at(9, of=10))
    with open_audio(data) as audio:
        assert abs(audio.estimated_ms - 13_000) > 3000
        assert loud_from(np.concatenate(list(audio.blocks()))) == pytest.approx(12, abs=0.1)


def test_mislabelled_cover_art_is_passed_over():
    data = id3(APIC=b"\0image/png\0\3\0\xff\xd8\xff\xe0" + bytes(200)) + bare_mp3(tone(1))
    assert pitch(read_samples(data)) == pytest.approx(440, abs=2)


@pytest.mark.parametrize(
    ("tag", "title"),
    [
        (b"\3" + "የዕለቱ ዜና".encode(), "የዕለቱ ዜና"),
        (b"\1" + "ዜና".encode("utf-16"), "ዜና"),
        (b"\3News \xff today", "News today"),
        (b"\3 one\r\n\x1btwo ", "one two"),
        (b"\0???? ??", ""),
        (b"\3" + b"a" * 5000, "a" * 300),
    ],
    ids=range(6),
)
def test_titles_are_cleaned(tag, title, tmp_path):
    (tmp_path / "a").write_bytes(id3(TIT2=tag) + bare_mp3(tone(1)))
    assert read_title(tmp_path / "a") == title


def test_the_title_of_an_ogg_file_and_of_no_file(tmp_path):
    (tmp_path / "a").write_bytes(FILES["ogg"])
    assert (read_title(tmp_path / "a"), read_title(tmp_path / "b")) == ("ሰላም", "")


def test_channels_in_opposite_phase_do_not_cancel():
    samples = read_samples(encoded(np.stack([tone(1), -tone(1)]), "wav", "pcm_s16le", layout="stereo"))
    assert samples.max() == pytest.approx(0.3, abs=0.01)


def test_samples_that_are_not_numbers_become_numbers():
    sound = tone(1)
    sound[100:103] = np.nan, np.inf, 1e30
    assert np.abs(read_samples(encoded(sound, "wav", "pcm_f32le"))).max() <= 8


def silent_film():
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as output:
        stream = output.add_stream("mpeg4", 25, width=32, height=32)
        output.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))) + stream.encode(None))
    return file.getvalue()


UNREADABLE = {
    "empty": b"",
    "web page": b"\xef\xbb\xbf\n<!DOCTYPE html><title>Player</title>",
    "MIDI": b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\0\0\4\0\xff\x2f\0",
    "picture": b"\xff\xd8\xff\xe0" + bytes(500),
    "text": "ሰላም ለዓለም\n".encode() * 50,
    "cut short": FILES["m4a"][:2000],
    "no sound could be decoded": FILES["wav"][:44],
    "no sound track": silent_film(),
}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_what_is_not_audio_gets_a_reason(reason, tmp_path):
    (tmp_path / "a.mp3").write_bytes(UNREADABLE[reason])
    with pytest.raises(UnreadableError, match=reason):
        read_samples(tmp_path / "a.mp3")


def test_a_missing_file_and_a_folder_get_a_reason(tmp_path):
    with pytest.raises(UnreadableError, match="no such file"):
        read_samples(tmp_path / "a.mp3")
    with pytest.raises(UnreadableError, match="folder"):
        read_samples(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.mp3")
    with pytest.raises(UnreadableError, match="not a regular file"):
        read_samples(tmp_path / "a.mp3")


def test_a_playlist_opens_no_other_file_or_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(FILES["mp3"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        address = f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3"
        for text in (hls.format("other.mp3"), hls.format(address), "ffconcat version 1.0\nfile other.mp3\n"):
            (tmp_path / "list.m3u8").write_text(text)
            with pytest.raises(UnreadableError, match="playlist"):
                read_samples(tmp_path / "list.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_memory_does_not_grow_with_the_length(tmp_path):
    (tmp_path / "a").write_bytes(wav(np.tile(tone(1), 300)))
    tracemalloc.start()
    with open_audio(tmp_path / "a") as audio:
        length = sum(map(len, audio.blocks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 300 * RATE
    assert peak < 3_000_000  # the samples take 19 MB


def test_limits_of_length(monkeypatch):
    assert len(read_samples(wav(tone(20)), max_seconds=1.5)) == 24_000
    monkeypatch.setattr(decode, "MAX_HOURS", 10 / 3600)
    with pytest.raises(UnreadableError, match="longer than"):
        read_samples(wav(tone(20)))
