"""How much the crawler puts up with. docs/crawling.md lists the same figures."""

from dataclasses import dataclass

MB = 1_000_000


@dataclass(frozen=True, slots=True)
class Limits:
    connections: int = 500  # hosts worked on at once, each over one connection
    redirects: int = 20
    attempts: int = 3
    first_retry_seconds: float = 1  # doubles with each attempt
    connect_seconds: float = 10
    silence_seconds: float = 30
    grace_seconds: float = 60  # a body may take this long, plus its length at the slowest rate
    slowest_bytes_per_second: int = 4000
    download_seconds: float = 4 * 3600
    unsized_download_seconds: float = 20 * 60  # without a stated length it may be a live stream
    download_bytes: int = 2000 * MB
    document_bytes: int = 52 * MB  # after decompression; the sitemap protocol allows 50 MiB
    documents_before_second_process: int = 300
    backlog: int = 200  # recordings that wait for recognition, past which only fresh ones are downloaded
    free_disk_bytes: int = 1000 * MB
    rescan_seconds: float = 30
    settle_seconds: float = 15  # how long a file that appears in a watched folder must stay as it is
