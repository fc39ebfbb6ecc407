"""One contract for the recogniser of clips, in process and over gRPC; then what only the second can do."""

import asyncio
from contextlib import AsyncExitStack, contextmanager

import pytest

from dimts.asr.clips import clip_service
from dimts.core.audio.decode import read_samples
from dimts.core.domain.errors import InvalidError, OutageError, TransientError, UnreadableError
from dimts.core.domain.transcript import Lattice, Transcript, Word
from dimts.core.runtime.api.grpc_server import GrpcOptions, serving_grpc
from dimts.core.runtime.api.refusals import overloaded, refusal_for
from dimts.core.runtime.voice import MAX_VOICE_BYTES, ChildListener, ClipTooLongError
from dimts.core.speech import bundled
from dimts.query.api.recogniser import RemoteListener, target_of
from support.media import tone, wav
from support.serving import on_the_loop
from support.waiting import eventually


class Replica:
    """Hears its own name, or does as it is told."""

    def __init__(self, name="replica", instead=None):
        self.name, self.instead, self.calls, self.stopping = name, instead, 0, asyncio.Event()

    async def hear(self, _):
        self.calls += 1
        if self.instead:
            await self.instead()
        return Transcript((Word(self.name, 0, 1),), Lattice.joined([]))


def raising(error):
    async def instead():
        raise error

    return instead


@contextmanager
def over_grpc(*listeners, wanted_key="", **options):
    async def start():
        addresses = []
        for one in listeners:
            where = GrpcOptions("127.0.0.1", 0, stopping=getattr(one, "stopping", None))
            port = await stack.enter_async_context(serving_grpc(clip_service(one, wanted_key), where))
            addresses.append(f"127.0.0.1:{port}")
        remote = RemoteListener(",".join(addresses), **options)
        stack.push_async_callback(remote.close)
        return remote

    stack = AsyncExitStack()
    try:
        yield on_the_loop(start())
    finally:
        on_the_loop(stack.aclose())


def heard(listener, audio=b"clip"):
    return on_the_loop(listener.hear(audio))


@pytest.fixture(scope="module")
def in_process():
    listener = ChildListener()
    on_the_loop(listener.warm_up())
    yield listener
    on_the_loop(listener.close())


@pytest.fixture(scope="module", params=["in process", "over gRPC"])
def listener(request, in_process):
    if request.param == "in process":
        yield in_process
    else:
        with over_grpc(in_process, deadline_seconds=240) as remote:
            yield remote


def test_speech_gives_words_and_their_lattice(listener, in_process):
    clip = wav(read_samples(bundled.SAMPLE / "news.opus", max_seconds=3))
    transcript = heard(listener, clip)
    assert transcript.words
    assert len(transcript.lattice.times_ms)
    assert transcript.to_bytes() == heard(in_process, clip).to_bytes()


@pytest.mark.parametrize(
    ("audio", "kind"), [(b"<html>", UnreadableError), (wav(tone(17)), ClipTooLongError)], ids=["text", "long"]
)
def test_a_bad_clip_raises_the_same_error(listener, in_process, audio, kind):
    with pytest.raises(kind) as raised:
        heard(listener, audio)
    with pytest.raises(kind) as expected:
        heard(in_process, audio)
    assert str(raised.value) == str(expected.value)


@pytest.mark.parametrize("error", [overloaded(), TransientError("the process died")], ids=["busy", "crash"])
def test_a_caller_is_told_the_same_of_a_busy_or_crashed_recogniser_which_is_asked_twice_at_most(error):
    replica = Replica(instead=raising(error))
    with over_grpc(replica) as remote, pytest.raises(type(error)) as raised:
        heard(remote)
    told, in_process = refusal_for(raised.value), refusal_for(error)
    assert (told.code, told.reason, str(told), replica.calls) == (
        in_process.code,
        in_process.reason,
        str(in_process),
        2,
    )


def test_replicas_take_turns_and_one_that_is_busy_or_stopping_is_passed_over():
    first, second = Replica("first"), Replica("second")
    with over_grpc(first, second) as remote:
        eventually(lambda: {heard(remote).text for _ in range(2)} == {"first", "second"})
        first.instead = raising(overloaded())
        assert {heard(remote, bytes(MAX_VOICE_BYTES)).text for _ in range(4)} == {"second"}
        first.instead = None
        on_the_loop(_set(second.stopping))
        eventually(lambda: {heard(remote).text for _ in range(6)} == {"first"})


async def _set(event):
    event.set()


def test_a_recogniser_that_hangs_costs_a_deadline():
    with over_grpc(Replica(instead=asyncio.Event().wait), deadline_seconds=0.2) as remote, pytest.raises(TimeoutError):
        heard(remote)


def test_a_key_keeps_strangers_out():
    with over_grpc(Replica(), wanted_key="ours", key="ours") as remote:
        assert heard(remote).text == "replica"
    for key in ("", "theirs"):
        with over_grpc(Replica(), wanted_key="ours", key=key) as remote, pytest.raises(OutageError, match="ASR_KEY"):
            heard(remote)


def test_a_name_stands_for_all_its_addresses():
    assert target_of("dimts-asr:50053") == "dns:///dimts-asr:50053"
    with pytest.raises(InvalidError, match="HOST:PORT"):
        target_of("http://dimts-asr")
