from random import Random

import pytest

from dimts.core.audio.sniff import HEAD_BYTES, may_be_media


@pytest.mark.parametrize(
    "head",
    [
        b'{"error": "not found"}',
        b"<?xml version='1.0'?><rss>",
        b"Get the free player" * 100,
        b"Not free to download",
        "<html>ሰላም</html>".encode("utf-16"),
        "ሰላም ለዓለም".encode("utf-16"),
        b"WEBVTT\n\n",
        b"%PDF-1.7",
        b"PK\3\4" + b"ID3\3",
        b"\0\0\0\x1cftypavif",
        b"RIFF\0\0\0\0WEBP",
    ],
    ids=lambda head: repr(head[:12]),
)
def test_other_things_are_not_media(head):
    assert not may_be_media(head)


def test_random_bytes_are_seldom_media():
    rng = Random(0)
    assert sum(may_be_media(rng.randbytes(HEAD_BYTES)) for _ in range(500)) <= 3
