"""Finds the recordings that older models transcribed, and queues them behind new work."""

from collections.abc import Sequence

from msgspec.structs import replace

from dimts.core.domain.record import Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store


def queue_outdated(store: Store, models: str, *, everything: bool = False) -> list[Recording]:
    def queued(recording: Recording) -> Recording | None:
        by_machine = recording.state == State.SEARCHABLE and recording.models and not recording.corrected
        if by_machine and recording.stage != Stage.DETECT and (everything or recording.models != models):
            return replace(recording, urgent=False).queued(Stage.TRANSCRIBE)
        return None

    outdated = (found.id for found in store.every(Recording, {"state": State.SEARCHABLE}) if queued(found))
    return [stored for recording_id in outdated if (stored := store.update(Recording, recording_id, queued))]


def unfinished(store: Store, recordings: Sequence[Recording]) -> list[Recording]:
    current = store.recordings.get([recording.id for recording in recordings])
    return [recording for recording in current.values() if recording.stage != Stage.DONE]
