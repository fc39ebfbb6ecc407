"""Decodes one file, judges it, and makes what a kept recording needs. Runs in a child process."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from dimts.core.audio.decode import Audio, open_audio
from dimts.core.audio.encode import write_playback
from dimts.core.audio.samples import Samples
from dimts.core.domain.spans import Span
from dimts.core.runtime.worker import Progress
from dimts.core.speech.voice_activity import Probabilities, speech_spans
from dimts.detector.listening import listen, may_be_song
from dimts.detector.sampling import Sample, estimate, take_samples
from dimts.detector.sounds import all_spans
from dimts.detector.tape import taped
from dimts.detector.verdict import Policy, Verdict, judge_sound

_DECODING, _SAMPLING = 0.2, 0.3  # how far the work has come when each ends


@dataclass(frozen=True, slots=True)
class Findings:
    verdict: Verdict
    duration_ms: int
    damaged_packets: int
    spans: tuple[Span, ...] = ()


def examine(
    progress: Progress, path: Path, policy: Policy, *, threads: int = 1, playback: Path | None = None
) -> Findings:
    """With `playback`, a kept recording's copy is written there, and no more work goes into a refused one."""
    with (
        open_audio(path) as audio,
        taped(_reported(audio, progress, _DECODING), playback and playback.parent) as tape,
        ThreadPoolExecutor(threads) as pool,
    ):
        hear = cache(partial(listen, tape))

        def hear_all(numbers: Sequence[int]) -> Iterator[Sample]:
            progress(_DECODING)
            return pool.map(hear, numbers)

        samples = take_samples(tape.chunks, hear_all, policy.min_share, expected=policy.expected)
        verdict = judge_sound(estimate(samples, tape.chunks, expected=policy.expected), policy)
        if playback and verdict.refusal:
            return Findings(verdict, tape.duration_ms, audio.damaged_packets)
        sampled = {sample.chunk for sample in samples}

        def speech_in(number: int) -> Probabilities:
            progress(_SAMPLING + (1 - _SAMPLING) * number / tape.chunks)
            only_seemed = (number in sampled or may_be_song(tape, number)) and not hear(number).parts
            return tape.probabilities(number) * np.float32(not only_seemed)

        chunks = map(tape.chunk, range(tape.chunks))
        copying = playback and pool.submit(write_playback, chunks, tape.duration_ms, playback)
        speech = speech_spans(np.concatenate(list(pool.map(speech_in, range(tape.chunks)))), tape.duration_ms)
        spans = all_spans(tape, speech)
        if copying:
            copying.result()
    speech_ms = sum(span.end_ms - span.start_ms for span in speech)
    return Findings(replace(verdict, speech_ms=speech_ms), tape.duration_ms, audio.damaged_packets, tuple(spans))


def copy_captioned(progress: Progress, path: Path, verdict: Verdict, playback: Path) -> Findings:
    """For a recording that its captions have already spoken for."""
    with open_audio(path) as audio, taped(_reported(audio, progress, 0.5), playback.parent) as tape:
        if not verdict.refusal:
            write_playback(map(tape.chunk, range(tape.chunks)), tape.duration_ms, playback)
    return Findings(verdict, tape.duration_ms, audio.damaged_packets)


def _reported(audio: Audio, progress: Progress, up_to: float) -> Iterator[Samples]:
    for number, block in enumerate(audio.blocks()):
        if not number % 16:
            progress(up_to * audio.progress)
        yield block
