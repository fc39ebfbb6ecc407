"""Decodes one file, judges it, and makes what a kept recording needs. Runs in a child process."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from dimts.core.audio.decode import Audio, open_audio
from dimts.core.audio.encode import write_playback
from dimts.core.audio.fingerprint import Fingerprinter
from dimts.core.audio.samples import Samples
from dimts.core.domain.spans import Sound, Span
from dimts.core.runtime.worker import Progress
from dimts.core.speech.voice_activity import speech_spans
from dimts.detector.listening import Listener
from dimts.detector.sampling import Sample, estimate, take_samples
from dimts.detector.sounds import all_spans
from dimts.detector.tape import Tape, taped
from dimts.detector.verdict import Policy, Verdict, judge_sound

_DECODED = 0.3  # how far the work has come by then


@dataclass(frozen=True, slots=True)
class Findings:
    verdict: Verdict
    duration_ms: int
    damaged_packets: int
    spans: tuple[Span, ...] = ()
    fingerprint: bytes = b""  # made with the playback copy


def examine(
    progress: Progress, path: Path, policy: Policy, *, threads: int = 1, playback: Path | None = None
) -> Findings:
    """With `playback`, a kept recording's copy is written there, and no more work goes into a refused one."""
    with (
        open_audio(path) as audio,
        taped(_reported(audio, progress), playback and playback.parent) as tape,
        ThreadPoolExecutor(threads) as pool,
    ):
        listener = Listener(tape)

        def listen(chunks: Sequence[int]) -> Iterator[Sample]:
            progress(_DECODED)
            return pool.map(listener.sample, chunks)

        samples = take_samples(tape.chunks, listen, policy.min_share, expected=policy.expected)
        verdict = judge_sound(estimate(samples, tape.chunks, expected=policy.expected), policy)
        if playback and verdict.refusal:
            return Findings(verdict, tape.duration_ms, audio.damaged_packets)
        step = _stepper(progress, tape.chunks * (2 if playback else 1))
        copying = pool.submit(_copy, tape, playback, step) if playback else None
        speech_in = tape.probabilities if policy.overruled else listener.speech
        probabilities = pool.map(lambda chunk: speech_in(step(chunk)), range(tape.chunks))
        speech = speech_spans(np.concatenate(list(probabilities)), tape.duration_ms)
        if policy.overruled and not speech:  # the operator hears something, so let the recogniser hear it all
            speech = [Span(Sound.SPEECH, 0, tape.duration_ms)]
        spans = tuple(all_spans(tape, speech))
        verdict = replace(verdict, speech_ms=sum(span.end_ms - span.start_ms for span in speech))
        return Findings(verdict, tape.duration_ms, audio.damaged_packets, spans, copying.result() if copying else b"")


def copy_captioned(progress: Progress, path: Path, verdict: Verdict, playback: Path) -> Findings:
    """For a recording that its captions have already spoken for."""
    with open_audio(path) as audio, taped(_reported(audio, progress), playback.parent) as tape:
        fingerprint = b"" if verdict.refusal else _copy(tape, playback, _stepper(progress, tape.chunks))
    return Findings(verdict, tape.duration_ms, audio.damaged_packets, fingerprint=fingerprint)


def _copy(tape: Tape, playback: Path, step: Callable[[int], int]) -> bytes:
    """Write the playback copy, and return the fingerprint."""
    prints = Fingerprinter()

    def chunks() -> Iterator[Samples]:
        for number in range(tape.chunks):
            prints.feed(sound := tape.chunk(step(number)))
            yield sound

    write_playback(chunks(), tape.duration_ms, playback)
    return prints.finish()


def _reported(audio: Audio, progress: Progress) -> Iterator[Samples]:
    for number, block in enumerate(audio.blocks()):
        if not number % 16:
            progress(_DECODED * audio.progress)
        yield block


def _stepper(progress: Progress, steps: int) -> Callable[[int], int]:
    """A function that passes a chunk's number through, and reports one more of `steps`. Threads may share it."""
    done = count()

    def step(chunk: int) -> int:
        progress(_DECODED + (1 - _DECODED) * next(done) / steps)
        return chunk

    return step
