"""Where each method lies in HTTP, and how its request is read from a path and a query string."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from dimts.core.runtime.api.refusals import invalid
from dimts.query.api.service import DESCRIPTOR

TIMESTAMP = "google.protobuf.Timestamp"
_SHORT_NAMES = {"query": "q"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_INT32_MAX = 2**31 - 1


@dataclass(frozen=True)
class Binding:
    name: str  # of the method
    path: str
    body: str = ""  # the bytes field that a POST's body fills

    @property
    def verb(self) -> str:
        return "POST" if self.body else "GET"

    @property
    def method(self) -> MethodDescriptor:
        return DESCRIPTOR.methods_by_name[self.name]

    @functools.cached_property
    def parameters(self) -> dict[str, tuple[FieldDescriptor, ...]]:
        """Each parameter's way down to its field. The fields of an inner message are parameters too."""
        return {name: way for name, way in _ways(self.method.input_type) if name != self.body}

    def request(self, given: Iterable[tuple[str, str]]) -> Message:
        """An empty value counts as absent, as a form sends it. Unknown parameters are ignored."""
        request = GetMessageClass(self.method.input_type)()
        for name, text in given:
            if text and (way := self.parameters.get(_SHORT_NAMES.get(name, name))):
                *outer, field = way
                _fill(functools.reduce(getattr, [step.name for step in outer], request), field, text)
        return request


BINDINGS = (
    Binding("Search", "/v1/search"),
    Binding("SearchByVoice", "/v1/search/voice", body="audio"),
    Binding("WatchMatches", "/v1/search/watch"),
    Binding("ListCompletions", "/v1/completions"),
    Binding("ListRecordings", "/v1/recordings"),
    Binding("GetRecording", "/v1/recordings/{id}"),
    Binding("GetTranscript", "/v1/recordings/{id}/transcript"),
    Binding("ListSources", "/v1/sources"),
)


def _ways(message: Descriptor) -> Iterable[tuple[str, tuple[FieldDescriptor, ...]]]:
    for field in message.fields:
        if field.message_type and field.message_type.full_name != TIMESTAMP:
            yield from ((name, (field, *way)) for name, way in _ways(field.message_type))
        else:
            yield _SHORT_NAMES.get(field.name, field.name), (field,)


def _fill(message: Message, field: FieldDescriptor, text: str) -> None:
    if field.message_type:
        getattr(message, field.name).FromDatetime(_instant(field.name, text))
    elif field.is_repeated:
        getattr(message, field.name).append(_scalar(field, text))
    else:
        setattr(message, field.name, _scalar(field, text))


def _scalar(field: FieldDescriptor, text: str) -> str | int | float:
    if field.enum_type:
        return _chosen(field.name, text, {value.name: value.number for value in field.enum_type.values})
    if field.type == field.TYPE_BOOL:
        return _chosen(field.name, text, _BOOLEANS)
    if field.type == field.TYPE_DOUBLE:
        return number(field.name, text)
    if field.type == field.TYPE_INT32:
        if not re.fullmatch(r"\s*-?[0-9]{1,30}\s*", text):
            raise invalid(field.name, "must be a whole number")
        return max(-1, min(int(text), _INT32_MAX))
    return text


def number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise invalid(name, "must be a number") from None


def _chosen(name: str, text: str, choices: Mapping[str, int]) -> int:
    for choice, value in choices.items():
        if choice.lower() == text.strip().lower():
            return value
    raise invalid(name, f"must be one of {', '.join(choices)}")


def _instant(name: str, text: str) -> datetime:
    try:
        # The "+" of an offset reaches us as a space unless it was escaped.
        instant = datetime.fromisoformat(re.sub(r"(T[0-9:.]+) (?=[0-9])", r"\1+", text.strip().upper()))
        return instant.astimezone(UTC) if instant.tzinfo else instant
    except (ValueError, OverflowError):
        raise invalid(name, "must be a time such as 2024-09-11T06:00:00Z, or a date such as 2024-09-11") from None
