"""Which recordings the public may see."""

from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store


class RemovedError(NotFoundError):
    pass


def visible_recording(store: Store, recording_id: str) -> Recording:
    recording = store.find(Recording, recording_id)
    if recording and recording.state == State.SEARCHABLE:
        return recording
    if recording and recording.state == State.REMOVED:
        raise RemovedError("this recording was removed from the collection")
    raise NotFoundError("there is no such recording")
