"""The DETECT stage: refuses a recording with a reason, or stores its spans and playback copy and passes it on."""

import asyncio
import logging
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dimts.core.domain import keys
from dimts.core.domain.errors import PermanentError, UnreadableError
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State, content_id
from dimts.core.domain.store import Store
from dimts.core.runtime.child import Child
from dimts.core.runtime.worker import Progress
from dimts.core.speech.captions import read_captions
from dimts.detector import duplicates
from dimts.detector.examination import Findings, copy_captioned, examine
from dimts.detector.reputation import Reputations
from dimts.detector.verdict import Policy, Verdict, judge_captions

log = logging.getLogger(__name__)


class Detector:
    kind = Recording
    stage = Stage.DETECT
    concurrency = 1

    def __init__(self, store: Store, threads: int, on_listening: Callable[[], None] = lambda: None) -> None:
        """`on_listening` is told of each recording that will need transcribing if it is kept."""
        self._store = store
        self._on_listening = on_listening
        self._threads = threads
        self._child = Child()
        self._reputations = Reputations(store)

    async def handle(self, record: Recording, progress: Progress) -> Callable[[Recording], Recording]:
        expected = record.amharic_context or await asyncio.to_thread(self._reputations.is_amharic, record.source_id)
        policy = Policy(record.min_amharic_share, expected, record.overruled)
        by_captions = await asyncio.to_thread(self._judge_captions, record, policy) if record.has_captions else None
        with tempfile.TemporaryDirectory(dir=self._store.scratch, ignore_cleanup_errors=True) as folder:
            playback = Path(folder, "playback.webm")
            findings = await self._examine(record, policy, by_captions, playback, progress)
            judged = _judged(record, findings, has_captions=by_captions is not None)
            refusal = findings.verdict.refusal or await asyncio.to_thread(self._keep, judged, findings, playback)
        return lambda now: _passed_on(_judged(now, findings, has_captions=judged.has_captions), refusal)

    async def close(self) -> None:
        self._child.close()

    async def _examine(
        self, record: Recording, policy: Policy, by_captions: Verdict | None, playback: Path, progress: Progress
    ) -> Findings:
        with ExitStack() as held:
            path = await asyncio.to_thread(held.enter_context, self._store.original(record))
            if record.local_path:
                await asyncio.to_thread(_check_unchanged, path, record.id)
            try:
                if by_captions:
                    return await self._child.call(copy_captioned, progress, path, by_captions, playback)
                self._on_listening()
                return await self._child.call(examine, progress, path, policy, threads=self._threads, playback=playback)
            except UnreadableError as error:
                return Findings(Verdict(0.0, 0, str(error)), duration_ms=0, damaged_packets=0)

    def _judge_captions(self, record: Recording, policy: Policy) -> Verdict | None:
        """None if they are of no use, which leaves the recording to be heard."""
        try:
            words = read_captions(self._store.blobs.read(keys.captions(record.id)))
        except UnreadableError as error:
            log.warning("%r will be transcribed by machine: %s", record.title, error)
            return None
        verdict = judge_captions(words, policy)
        # Captions that come late must never cost a searchable recording its transcript.
        return None if verdict and verdict.refusal and record.searchable_at else verdict

    def _keep(self, record: Recording, findings: Findings, playback: Path) -> str:
        """Store what it needs, or return why it is refused after all."""
        if twin := duplicates.find_twin(self._store, record, findings.fingerprint):
            return duplicates.reason(twin)
        self._store.blobs.write(keys.spans(record.id), msgspec.json.encode(findings.spans))
        self._store.blobs.move_in(keys.playback(record.id), playback)
        return ""


def _check_unchanged(path: Path, recording_id: str) -> None:
    """Times belong to the bytes that gave the id. This is no refusal, since the file may come back."""
    try:
        if content_id(path) != recording_id:
            raise PermanentError("the file changed after it was added; add it again")
    except OSError as error:
        raise PermanentError(f"the file cannot be read any more: {error.strerror}") from error


def _judged(record: Recording, findings: Findings, *, has_captions: bool) -> Recording:
    verdict = findings.verdict
    return replace(
        record,
        has_captions=has_captions,
        duration_ms=findings.duration_ms,
        damaged_packets=findings.damaged_packets,
        speech_ms=verdict.speech_ms,
        amharic_share=verdict.amharic_share,
        doubtful=verdict.doubtful,
    )


def _passed_on(record: Recording, refusal: str) -> Recording:
    if refusal:
        return replace(record, state=State.REFUSED, reason=refusal).queued(Stage.INDEX)
    return record.queued(Stage.TRANSCRIBE)
