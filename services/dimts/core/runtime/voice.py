"""Recognises a spoken query. A clip is held only in memory."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Protocol

import numpy as np
from grpc import StatusCode
from numpy.typing import NDArray

from dimts.core.audio.decode import read_samples
from dimts.core.audio.samples import RATE, SAMPLES_PER_MS
from dimts.core.domain.errors import InvalidError, UnreadableError
from dimts.core.domain.transcript import Transcript
from dimts.core.runtime.api.gate import Gate
from dimts.core.runtime.api.refusals import Refusal, invalid, too_large
from dimts.core.runtime.child import Child
from dimts.core.runtime.worker import Progress

MAX_VOICE_BYTES = 3 * 2**20  # 15 seconds of 48 kHz stereo WAV
MAX_VOICE_SECONDS = 15
NOT_AUDIO = "the clip cannot be read: "
_SLACK_SECONDS = 1  # a recorder that is told to stop at the limit runs a little over
_PAD_MS = 300  # the model learnt from speech that starts and ends in silence
_PATIENCE_SECONDS = 5


class Listener(Protocol):
    async def hear(self, audio: bytes) -> Transcript:
        """Raises `UnreadableError` for what is not audio, and `ClipTooLongError`."""


class ClipTooLongError(InvalidError):
    pass


async def heard_or_refused(listener: Listener, audio: bytes) -> Transcript:
    """For a clip that came in a request."""
    if not audio:
        raise invalid("audio", "is empty; send the bytes of an audio file")
    if len(audio) > MAX_VOICE_BYTES:
        raise too_large("the clip", MAX_VOICE_BYTES)
    try:
        return await listener.hear(audio)
    except UnreadableError as error:
        raise Refusal(StatusCode.INVALID_ARGUMENT, "NOT_AUDIO", f"{NOT_AUDIO}{error}") from error


class ChildListener:
    """Decodes and recognises in another process, started at the first clip, so that no file can crash the server."""

    def __init__(self) -> None:
        self._child = Child(silence_seconds=120)
        self._gate = Gate(1, _PATIENCE_SECONDS)
        self._jobs: set[asyncio.Task[Transcript]] = set()

    async def hear(self, audio: bytes) -> Transcript:
        """A clip whose caller gives up is dropped if it still waits, and finished if it has begun.

        Stopping it would kill the child, and the next caller would wait for the model to load again.
        """
        begun = asyncio.Event()
        job = asyncio.create_task(self._hear_in_turn(audio, begun))
        self._jobs.add(job)
        job.add_done_callback(self._forget)
        try:
            await asyncio.wait([job])
        finally:
            if not begun.is_set():
                job.cancel()
        return job.result()

    async def warm_up(self) -> None:
        """Load and compile now, so that the first clip need not wait."""
        await self._child.call(_hear_silence, lambda _: None)

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        self._child.close()

    async def _hear_in_turn(self, audio: bytes, begun: asyncio.Event) -> Transcript:
        async with self._gate.turn():
            begun.set()
            return await self._child.call(_hear_in_child, lambda _: None, audio)

    def _forget(self, job: asyncio.Task[Transcript]) -> None:
        self._jobs.discard(job)
        if not job.cancelled():
            job.exception()  # or asyncio logs the error of a clip that nobody waited for


def hear(audio: bytes) -> Transcript:
    samples = read_samples(audio, max_seconds=MAX_VOICE_SECONDS + _SLACK_SECONDS + 1)
    if len(samples) > (MAX_VOICE_SECONDS + _SLACK_SECONDS) * RATE:
        raise ClipTooLongError(f"a spoken query may last at most {MAX_VOICE_SECONDS} seconds")
    return _transcribed(samples)


def _transcribed(samples: NDArray[np.float32]) -> Transcript:
    """The clip is heard whole: a detector of speech misses too many single words."""
    from dimts.core.speech.models import bundled_recogniser  # only the process that listens pays for it
    from dimts.core.speech.segments import Segment

    padded = np.pad(samples, _PAD_MS * SAMPLES_PER_MS)
    return bundled_recogniser().transcribe([Segment(0, len(padded) // SAMPLES_PER_MS, padded, 0)])


def _hear_silence(progress: Progress) -> None:
    """Compiling on a small share of a core can take longer than a clip may, and is no hang."""
    with ThreadPoolExecutor(1) as thread:
        hearing = thread.submit(_transcribed, np.zeros(RATE, np.float32))
        while not wait([hearing], timeout=10).done:
            progress(0)
    hearing.result()


def _hear_in_child(_: Progress, audio: bytes) -> Transcript:
    return hear(audio)
