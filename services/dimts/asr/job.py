"""The part of transcription that runs in a child process."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from dimts.core.audio.decode import open_audio
from dimts.core.domain.spans import Span
from dimts.core.domain.transcript import Lattice, Transcript
from dimts.core.runtime.worker import Progress
from dimts.core.speech.acoustic import bundled_model
from dimts.core.speech.engine import PhonemeEngine, Scores
from dimts.core.speech.language_model import LanguageModel
from dimts.core.speech.models import open_engine
from dimts.core.speech.recogniser import Recogniser
from dimts.core.speech.segments import Segment, segments_within
from dimts.core.speech.spoken_language import Evidence, amharic_clips, weigh


@dataclass(frozen=True, slots=True)
class Setup:
    """Equal set-ups share one loaded recogniser."""

    model: str
    threads: int
    favoured: tuple[str, ...] = ()
    language_model: str = ""  # empty for the bundled one
    language_model_file: Path | None = field(default=None, compare=False)


def name_models(_: Progress, setup: Setup) -> str:
    return _recogniser(setup).engine.name


def transcribe(progress: Progress, setup: Setup, path: Path, speech: Sequence[Span], amharic_only: bool) -> Transcript:
    recogniser = _recogniser(setup)
    engine = recogniser.engine
    is_bundled = isinstance(engine, PhonemeEngine) and engine.model is bundled_model()
    evidence: dict[tuple[int, int], Evidence] = {}

    def listen(segment: Segment, scores: Scores) -> None:
        progress(min(1.0, segment.end_ms / speech[-1].end_ms))
        if amharic_only:  # the cuts between languages belong to the bundled model
            heard = scores if is_bundled else bundled_model().hear(segment.samples)
            evidence[segment.start_ms, segment.end_ms] = weigh(heard)

    with open_audio(path) as audio:
        transcript = recogniser.transcribe(segments_within(audio.blocks(), speech), listen)
    stretches = sorted(evidence)
    verdicts = amharic_clips([evidence[stretch] for stretch in stretches]) if stretches else []
    return without(transcript, [stretch for stretch, kept in zip(stretches, verdicts, strict=True) if not kept])


def without(transcript: Transcript, stretches: Sequence[tuple[int, int]]) -> Transcript:
    """`stretches` are in order and do not overlap."""
    edges = [ms for stretch in stretches for ms in stretch]
    words = tuple(word for word in transcript.words if bisect(edges, (word.start_ms + word.end_ms) // 2) % 2 == 0)
    kept = zip([0, *edges[1::2]], [*edges[::2], 2**31 - 1], strict=True)
    return replace(transcript, words=words, lattice=Lattice.joined([transcript.lattice.between(*ms) for ms in kept]))


@lru_cache(maxsize=1)
def _recogniser(setup: Setup) -> Recogniser:
    language_model = LanguageModel.load(setup.language_model_file) if setup.language_model_file else None
    return Recogniser(open_engine(setup.model, setup.threads, language_model, setup.favoured), setup.threads)
