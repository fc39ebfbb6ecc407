"""The OpenAPI description, derived from the protos so that it cannot drift from them."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any

import msgspec
from google.protobuf.descriptor import Descriptor, FieldDescriptor

from dimts.core.audio.encode import PLAYBACK_TYPE
from dimts.query.api.http.audio import MAX_CLIP_SECONDS
from dimts.query.api.http.bindings import BINDINGS, TIMESTAMP, Binding
from dimts.query.api.service import DESCRIPTOR

Json = dict[str, Any]

_STRING = {"type": "string"}
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_STRING: _STRING,
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32", "minimum": 0},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number", "format": "double"},
}
_ERROR_FIELDS = {
    "code": {"type": "integer", "description": "The HTTP status."},
    "status": _STRING | {"description": "The gRPC status, such as NOT_FOUND."},
    "reason": _STRING | {"description": "Stable, for programs to act on."},
    "message": _STRING | {"description": "What went wrong and what to do, in English."},
    "metadata": {"type": "object", "additionalProperties": _STRING},
}
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {"error": {"type": "object", "required": list(_ERROR_FIELDS), "properties": _ERROR_FIELDS}},
}
_REFUSED = {
    "description": "An error.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}


def openapi() -> Json:
    writer = _Writer()
    paths = {binding.path: {binding.verb.lower(): writer.operation(binding)} for binding in BINDINGS}
    paths["/v1/recordings/{id}/audio"] = _audio("GetAudio", "Our copy of a recording.", PLAYBACK_TYPE, {})
    paths["/v1/recordings/{id}/clip"] = _audio(
        "GetClip",
        f"A stretch of a recording. One longer than {MAX_CLIP_SECONDS} seconds, or the operator's limit, is shortened.",
        "audio/mpeg",
        {"start_seconds": "From the start of the recording.", "end_seconds": "By default 30 seconds later."},
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "dimts", "version": version("dimts"), "description": writer.comments[DESCRIPTOR.full_name]},
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {"schemas": writer.schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


class _Writer:
    def __init__(self) -> None:
        self.comments = msgspec.json.decode((files("dimts.v1") / "comments.json").read_bytes(), type=dict[str, str])
        self.schemas: Json = {"Error": _ERROR}

    def operation(self, binding: Binding) -> Json:
        method = binding.method
        reply = {"schema": self._message(method.output_type)}
        success = {"description": self.comments[method.output_type.full_name], "content": {"application/json": reply}}
        if method.server_streaming:
            data = _STRING | {"contentMediaType": "application/json", "contentSchema": reply["schema"]}
            success = {
                "description": f"Server-sent events. The data of each is a {method.output_type.name}, and its id the "
                "cursor, so a browser's EventSource resumes by itself.",
                "content": {
                    "text/event-stream": {"schema": {"type": "object", "properties": {"id": _STRING, "data": data}}}
                },
            }
        operation: Json = {
            "operationId": method.name,
            "description": self.comments[method.full_name],
            "parameters": [
                _parameter(name, self.comments[way[-1].full_name], self._field(way[-1]), f"{{{name}}}" in binding.path)
                for name, way in binding.parameters.items()
            ],
            "responses": {"200": success, "default": _REFUSED},
        }
        if binding.body:
            operation["requestBody"] = {
                "description": self.comments[method.input_type.fields_by_name[binding.body].full_name],
                "required": True,
                "content": {"application/octet-stream": _BYTES},
            }
        return operation

    def _message(self, message: Descriptor) -> Json:
        if message.full_name == TIMESTAMP:
            return _STRING | {"format": "date-time"}
        self.schemas[message.name] = {
            "type": "object",
            "description": self.comments[message.full_name],
            "required": [field.name for field in message.fields if not field.has_presence],
            "properties": {
                field.name: self._field(field) | {"description": self.comments[field.full_name]}
                for field in message.fields
            },
        }
        return {"$ref": f"#/components/schemas/{message.name}"}

    def _field(self, field: FieldDescriptor) -> Json:
        if field.message_type:
            one = self._message(field.message_type)
        elif field.enum_type:
            one = {"type": "string", "enum": [value.name for value in field.enum_type.values]}
        else:
            one = _SCALARS[field.type]
        return {"type": "array", "items": one} if field.is_repeated else one


def _parameter(name: str, description: str, schema: Json, in_path: bool = False) -> Json:
    place = "path" if in_path else "query"
    return {"name": name, "in": place, "required": in_path, "description": description, "schema": schema}


def _audio(name: str, description: str, media_type: str, seconds: dict[str, str]) -> Json:
    parameters = [_parameter("id", "The recording's id.", _STRING, in_path=True)]
    parameters += [_parameter(one, meaning, {"type": "number", "minimum": 0}) for one, meaning in seconds.items()]
    responses = {
        "200": {"description": "The audio.", "content": {media_type: _BYTES}},
        "206": {"description": "The bytes that a Range header asked for.", "content": {media_type: _BYTES}},
        "default": _REFUSED,
    }
    return {"get": {"operationId": name, "description": description, "parameters": parameters, "responses": responses}}
