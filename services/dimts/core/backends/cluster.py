"""Opens a collection that is kept in Kafka, OpenSearch and S3. Nothing is asked of a server until it is needed."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dimts.core.backends.kafka_bus import KafkaBus
from dimts.core.backends.opened import Backends
from dimts.core.backends.opensearch_catalog import OpenSearchCatalog
from dimts.core.backends.s3_blobs import S3Blobs
from dimts.core.backends.scratch import own_scratch
from dimts.core.backends.settings import ClusterSettings
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store

if TYPE_CHECKING:
    from dimts.core.search.index import Index


@contextmanager
def open_cluster(settings: ClusterSettings, scratch_root: Path) -> Iterator[Backends]:
    def open_index() -> "Index":
        from dimts.core.backends.opensearch_index import OpenSearchIndex

        return OpenSearchIndex(settings.opensearch)

    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(own_scratch(scratch_root.expanduser().resolve()))
        except OSError as error:
            raise InvalidError(f"cannot use {scratch_root} as the --scratch folder: {error.strerror}") from error
        catalog = stack.enter_context(closing(OpenSearchCatalog(settings.opensearch)))
        blobs = stack.enter_context(closing(S3Blobs(settings.s3, scratch)))
        bus = stack.enter_context(closing(KafkaBus(settings.kafka)))
        yield Backends(
            Store(catalog, bus, blobs, scratch), open_index, {"opensearch": catalog, "s3": blobs, "kafka": bus}
        )
