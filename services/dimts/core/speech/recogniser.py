"""From a stream of speech segments to a transcript, on several threads and in constant memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from dimts.core.audio.decode import open_audio
from dimts.core.audio.samples import Samples
from dimts.core.domain.transcript import Lattice, Transcript
from dimts.core.speech.engine import Engine, Scores
from dimts.core.speech.passages import passages
from dimts.core.speech.segments import Segment, find_segments

T = TypeVar("T")
U = TypeVar("U")

Listener = Callable[[Segment, Scores], None]


class Recogniser:
    """Several threads may transcribe at once; they share one pool."""

    def __init__(self, engine: Engine, threads: int) -> None:
        self.engine = engine
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)

    def transcribe_file(self, path: Path, progress: Callable[[float], None] = lambda _: None) -> Transcript:
        with open_audio(path) as audio:
            return self.transcribe(find_segments(audio.blocks()), lambda *_: progress(audio.progress))

    def transcribe_samples(self, samples: Samples) -> Transcript:
        return self.transcribe(find_segments([samples]))

    def transcribe(self, segments: Iterable[Segment], listener: Listener = lambda *_: None) -> Transcript:
        """`listener` is told what was heard in each segment, on any thread and in any order."""

        def hear(segment: Segment) -> tuple[int, Scores]:
            first, count = (ms // self.engine.frame_ms for ms in (segment.lead_ms, segment.end_ms - segment.start_ms))
            scores = self.engine.hear(segment.samples)[first : first + count]
            listener(segment, scores)
            return segment.start_ms, scores

        joined = passages(self._in_order(hear, segments), self.engine.frame_ms, self.engine.blank)
        read = list(self._in_order(lambda passage: self.engine.read(passage[1], passage[0]), joined))
        words = self.engine.tidy([word for said, _ in read for word in said])
        return Transcript(tuple(words), Lattice.joined([lattice for _, lattice in read]), models=self.engine.name)

    def close(self) -> None:
        """Transcriptions that are under way on other threads end with an error."""
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _in_order(self, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Unlike `Executor.map`, this takes only a few items ahead of those that are done."""
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(self._pool.submit(work, item))
            if len(pending) > 2 * self._threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
