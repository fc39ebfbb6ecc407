import gzip
import json

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from dimts.core.domain.recording import Recording, State
from dimts.core.runtime.api.json_form import to_json
from dimts.query.api.http.bindings import BINDINGS
from dimts.query.api.service import DESCRIPTOR
from dimts.v1 import search_pb2 as pb
from support.collection import id_of
from support.serving import NEWS, NEWS_ID, PRIVATE_PATH, refusal_of, served


def test_a_reply_has_the_documented_fields_with_their_defaults(api):
    reply = api.get("/v1/search", q="ዋጋ ጨምሯል").json
    assert (reply["partial"], reply["total_size"], reply["next_page_token"]) == (False, 1, "")
    (result,) = reply["results"]
    described = {
        "id": NEWS_ID,
        "title": "news",
        "source_url": "https://radio.example/1.mp3",
        "page_url": "https://radio.example/1",
        "audio_url": f"{api.at.page}/v1/recordings/{NEWS_ID}/audio",
        "duration_seconds": 40.0,
        "publish_time": "2023-11-14T22:13:20Z",
        "doubtful": False,
    }
    assert described.items() <= result["recording"].items()
    (match,) = result["matches"]
    assert {"start_seconds": 2.0, "end_seconds": 3.0, "kind": "EXACT", "text": "ዋጋ ጨምሯል።"}.items() <= match.items()
    assert match["before"].endswith("የቡና")
    assert match["after"].startswith("ነጋዴዎች")


def test_grpc_and_http_give_the_same_reply(api):
    over_grpc = json.loads(to_json(api.stub.Search(pb.SearchRequest(query="የቡና ዋጋ"))))
    assert over_grpc["total_size"] == 2
    assert over_grpc == api.get("/v1/search", q="የቡና ዋጋ").json


def test_every_method_has_a_route():
    assert {binding.name for binding in BINDINGS} == set(DESCRIPTOR.methods_by_name)


@pytest.mark.parametrize(
    ("parameters", "titles"),
    [
        ({"order": "OLDEST"}, ["market", "news"]),
        ({"order": "newest", "page_size": "", "page_token": "", "utm_source": "x"}, ["news", "market"]),
        ({"order": "NEWEST", "page_size": 10**20}, ["news", "market"]),
        ({"publish_start_time": "2023-01-01"}, ["news"]),
        ({"publish_end_time": "2023-11-14T22:13:20Z"}, ["market"]),
        ({"publish_start_time": "2023-11-15T01:13:20 03:00"}, ["news"]),
        ({"min_duration_seconds": 39.5}, ["news"]),
        ({"max_duration_seconds": 39.5}, ["market"]),
        ({"source_ids": ["disk", "none"]}, []),
        ({"recording_id": NEWS_ID, "exact": "true"}, ["news"]),
    ],
)
def test_parameters(api, parameters, titles):
    assert api.titles("የቡና ዋጋ", **parameters) == titles


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("page_size", "-1"),
        ("page_size", "ten"),
        ("page_size", "9" * 5000),
        ("max_matches", "-3"),
        ("order", "sideways"),
        ("exact", "perhaps"),
        ("min_duration_seconds", "nan"),
        ("max_duration_seconds", "-1"),
        ("publish_start_time", "01/02/2024"),
        ("publish_end_time", "0001-01-01T00:00:00+03:00"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_parameter_is_named(api, field, value):
    reply = api.get("/v1/search", q="ዋጋ", **{field: value})
    assert reply.refusal == (400, "INVALID_FIELD")
    assert reply.json["error"]["metadata"] == {"field": field}


def test_errors_have_one_form_and_the_same_reasons_in_both_transports(api):
    assert api.get("/v1/search", q="ዋጋ " * 500).refusal == (400, "QUERY_TOO_LONG")
    assert api.get("/v1/search", q="ዋጋ", page_token="x").refusal == (400, "PAGE_TOKEN")
    assert api.get("/v1/recordings/none").refusal == (404, "NOT_FOUND")
    assert api.get("/v1/nothing").refusal == (404, "NO_SUCH_ROUTE")
    assert api.ask("DELETE", "/v1/search").refusal == (405, "WRONG_METHOD")

    def search(**fields):
        return refusal_of(lambda: api.stub.Search(pb.SearchRequest(**fields)))

    assert search(query="ዋጋ " * 500) == ("INVALID_ARGUMENT", "QUERY_TOO_LONG")
    assert search(order=99) == search(publish_end_time={"seconds": 2**62}) == ("INVALID_ARGUMENT", "INVALID_FIELD")
    raw = api.channel.unary_unary("/dimts.v1.SearchService/Search")
    assert refusal_of(lambda: raw(b"\x0a\x02\xff")) == ("INVALID_ARGUMENT", "MALFORMED")
    assert refusal_of(lambda: api.channel.stream_unary("/dimts.v1.SearchService/Search")(iter([])))[1] == "MALFORMED"


@settings(max_examples=40)
@given(data=st.data())
def test_no_parameters_cause_a_server_error(api, data):
    binding = data.draw(st.sampled_from([one for one in BINDINGS if not one.body and not one.method.server_streaming]))
    values = st.one_of(st.text(), st.floats().map(str), st.integers().map(str), st.datetimes().map(str), st.just("ዋጋ"))
    parameters = data.draw(st.dictionaries(st.sampled_from(list(binding.parameters)), values, max_size=3))
    assert api.get(binding.path.format(id=NEWS_ID), **parameters).status in (200, 400)


@pytest.mark.parametrize(("route", "count"), [("recordings", 3), ("sources", 2)])
def test_paging_reaches_everything_once(api, route, count):
    ids, token = [], ""
    for _ in range(count):
        page = api.get(f"/v1/{route}", page_size=1, page_token=token).json
        ids += [one["id"] for one in page[route]]
        token = page["next_page_token"]
    assert (len(set(ids)), token) == (count, "")


def test_a_token_is_tied_to_its_request(api):
    token = api.get("/v1/recordings", page_size=1).json["next_page_token"]
    assert api.get("/v1/recordings", source_id="radio", page_token=token).refusal == (400, "PAGE_TOKEN")
    assert api.get("/v1/sources", page_token=token).refusal == (400, "PAGE_TOKEN")
    assert api.get("/v1/recordings", page_token="ሰላም").refusal == (400, "PAGE_TOKEN")


def test_sources_transcripts_and_completions(api):
    assert api.get("/v1/sources").json["sources"] == [
        {"id": "disk", "name": "ማኅደር", "recording_count": 1, "duration_seconds": 2.0},
        {"id": "radio", "name": "ሬዲዮ", "recording_count": 2, "duration_seconds": 42.0},
    ]
    assert [one["title"] for one in api.get("/v1/recordings", source_id="disk").json["recordings"]] == ["school"]
    transcript = api.get(f"/v1/recordings/{NEWS_ID}/transcript").json
    assert transcript["origin"] == "PUBLISHER"
    assert " ".join(word["text"] for word in transcript["words"]) == NEWS
    assert transcript["words"][1] == {"text": "በአዲስ", "start_seconds": 0.5, "end_seconds": 1.0, "confidence": 1.0}
    assert "ትምህርት" in api.get("/v1/completions", q="ትም").json["completions"]


def test_no_reply_names_a_path(api, shared):
    school = f"/v1/recordings/{id_of('school')}"
    for path in ("/v1/search?q=timhirt", "/v1/recordings", "/v1/sources", school, f"{school}/audio", f"{school}/clip"):
        body = api.get(path).body.decode()
        assert not any(secret in body for secret in (PRIVATE_PATH, str(shared.data), "playback/")), path


def test_a_removed_recording_says_so_before_the_index_knows(collection):
    collection.store.update(Recording, NEWS_ID, lambda now: replace(now, state=State.REMOVED, reason="private"))
    with served(collection) as api:
        assert api.titles("የቡና ዋጋ") == ["market"]
        for part in ("", "/transcript", "/audio", "/clip"):
            reply = api.get(f"/v1/recordings/{NEWS_ID}{part}")
            assert reply.refusal == (404, "REMOVED")
            assert b"private" not in reply.body
        assert refusal_of(lambda: api.stub.GetRecording(pb.GetRecordingRequest(id=NEWS_ID))) == ("NOT_FOUND", "REMOVED")


def test_any_page_may_call_a_public_server(shared):
    origin = {"Origin": "https://partner.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    with served(shared, public_url="https://search.example") as api:
        replies = [api.ask("OPTIONS", "/v1/search/voice", None, origin | asking), api.get("/v1/search", origin)]
        replies.append(api.get("/v1/recordings/none", origin))
    assert [reply.status for reply in replies] == [200, 200, 404]
    assert all(reply.headers["access-control-allow-origin"] == "*" for reply in replies)


def test_the_sites_that_a_laptops_user_visits_cannot_read_its_collection(api):
    origins = ["http://localhost:3000", "https://other.example", "http://localhost.other.example", "null"]
    allowed = [api.get("/v1/search", {"Origin": one}).headers["access-control-allow-origin"] for one in origins]
    assert allowed == ["http://localhost:3000", None, None, None]
    hosts = ["localhost:8080", "[::1]", "other.example", "127.0.0.1.other.example"]
    assert [api.get("/v1/recordings", {"Host": host}).status for host in hosts] == [200, 200, 421, 421]


def test_the_operator_can_name_the_only_sites_that_may_call(shared):
    with served(shared, allow_origin=("https://Partner.example/",)) as api:
        replies = (api.get("/v1/search", {"Origin": f"https://{name}.example"}) for name in ("partner", "other"))
        assert [reply.headers["access-control-allow-origin"] for reply in replies] == ["https://partner.example", None]


def test_the_openapi_description_carries_the_protos_comments(api):
    reply = api.get("/v1/openapi.json", {"Accept-Encoding": "gzip"})
    described = json.loads(gzip.decompress(reply.body))
    parameters = {one["name"]: one for one in described["paths"]["/v1/search"]["get"]["parameters"]}
    assert parameters["q"]["description"].startswith("Words in Ethiopic or Latin letters")
    assert "SOUND_ALIKE" in described["components"]["schemas"]["Match"]["properties"]["kind"]["enum"]


def test_health_and_reflection(api):
    health = health_pb2_grpc.HealthStub(api.channel)
    for name in ("", DESCRIPTOR.full_name):
        assert (
            health.Check(health_pb2.HealthCheckRequest(service=name)).status == health_pb2.HealthCheckResponse.SERVING
        )
    assert DESCRIPTOR.full_name in ProtoReflectionDescriptorDatabase(api.channel).get_services()
    assert api.get("/livez").status == 200
    with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
        api.channel.unary_unary("/dimts.v1.SearchService/Nothing")(b"")
