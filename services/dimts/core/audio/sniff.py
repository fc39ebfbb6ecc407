"""What the first bytes of a body say about it. Names and declared types are often wrong; these are not."""

import re
from collections import Counter

HEAD_BYTES = 8192  # holds at least five MP3 frames of any bit rate

# The containers that we read, by FFmpeg's name, and how each starts. None of them can point to another file.
CONTAINERS = {
    "mp3": rb"ID3[\x02-\x04]|\xff[\xe2-\xe7\xf2-\xf7\xfa-\xfd]",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mov": rb"....(?:ftyp|styp|moov|moof|mdat)|\0...(?:wide|free|skip)",
    "ogg": rb"OggS\0",
    "wav": rb"(?:RIFF|RIFX|RF64|BW64)....WAVE",
    "w64": rb"riff\x2e\x91\xcf\x11",
    "flac": rb"fLaC",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "amr": rb"#!AMR",
    "aiff": rb"FORM....AIF[FC]",
    "au": rb"\.snd\0",
    "caf": rb"caff\0",
    "avi": rb"RIFF....AVI ",
    "flv": rb"FLV\x01",
    "mpeg": rb"\0\0\x01\xba|RIFF....CDXA",
    "mpegts": rb"(?:G\x00|G[\x40-\x5f])(?=.*\xff).{186}(?:G.{187}){2}|(?:....G.{187}){4}",
    "rm": rb"\.RMF|\.ra\xfd",
    "ac3": rb"\x0b\x77",
    "eac3": rb"\x0b\x77",
    "wv": rb"wvpk",
    "ape": rb"MAC [\x80-\xff]\x0f",
    "mxf": rb"\x06\x0e\x2b\x34",
    "dss": rb"[\x02\x03]dss",
    "qcp": rb"RIFF....QLCM",
    "nistsphere": rb"NIST_1A\n",
}
_OTHER_THINGS = {
    "MIDI, which holds notes and no recorded sound": rb"MThd\0|RIFF....RMID",
    "a picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:avif|heic|mif1)",
    "a PDF document": rb"%PDF-",
    "an archive or an office document": rb"PK\x03\x04|Rar!\x1a|7z\xbc\xaf|\x1f\x8b\x08|\xd0\xcf\x11\xe0",
    "a playlist, which only points to audio": (
        rb"(?i:(?:\xef\xbb\xbf)?\s*(?:#EXTM3U|\[playlist\]|ffconcat |<asx|(?:<\?xml[^>]*>\s*)?<MPD))"
    ),
    "a web page or XML": rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]",
}
_CONTAINER = re.compile(b"|".join(CONTAINERS.values()), re.DOTALL)
_MPEG_FRAME = re.compile(rb"\xff[\xe2\xe3\xf1-\xf5\xf9-\xfd](?=[\x10-\xeb])")
_TEXT = re.compile(rb"[^\x00-\x08\x0e-\x1a\xff]+|(?:\xff\xfe|\xfe\xff).*", re.DOTALL)


def may_be_media(head: bytes) -> bool:
    """Whether a body that starts with these bytes (HEAD_BYTES, or all that it has) is worth decoding."""
    return not why_not_media(head)


def why_not_media(head: bytes) -> str:
    """A plain reason, or "" if the body may be audio or video."""
    if not head:
        return "the file is empty"
    for name, start in _OTHER_THINGS.items():
        if re.match(start, head, re.DOTALL):
            return f"not audio: it is {name}"
    if _CONTAINER.match(head):
        return ""
    if _TEXT.fullmatch(head):
        return "not audio: it is text"
    # A recording of a stream starts in mid-frame, and some taggers leave a long run of zeros in front.
    frames = max(Counter(_MPEG_FRAME.findall(head)).values(), default=0)
    return "" if frames >= 4 or head.startswith(bytes(256)) else "not audio or video in a format that dimts reads"
