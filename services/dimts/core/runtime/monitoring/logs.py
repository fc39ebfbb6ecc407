"""Logs as one JSON object a line, or as plain text. A line that is written during a job names its recording."""

import json
import logging
import os
from datetime import UTC, datetime

from dimts.core.domain.record import Stage
from dimts.core.runtime.worker import current_job

_INHERITED = "_DIMTS_LOGS"  # how child processes learn the settings


class JsonLines(logging.Formatter):
    """A call adds fields with `extra={"fields": {...}}`."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "pid": record.process,
            "logger": record.name,
            "message": record.getMessage(),
            **(about_job(*job) if (job := current_job.get()) else {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def about_job(stage: Stage, record_id: str) -> dict[str, str]:
    return {"stage": stage, "host" if stage == Stage.CRAWL else "recording_id": record_id}


def configure(service: str, form: str, level: str) -> None:
    """`level` is for our own lines. Libraries stay at warnings, below which they quote requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(service) if form == "json" else logging.Formatter("%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("dimts").setLevel(level.upper())
    logging.captureWarnings(True)
    os.environ[_INHERITED] = f"{service} {form} {level}"


def inherit() -> None:
    """In a child process, log as the parent does."""
    if settings := os.environ.get(_INHERITED):
        configure(*settings.split())
