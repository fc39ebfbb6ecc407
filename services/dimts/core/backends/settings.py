"""Where a cluster's servers are, and how to sign in to them. Imports no client, so any command may load it."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class KafkaSettings:
    servers: str  # HOST:PORT, or several with commas between
    name: str = "dimts"  # begins every topic's and group's name
    tls: bool = False
    ca: Path | None = None  # a PEM certificate to trust, which implies TLS
    user: str = ""
    password: str = field(default="", repr=False)
    mechanism: str = "SCRAM-SHA-512"
    partitions: int = 16  # of each topic, which is how many replicas of a worker can share its messages


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenSearchSettings:
    url: str
    name: str = "dimts"  # begins every index's name
    ca: Path | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    shards: int = 0  # of the search index, when it is next built; 0 keeps its number, which at first is 1
    cache_mb: int = 512  # of transcripts, in a process that searches


@dataclass(frozen=True, slots=True, kw_only=True)
class S3Settings:
    url: str  # s3://BUCKET or s3://BUCKET/PREFIX
    endpoint: str = ""  # empty for Amazon's own
    region: str = ""
    ca: Path | None = None
    access_key: str = ""  # empty for the usual AWS_* variables, or the machine's role
    secret_key: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class ClusterSettings:
    kafka: KafkaSettings
    opensearch: OpenSearchSettings
    s3: S3Settings
