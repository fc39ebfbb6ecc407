"""Counts, times and logs a worker's jobs."""

import logging

from prometheus_client import Counter, Gauge, Histogram

from dimts.core.domain.ports import R
from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store
from dimts.core.domain.text import printable
from dimts.core.runtime.monitoring.logs import about_job
from dimts.core.runtime.worker import Ending, Handler, JobEnd, Worker, WorkerOptions

log = logging.getLogger(__name__)

_OUTCOMES = {
    Ending.DONE: "done",
    Ending.RETRY: "failed",
    Ending.DEAD: "dead",
    Ending.OUTAGE: "outage",
    Ending.GIVEN_BACK: "given_back",
    Ending.LOST: "given_back",
}
_REFUSALS = {  # by how the reason begins
    "it holds no speech": "no_speech",
    "its speech is not Amharic": "not_amharic",
    "its captions are ": "not_amharic",
    "only ": "too_little_amharic",
    "it is another copy": "duplicate",
    "no Amharic words": "no_words",
}
_JOB_EDGES = (0.1, 0.25, 1, 2.5, 10, 30, 60, 180, 600, 1800, 3600)
_DELAY_EDGES = (5, 15, 60, 300, 900, 3600, 4 * 3600, 86400, 7 * 86400)

_jobs = Counter("dimts_jobs", "Attempts at a job, by how they ended.", ["stage", "outcome"])
_seconds = Histogram("dimts_job_seconds", "How long an attempt took.", ["stage"], buckets=_JOB_EDGES)
_in_hand = Gauge("dimts_jobs_in_hand", "Jobs that this process is working on.", ["stage"])
_audio = Counter("dimts_audio_seconds", "The length of the recordings that passed a stage.", ["stage"])
_refusals = Counter("dimts_refusals", "Recordings that were refused.", ["reason"])
_delay = Histogram(
    "dimts_searchable_delay_seconds", "From fetched to first searchable.", ["urgent"], buckets=_DELAY_EDGES
)


def metered_worker(store: Store, handler: Handler[R], options: WorkerOptions | None = None) -> Worker[R]:
    worker, stage = Worker(store, handler, options, on_end=_ended), handler.stage
    _in_hand.labels(stage).set_function(lambda: worker.in_hand)
    _seconds.labels(stage)
    for outcome in _OUTCOMES.values():
        _jobs.labels(stage, outcome)
    if stage != Stage.CRAWL:
        _audio.labels(stage)
    if stage in (Stage.DETECT, Stage.TRANSCRIBE):
        for code in (*_REFUSALS.values(), "unreadable", "other"):
            _refusals.labels(code)
    if stage == Stage.INDEX:
        _delay.labels("true")
        _delay.labels("false")
    return worker


def refusal_code(recording: Recording) -> str:
    """A reason is free text, which would make a label without bounds."""
    known = (code for start, code in _REFUSALS.items() if recording.reason.startswith(start))
    return next(known, "other") if recording.duration_ms else "unreadable"


def _ended(end: JobEnd) -> None:
    stage, before, after, outcome = end.stage, end.before, end.after, _OUTCOMES[end.ending]
    _jobs.labels(stage, outcome).inc()
    _seconds.labels(stage).observe(end.seconds)
    fields: dict[str, object] = {"outcome": outcome, "attempt": before.attempts, "seconds": round(end.seconds, 3)}
    reason = after.failure if after and end.ending in (Ending.RETRY, Ending.DEAD) else ""
    if end.ending == Ending.DONE and isinstance(before, Recording) and isinstance(after, Recording):
        _count(stage, before, after)
        fields["state"], reason = after.state, after.reason
    # The worker reports an outage once, and a turn at a host is no news.
    is_routine = end.ending == Ending.OUTAGE or (stage, end.ending) == (Stage.CRAWL, Ending.DONE)
    log.log(
        logging.DEBUG if is_routine else logging.INFO,
        "%s of %s: %s",
        stage,
        before.id,
        f"{outcome} ({printable(reason)})" if reason else outcome,
        extra={"fields": {**about_job(stage, before.id), **fields}},
    )


def _count(stage: Stage, before: Recording, after: Recording) -> None:
    is_newly_searchable = after.searchable_at and not before.searchable_at
    if stage != Stage.INDEX or is_newly_searchable:  # a new title is indexed too, and is no new audio
        _audio.labels(stage).inc(after.duration_ms / 1000)
    if after.state == State.REFUSED != before.state:
        _refusals.labels(refusal_code(after)).inc()
    if is_newly_searchable and after.first_seen_at:
        _delay.labels(str(before.urgent).lower()).observe(max(0, after.searchable_at - after.first_seen_at))
