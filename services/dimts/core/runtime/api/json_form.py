"""Messages as JSON: field names as in the protos, with default values included."""

import msgspec
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def to_json(message: Message) -> bytes:
    return msgspec.json.encode(
        MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
    )
