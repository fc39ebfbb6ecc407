"""The addresses at which a recording can be heard."""

from dataclasses import dataclass

_LEAD_IN_MS = 3000
_AFTER_MS = 7000


def audio_path(recording_id: str) -> str:
    return f"/v1/recordings/{recording_id}/audio"


def clip_path(recording_id: str, start_ms: int, end_ms: int) -> str:
    return f"/v1/recordings/{recording_id}/clip?start_seconds={start_ms / 1000}&end_seconds={end_ms / 1000}"


@dataclass(frozen=True, slots=True)
class Links:
    base_url: str = ""
    clip_seconds: int = 0  # the operator allows only clips this long; 0 allows whole recordings

    def audio(self, recording_id: str) -> str:
        return "" if self.clip_seconds else self.base_url + audio_path(recording_id)

    def around(self, recording_id: str, start_ms: int, end_ms: int) -> str:
        lead_in_ms = min(_LEAD_IN_MS, self.clip_seconds * 200) if self.clip_seconds else _LEAD_IN_MS
        return self.base_url + clip_path(recording_id, max(0, start_ms - lead_in_ms), end_ms + _AFTER_MS)
