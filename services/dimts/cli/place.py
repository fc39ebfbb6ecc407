"""Where a command's collection is kept: in a data folder, or on a cluster's servers."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from cyclopts import Group, Parameter, validators
from platformdirs import user_cache_path, user_data_path

from dimts.cli.extras import needing_extra
from dimts.core.backends.settings import ClusterSettings, KafkaSettings, OpenSearchSettings, S3Settings
from dimts.core.domain.errors import InvalidError

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends

DEFAULT_DATA = user_data_path("dimts", appauthor=False)

_SERVERS = ("kafka", "opensearch", "s3")
_HOST = r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])"
_WEB = rf"https?://{_HOST}(?::\d+)?(?:/[\w./-]*)?"
_SHAPES = {
    "kafka": (rf"{_HOST}:\d+(?:, ?{_HOST}:\d+)*", "HOST:PORT, or several with commas between"),
    "opensearch": (_WEB, "an address such as https://HOST:9200, with no user or password in it"),
    "s3": (r"s3://[\w.-]+(?:/[\w./-]*)?", "s3://BUCKET or s3://BUCKET/PREFIX"),
    "s3_endpoint": (_WEB, "an address such as https://HOST:8333, with no user or password in it"),
    "cluster_name": (r"[a-z0-9][a-z0-9_-]{0,63}", "up to 64 small letters, digits, hyphens and underscores"),
}
_PAIRS = (
    ("kafka_user", "kafka_password"),
    ("opensearch_user", "opensearch_password"),
    ("s3_access_key", "s3_secret_key"),
)


@Parameter(name="*", group=Group("The cluster", sort_key=9), show_default=False)
@dataclass(frozen=True, kw_only=True)
class ClusterFlags:
    kafka: str = ""
    """Brokers, as HOST:PORT with commas between."""
    kafka_tls: bool = False
    """Reach them over TLS."""
    kafka_ca: Path | None = None
    """A PEM certificate to trust for them. Implies TLS."""
    kafka_user: str = ""
    """A SASL user."""
    kafka_password: str = field(default="", repr=False)
    """That user's password. Prefer the variable, which others cannot see."""
    kafka_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    """Default: the first."""
    kafka_partitions: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1024))] = 16
    """Of each topic: the most replicas of a worker that can share it. Default: 16."""
    opensearch: str = ""
    """OpenSearch's address, such as https://HOST:9200."""
    opensearch_ca: Path | None = None
    """A PEM certificate to trust for it."""
    opensearch_user: str = ""
    """A user for basic authentication."""
    opensearch_password: str = field(default="", repr=False)
    """That user's password. Prefer the variable."""
    opensearch_shards: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=256))] = 0
    """Of the search index, when it is next built. Default: as many as before, and at first 1."""
    opensearch_cache_mb: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 512
    """Memory for the transcripts that searches have read. Default: 512."""
    s3: Annotated[str, Parameter(name="--s3")] = ""
    """s3://BUCKET or s3://BUCKET/PREFIX."""
    s3_endpoint: Annotated[str, Parameter(name="--s3-endpoint")] = ""
    """The address of a store other than Amazon's."""
    s3_region: Annotated[str, Parameter(name="--s3-region")] = ""
    """The bucket's region."""
    s3_ca: Annotated[Path | None, Parameter(name="--s3-ca")] = None
    """A PEM certificate to trust for the store."""
    s3_access_key: Annotated[str, Parameter(name="--s3-access-key")] = ""
    """Default: the AWS_* variables, or the machine's role."""
    s3_secret_key: Annotated[str, Parameter(name="--s3-secret-key")] = field(default="", repr=False)
    """That key's secret. Prefer the variable."""
    cluster_name: str = ""
    """Begins the name of every topic and index. Default: dimts."""
    scratch: Path | None = None
    """For files in passing and for caches; nothing else is written to. Default: in the user's cache folder."""

    @property
    def given(self) -> list[str]:
        """The settings that speak of servers."""
        return [one.name for one in fields(self) if one.name != "scratch" and getattr(self, one.name) != one.default]

    @property
    def scratch_root(self) -> Path:
        return self.scratch or user_cache_path("dimts", appauthor=False) / "scratch"

    def settings(self) -> ClusterSettings:
        """No message quotes a value, since a secret may have been put in the wrong place."""
        if missing := [_variable(name) for name in _SERVERS if not getattr(self, name).strip()]:
            because = f"{_variable(self.given[0])} is set, so this is a cluster, which" if self.given else "a cluster"
            raise InvalidError(f"{because} needs {', '.join(missing)} (or the flags of those names)")
        for name, (pattern, shape) in _SHAPES.items():
            if (value := getattr(self, name).strip()) and not re.fullmatch(pattern, value):
                raise InvalidError(f"{_variable(name)} must be {shape}")
        for user, secret in _PAIRS:
            if bool(getattr(self, user)) != bool(getattr(self, secret)):
                raise InvalidError(f"{_variable(user)} and {_variable(secret)} go together")
        for server in _SERVERS:
            if (certificate := getattr(self, f"{server}_ca")) and not certificate.is_file():
                raise InvalidError(f"{_variable(f'{server}_ca')} must be the path of a PEM file")
        name = self.cluster_name.strip() or "dimts"
        return ClusterSettings(
            kafka=KafkaSettings(
                servers=self.kafka.strip().replace(" ", ""),
                name=name,
                tls=self.kafka_tls,
                ca=self.kafka_ca,
                user=_line(self.kafka_user),
                password=_line(self.kafka_password),
                mechanism=self.kafka_mechanism,
                partitions=self.kafka_partitions,
            ),
            opensearch=OpenSearchSettings(
                url=self.opensearch.strip().rstrip("/"),
                name=name,
                ca=self.opensearch_ca,
                user=_line(self.opensearch_user),
                password=_line(self.opensearch_password),
                shards=self.opensearch_shards,
                cache_mb=self.opensearch_cache_mb,
            ),
            s3=S3Settings(
                url=self.s3.strip().rstrip("/"),
                endpoint=self.s3_endpoint.strip().rstrip("/"),
                region=self.s3_region.strip(),
                ca=self.s3_ca,
                access_key=_line(self.s3_access_key),
                secret_key=_line(self.s3_secret_key),
            ),
        )

    @contextmanager
    def open(self) -> "Iterator[Backends]":
        """Whether the servers are up or not."""
        settings = self.settings()
        with needing_extra("cluster", "a cluster"):
            from dimts.core.backends.cluster import open_cluster
        with open_cluster(settings, self.scratch_root) as backends:
            yield backends


NO_CLUSTER = ClusterFlags()


@Parameter(name="*")
@dataclass(frozen=True)
class Place:
    data: Annotated[
        Path | None,
        Parameter(
            help=f"The folder that holds the collection. Default: `{DEFAULT_DATA}`, "
            "or the cluster that the settings of `dimts setup` name."
        ),
    ] = None
    cluster: Annotated[ClusterFlags, Parameter(show=False)] = NO_CLUSTER

    def not_remote(self) -> Self:
        """For a command that has no --server. Whoever has set DIMTS_SERVER does not mean the default folder."""
        if os.environ.get("DIMTS_SERVER") and not (self.data or self.cluster.given):
            raise InvalidError("this does not work through DIMTS_SERVER: run it on the server, or name a --data folder")
        return self

    @contextmanager
    def open(self, *, existing: bool = False) -> "Iterator[Backends]":
        """With `existing`, a data folder that is not there is an error. Otherwise it is made."""
        from dimts.core.domain.copies import check_catalog

        with self.open_as_it_is(existing=existing) as backends:
            check_catalog(backends.store)
            yield backends

    @contextmanager
    def open_as_it_is(self, *, existing: bool) -> "Iterator[Backends]":
        """Even if its catalog is lost."""
        if given := self.cluster.given:
            if self.data:
                raise InvalidError(f"--data names a folder and {_variable(given[0])} a cluster; leave one of them out")
            with self.cluster.open() as backends:
                for name in backends.essential:
                    backends.servers[name].check()
                yield backends
            return
        from dimts.core.backends.embedded import in_folder, open_store

        data = self.data or DEFAULT_DATA
        if existing and not data.expanduser().is_dir():
            raise InvalidError(f"there is no collection in {data}; `dimts add` makes one")
        with open_store(data) as store:
            yield in_folder(store, data)


DEFAULT_PLACE = Place()


def keep_caches_in(scratch: Path | None) -> None:
    """So that the rest of the file system may be read-only. Call it before numba is imported.

    numba turns to the user's cache folder when it cannot write beside our code, and hub models go there too.
    """
    if scratch:
        with suppress(OSError):  # reported by whatever needs the folder
            (scratch := scratch.expanduser().resolve()).mkdir(parents=True, exist_ok=True)
            os.environ.setdefault("TMPDIR", str(scratch))
            os.environ.setdefault("XDG_CACHE_HOME", str(scratch / "cache"))


def _variable(name: str) -> str:
    return f"DIMTS_{name.upper()}"


def _line(secret: str) -> str:
    """A secret that was made from a file often ends in its newline."""
    return secret.rstrip("\r\n")
