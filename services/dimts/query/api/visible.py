"""Which recordings the public may see."""

from collections.abc import Iterator
from contextlib import contextmanager

from dimts.core.domain.errors import NotFoundError
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.store import Store


class RemovedError(NotFoundError):
    pass


def visible_recording(store: Store, recording_id: str) -> Recording:
    recording = store.find(Recording, recording_id)
    if recording and recording.state == State.SEARCHABLE:
        return recording
    if recording and (
        recording.state == State.REMOVED or (recording.state == State.REFUSED and recording.searchable_at)
    ):
        raise RemovedError("this recording was removed from the collection")
    raise NotFoundError("there is no such recording")


@contextmanager
def stored(what: str) -> Iterator[None]:
    """The blob store's own message would name a path."""
    try:
        yield
    except NotFoundError as error:
        raise NotFoundError(f"this recording's {what} is not stored") from error
