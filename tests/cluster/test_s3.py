"""What S3 adds to the blob store's contract: TLS, keys, prefixes and outages."""

import dataclasses
from contextlib import closing
from pathlib import Path

import pytest
from tools.cluster.process import free_port

from dimts.core.backends.s3_blobs import S3Blobs
from dimts.core.domain.errors import InvalidError, OutageError, TransientError
from support.sites import Site, answer


@pytest.fixture
def blobs_with(settings, servers, tmp_path):
    given = servers.tls_variables
    secure = dataclasses.replace(settings.s3, endpoint=given["DIMTS_S3_ENDPOINT"], ca=Path(given["DIMTS_S3_CA"]))
    return lambda **changes: S3Blobs(dataclasses.replace(secure, **changes), tmp_path)


def test_it_works_over_tls_and_keeps_to_its_prefix(blobs_with, settings):
    ours, neighbours = blobs_with(), blobs_with(url=settings.s3.url + "2")
    ours.set_up()
    ours.write("a/1", b"ours")
    neighbours.write("a/2", b"theirs")
    assert (list(ours.keys("")), ours.read("a/1")) == (["a/1"], b"ours")


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"secret_key": "guess"}, "the secret key is wrong"),
        ({"access_key": "stranger"}, "does not know the access key"),
        ({"ca": None}, "certificate is not trusted"),
        ({"url": "s3://missing/prefix"}, "the bucket does not exist"),
    ],
)
def test_a_wrong_setting_is_named_by_a_check_and_is_an_outage_to_a_job(blobs_with, wrong, reason):
    blobs = blobs_with(**wrong)
    with pytest.raises(InvalidError, match=reason):
        blobs.set_up()
    with pytest.raises(OutageError, match=reason):  # never "not stored", which would fail the recording for good
        blobs.read("a")


def test_a_server_that_is_down_is_an_outage_that_keeps_the_file_and_names_no_address(blobs_with, tmp_path):
    blobs = blobs_with(endpoint=f"https://127.0.0.1:{free_port()}")
    (file := tmp_path / "file").write_bytes(b"audio")
    calls = (blobs.read, blobs.size, blobs.delete, lambda key: blobs.move_in(key, file), lambda key: [*blobs.keys(key)])
    for call in (*calls, lambda key: blobs.local(key).__enter__()):
        with pytest.raises(OutageError, match=r"^S3 does not answer$"):
            call("a")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(("status", "kind"), [(400, TransientError), (403, OutageError), (503, OutageError)])
def test_a_refusal_of_one_blob_costs_an_attempt_and_other_trouble_does_not(blobs_with, status, kind):
    with closing(Site()) as stand_in:
        stand_in.fallback = answer(status)
        with pytest.raises(TransientError, match=f"status {status}") as raised:
            blobs_with(endpoint=stand_in.url, ca=None).read("a")
    assert raised.type is kind
