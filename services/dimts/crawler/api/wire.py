"""Converts between plain values and the messages that mirror them, field by field.

Names are the same on both sides, except that an instant `x_at` is a Timestamp `x_time`.
"""

import inspect
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.timestamp_pb2 import Timestamp

from dimts.core.runtime.api.refusals import invalid

_INT32_MAX = 2**31 - 1


def request_for(function: Callable[..., Any], kind: Descriptor, *args: object, **kwargs: object) -> Message:
    return _message(inspect.signature(function).bind(None, *args, **kwargs).arguments, kind)


def arguments_of(request: Message, function: Callable[..., Any]) -> dict[str, Any]:
    """An absent message stands for its defaults, and an absent optional field for its parameter's."""
    kinds = typing.get_type_hints(function)
    defaults: dict[str, Any] = {field.name: {} for field in request.DESCRIPTOR.fields if field.message_type}
    return {name: msgspec.convert(value, kinds[name]) for name, value in (defaults | _values(request)).items()}


def reply_for(result: object, kind: Descriptor) -> Message:
    """A number or a list travels as a message's only field."""
    return _message(result if isinstance(result, msgspec.Struct) else {kind.fields[0].name: result}, kind)


def result_of(reply: Message, function: Callable[..., Any]) -> Any:
    """Of a function that yields, one item."""
    kind = typing.get_type_hints(function)["return"]
    kind = typing.get_args(kind)[0] if typing.get_origin(kind) is Iterator else kind
    is_whole = typing.get_origin(kind) is None and issubclass(kind, msgspec.Struct)
    return msgspec.convert(_values(reply) if is_whole else _values(reply)[reply.DESCRIPTOR.fields[0].name], kind)


def instant_of(stamp: Timestamp, field: str) -> float:
    try:
        return stamp.ToMicroseconds() / 1e6
    except ValueError as error:
        raise invalid(field, "must lie in the years 1 to 9999") from error


def plain_name(field: FieldDescriptor) -> str:
    return f"{field.name.removesuffix('_time')}_at" if field.message_type is Timestamp.DESCRIPTOR else field.name


def _message(value: Any, kind: Descriptor) -> Message:
    values = value if isinstance(value, Mapping) else msgspec.structs.asdict(value)
    given = ((field, values.get(plain_name(field))) for field in kind.fields)
    return GetMessageClass(kind)(**{field.name: _field(one, field) for field, one in given if one is not None})


def _field(value: Any, field: FieldDescriptor) -> object:
    if field.message_type is Timestamp.DESCRIPTOR:
        stamp = Timestamp()
        stamp.FromMicroseconds(round(value * 1e6))
        return stamp
    if field.message_type and not isinstance(value, Mapping):
        kind = field.message_type
        return [_message(one, kind) for one in value] if field.is_repeated else _message(value, kind)
    return max(-_INT32_MAX, min(value, _INT32_MAX)) if field.type == field.TYPE_INT32 else value


def _values(message: Message) -> dict[str, Any]:
    def plain(value: Any) -> object:
        if isinstance(value, Timestamp):
            return instant_of(value, "a time")
        if isinstance(value, Message):
            return _values(value)
        return dict(value) if isinstance(value, Mapping) else value

    values: dict[str, Any] = {}
    for field in typing.cast("Descriptor", message.DESCRIPTOR).fields:
        value = getattr(message, field.name)
        if field.is_repeated and not isinstance(value, Mapping):
            values[field.name] = [plain(one) for one in value]
        elif not field.has_presence or message.HasField(field.name):
            values[plain_name(field)] = plain(value)
        elif field.message_type is Timestamp.DESCRIPTOR:
            values[plain_name(field)] = None
    return values
