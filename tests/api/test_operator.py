import json
import typing
from functools import partial

import grpc
import msgspec
import pytest
from google.protobuf.message_factory import GetMessageClass
from msgspec.structs import replace

from dimts.cli.place import Place
from dimts.cli.remote import Remote, reached
from dimts.cli.repair import accept, remove, retry
from dimts.cli.sources import sources
from dimts.cli.status import status
from dimts.core.domain import keys
from dimts.core.domain.errors import InvalidError, NotFoundError, TransientError
from dimts.core.domain.record import Record, Stage
from dimts.core.domain.recording import Recording, State
from dimts.core.domain.source import Source
from dimts.core.runtime.api.keys import Role, create_key, revoke_key
from dimts.crawler.api import wire
from dimts.crawler.api.calls import DESCRIPTOR, FUNCTIONS
from dimts.v1 import operator_pb2 as pb
from dimts.v1.operator_pb2_grpc import OperatorServiceStub
from support.media import tone, wav
from support.serving import NEWS_ID, bearing, refusal_of, served

SITE = "https://radio.example/amharic/"
CAPTIONS = "WEBVTT\n\n00:00.000 --> 00:01.000\nሰላም ለሁላችሁ\n"


@pytest.fixture
def server(collection):
    with served(collection) as api:
        api.remote = Remote(server=api.at.operator, key=create_key(collection.store, "me", Role.OPERATOR, 0)[1])
        yield api


def call(channel, method, metadata):
    path = f"/{DESCRIPTOR.full_name}/{method.name}"
    return lambda: list(channel.stream_stream(path)(iter([b""]), metadata=metadata))


@pytest.mark.parametrize("method", list(DESCRIPTOR.methods), ids=lambda method: method.name)
def test_no_call_succeeds_without_an_operators_key_on_any_port(api, shared, method):
    partner, (revoked, was), (_, valid) = (
        create_key(shared.store, "someone", role, 0) for role in (Role.PARTNER, Role.OPERATOR, Role.OPERATOR)
    )
    revoke_key(shared.store, revoked.id)
    operator = partial(call, api.operator_channel, method)
    assert refusal_of(operator([])) == refusal_of(operator(bearing(""))) == ("UNAUTHENTICATED", "KEY_MISSING")
    assert refusal_of(operator(bearing(partner[1]))) == ("PERMISSION_DENIED", "NOT_AN_OPERATOR")
    for wrong in (was, valid[:-1]):
        assert refusal_of(operator(bearing(wrong))) == ("UNAUTHENTICATED", "KEY_INVALID")
    with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
        call(api.channel, method, bearing(valid))()
    assert api.ask("POST", f"/{DESCRIPTOR.full_name}/{method.name}", b"", dict(bearing(valid))).status in (404, 405)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_messages_mirror_the_values_that_they_carry(name):
    local_only = {"store", "details_path", "scopes", "TABLE", "INDEXES", *Record.__struct_fields__} - {"id"}

    def compare(kinds, message):
        fields = {wire.plain_name(field): field for field in message.fields}
        assert fields.keys() == kinds.keys() - local_only, message.name
        for field_name, field in fields.items():
            for struct in structs_in(kinds[field_name]):
                compare(typing.get_type_hints(struct), field.message_type)

    def structs_in(kind):
        kinds = typing.get_args(kind) or [kind]
        return [one for one in kinds if isinstance(one, type) and issubclass(one, msgspec.Struct)]

    kinds, method = typing.get_type_hints(FUNCTIONS[name]), DESCRIPTOR.methods_by_name[name]
    result = kinds.pop("return")
    compare(kinds, method.input_type)
    if result is int or typing.get_origin(result) is list:
        compare({method.output_type.fields[0].name: result}, method.output_type)
    else:
        compare(typing.get_type_hints(structs_in(result)[0]), method.output_type)
    assert wire.arguments_of(GetMessageClass(method.input_type)(), FUNCTIONS[name]).keys() <= kinds.keys()


def test_the_commands_print_the_same_remotely(server, collection, tmp_path, capsys):
    far = {"remote": server.remote, "place": Place(tmp_path / "unused")}
    collection.store.update(Recording, NEWS_ID, lambda now: replace(now.queued(Stage.INDEX), dead=True, failure="ጠፋ"))
    assert sources("add", SITE, **far) == 0
    assert sources("pause", SITE, **far) == 0
    capsys.readouterr()
    for command in (status, partial(status, everything=True), partial(status, SITE), partial(status, NEWS_ID), sources):
        command(place=Place(collection.data))
        here = capsys.readouterr().out
        command(**far)
        assert capsys.readouterr().out == here != ""
    assert "paused" in here

    retry(**far)
    assert not collection.store.find(Recording, NEWS_ID).dead
    sources("resume", SITE, **far)
    assert [source.paused for source in collection.store.every(Source, {})] == [False]
    remove([NEWS_ID, SITE], reason="asked to", **far)
    assert server.get(f"/v1/recordings/{NEWS_ID}").refusal == (404, "REMOVED")
    assert sources("add", SITE, **far) == 1
    accept([SITE], **far)
    assert sources("add", SITE, **far) == 0
    sources("remove", SITE, **far)
    with pytest.raises(NotFoundError, match="not a source"):
        sources("pause", SITE, **far)
    assert not (tmp_path / "unused").exists()


def test_absent_options_mean_the_polite_defaults_and_no_server_folder_can_be_added(server, collection):
    add_source = partial(OperatorServiceStub(server.operator_channel).AddSource, metadata=bearing(server.remote.key))
    options = add_source(pb.AddSourceRequest(location=SITE)).options
    assert (options.delay_seconds, options.depth, options.HasField("min_amharic_share")) == (1, 10, False)
    for location in (str(collection.data), collection.data.as_uri(), "."):
        assert refusal_of(lambda: add_source(pb.AddSourceRequest(location=location)))[1] == "INVALID_FIELD"  # noqa: B023


def test_a_folder_is_uploaded_with_its_captions_and_only_once(server, collection, tmp_path, capsys):
    folder, store = tmp_path / "ማኅደር", collection.store
    folder.mkdir()
    assert sources("add", str(folder), remote=server.remote) == 0
    assert "holds no audio" in capsys.readouterr().err
    (folder / "ዜና.dat").write_bytes(audio := wav(tone(40)))  # more than one piece
    (folder / "ዜና.vtt").write_text(CAPTIONS, "utf-8")
    (folder / "page.mp3").write_text("<html></html>")
    (folder / "notes.doc").write_text("not audio")
    assert sources("add", str(folder), remote=server.remote) == 0
    assert "page.mp3" in capsys.readouterr().err
    (new,) = store.every(Recording, {"state": State.FOUND})
    assert (new.title, new.source_name, new.stage, new.local_path) == ("ዜና", "ማኅደር", Stage.DETECT, "")
    assert store.blobs.read(keys.download(new.id)) == audio
    assert store.blobs.read(keys.captions(new.id)).decode().split() == CAPTIONS.split()

    assert sources("add", str(folder / "gone.wav"), str(folder / "ዜና.dat"), remote=server.remote) == 1
    assert f"already there as {new.id}" in capsys.readouterr().out
    remove([new.id], remote=server.remote)
    assert sources("add", str(folder / "ዜና.dat"), remote=server.remote) == 1
    assert "stays out" in capsys.readouterr().err
    status(new.id, json=True, remote=server.remote)
    assert json.loads(capsys.readouterr().out)["accounts"][0]["state"] == "removed"


def test_an_upload_that_is_cut_too_long_or_too_large_leaves_nothing(server, collection):
    audio, stub = wav(tone(1)), OperatorServiceStub(server.operator_channel)

    def upload(*pieces):
        return refusal_of(lambda: stub.Upload(iter(pieces), metadata=bearing(server.remote.key)))[1]

    assert upload() == "INVALID_FIELD"
    for size in (len(audio) + 1, len(audio) - 1):
        assert upload(pb.UploadRequest(size_bytes=size, chunk=audio)) == "INVALID_FIELD"
    assert upload(pb.UploadRequest(size_bytes=len(audio), chunk=audio, captions=b"x")) == "INVALID_FIELD"
    assert upload(pb.UploadRequest(size_bytes=2_000_000_001, chunk=audio)) == "TOO_LARGE"
    assert upload(pb.UploadRequest(size_bytes=10**9, chunk=b"<html>" * 9000)) == "NOT_AUDIO"
    assert list(collection.store.every(Recording, {"state": State.FOUND})) == []
    assert list(collection.store.scratch.iterdir()) == []


def test_mistakes_in_reaching_a_server_are_named(server):
    with pytest.raises(InvalidError, match="DIMTS_KEY"):
        status(remote=Remote(server=server.at.operator))
    with pytest.raises(TransientError, match="not the operator's port"):
        status(remote=Remote(server=server.at.grpc, key=server.remote.key))
    with pytest.raises(TransientError, match="unknown or has been revoked"):
        status(remote=Remote(server=server.at.operator, key="x"))
    for address in ("127.0.0.1:port", "ftp://127.0.0.1", "127.0.0.1/v1", ":1"):
        with pytest.raises(InvalidError, match="a host and a port"), reached(Remote(server=address, key="x")):
            pass
