"""Stretches of a recording, and what kind of sound fills them."""

from enum import StrEnum

from msgspec import Struct


class Sound(StrEnum):
    SPEECH = "speech"  # also over music
    MUSIC = "music"
    NOISE = "noise"


class Span(Struct, frozen=True):
    """Silence has no span."""

    kind: Sound
    start_ms: int
    end_ms: int
