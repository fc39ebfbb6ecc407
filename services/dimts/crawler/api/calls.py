"""Which function stands behind each method. A request's fields are that function's parameters, after the store."""

from collections.abc import Callable
from typing import Any

from dimts.core.admin import corrections, removal, repair, report, sources, training_clips
from dimts.v1 import operator_pb2

DESCRIPTOR = operator_pb2.DESCRIPTOR.services_by_name["OperatorService"]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "AddSource": sources.add_source,
    "ListFollowedSources": sources.list_sources,
    "PauseSource": sources.pause_source,
    "ForgetSource": sources.forget_source,
    "GetStatus": report.report,
    "Retry": repair.retry,
    "Accept": repair.accept,
    "Remove": removal.remove,
    "CorrectTranscript": corrections.correct,
    "ExportTrainingClips": training_clips.training_clips,
}
