"""Synthetic speech from espeak-ng, which brings sound sequences that the recorded sentences lack."""

import subprocess
from pathlib import Path

from numpy.random import Generator

from dimts.core.domain.errors import InvalidError
from dimts.core.speech.manifest import Clip

_VARIANTS = ("", "", "", "+m1", "+m3", "+m7", "+f1", "+f2", "+f4", "+f5", "+klatt", "+klatt3")


def speak(text: str, target: Path, *, variant: str = "", words_a_minute: int = 150, pitch: int = 50) -> None:
    command = ["espeak-ng", "-v", f"am{variant}", "-s", str(words_a_minute), "-p", str(pitch), "-w", str(target)]
    try:
        subprocess.run([*command, "--stdin"], input=text.encode(), check=True)
    except FileNotFoundError as error:
        raise InvalidError("synthetic speech needs the espeak-ng program") from error


def spoken_clips(sentences: list[str], folder: Path, rng: Generator) -> list[Clip]:
    folder.mkdir(parents=True, exist_ok=True)
    clips = [Clip(folder / f"{number}.wav", "synthetic", text) for number, text in enumerate(sentences)]
    for clip in clips:
        pace, pitch = int(rng.integers(130, 190)), int(rng.integers(25, 75))
        speak(clip.transcript, clip.path, variant=str(rng.choice(_VARIANTS)), words_a_minute=pace, pitch=pitch)
    return clips
