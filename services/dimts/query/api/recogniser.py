"""Has spoken queries heard by a cluster's asr service, taking its replicas in turn."""

import json
import re
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc

from dimts.core.domain.errors import InvalidError, OutageError, UnreadableError
from dimts.core.domain.transcript import Transcript
from dimts.core.runtime.api.refusals import overloaded
from dimts.core.runtime.voice import NOT_AUDIO, ClipTooLongError
from dimts.v1.recogniser_pb2 import RecogniseRequest
from dimts.v1.recogniser_pb2_grpc import RecogniserServiceStub

_DEADLINE_SECONDS = 30
_CHECK_SECONDS = 5
_POLICY = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},  # so that a replica that is stopping gets no more
    "methodConfig": [
        {
            "name": [{"service": "dimts.v1.RecogniserService"}],
            # Once more, on the next replica. A clip that kills the process that hears it must not visit them all.
            "retryPolicy": {
                "maxAttempts": 2,
                "initialBackoff": "0.02s",
                "maxBackoff": "0.02s",
                "backoffMultiplier": 1,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}
_OPTIONS = [
    ("grpc.service_config", json.dumps(_POLICY)),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.per_rpc_retry_buffer_size", 4 * 2**20),  # or only a small clip would be sent again
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 5000),
]


class RemoteListener:
    """Make it inside the running loop."""

    def __init__(self, address: str, key: str = "", deadline_seconds: float = _DEADLINE_SECONDS) -> None:
        self._channel = grpc.aio.insecure_channel(target_of(address), _OPTIONS)
        self._stub: Any = RecogniserServiceStub(self._channel)  # type: ignore[no-untyped-call]
        self._checking = grpc.insecure_channel(target_of(address), _OPTIONS)
        self._metadata = [("authorization", f"Bearer {key}")] if key else []
        self._deadline_seconds = deadline_seconds

    async def hear(self, audio: bytes) -> Transcript:
        try:
            request = RecogniseRequest(audio=audio)
            reply = await self._stub.Recognise(request, timeout=self._deadline_seconds, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            raise _as_in_process(error) from error
        return Transcript.from_bytes(reply.transcript)

    def check(self) -> None:
        """Blocks, like the checks of the other servers."""
        try:
            health_pb2_grpc.HealthStub(self._checking).Check(health_pb2.HealthCheckRequest(), timeout=_CHECK_SECONDS)
        except grpc.RpcError as error:
            raise OutageError(f"no replica answers: {error.details()}") from error

    async def close(self) -> None:
        self._checking.close()
        await self._channel.close()


def target_of(address: str) -> str:
    """A name stands for all the addresses that it resolves to."""
    address = address.strip().removeprefix("dns:///")
    if re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):\d+", address):
        return f"dns:///{address}"
    if re.fullmatch(r"[\d.]+:\d+(?:,[\d.]+:\d+)+", address):
        return f"ipv4:{address}"
    raise InvalidError("--asr names the asr service as HOST:PORT, or as several IPv4:PORT with commas between")


def _as_in_process(error: grpc.aio.AioRpcError) -> Exception:
    words = error.details() or error.code().name
    match _reason(error):
        case "NOT_AUDIO":
            return UnreadableError(words.removeprefix(NOT_AUDIO))
        case "CLIP_TOO_LONG":
            return ClipTooLongError(words)
        case "OVERLOADED":
            return overloaded()
        case "KEY_INVALID":
            return OutageError("the asr service refuses our key; DIMTS_ASR_KEY must be the same for both")
    if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
        return TimeoutError()
    return OutageError(f"the asr service could not hear a clip: {words}")


def _reason(error: grpc.aio.AioRpcError) -> str:
    packed = (error.trailing_metadata() or grpc.aio.Metadata()).get("grpc-status-details-bin")
    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(packed or b"").details:
        detail.Unpack(info)
    return str(info.reason)
