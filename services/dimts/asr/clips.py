"""Serves dimts.v1.RecogniserService."""

import hmac

from dimts.core.runtime.api.methods import Caller, Service
from dimts.core.runtime.api.refusals import unknown_key
from dimts.core.runtime.voice import Listener, heard_or_refused
from dimts.v1 import recogniser_pb2 as pb

DESCRIPTOR = pb.DESCRIPTOR.services_by_name["RecogniserService"]


class SharedKey:
    """With no key, the network must keep strangers out."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    async def admit(self, caller: Caller) -> None:
        if self._key and not hmac.compare_digest(self._key, caller.key.encode()):
            raise unknown_key()


def clip_service(listener: Listener, key: str) -> Service:
    async def recognise(request: pb.RecogniseRequest, _: Caller) -> pb.RecogniseResponse:
        return pb.RecogniseResponse(transcript=(await heard_or_refused(listener, request.audio)).to_bytes())

    return Service(DESCRIPTOR, {"Recognise": recognise}, SharedKey(key))
