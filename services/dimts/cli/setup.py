"""`dimts setup`."""

import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from dimts.cli.place import NO_CLUSTER, ClusterFlags
from dimts.core.domain.errors import OutageError

if TYPE_CHECKING:
    from dimts.core.backends.opened import Backends
    from dimts.core.backends.settings import ClusterSettings

_RETRY_SECONDS = 2


def setup(
    *,
    wait_seconds: Annotated[float, Parameter(validator=validators.Number(gte=0))] = 120,
    cluster: ClusterFlags = NO_CLUSTER,
) -> None:
    """Make a cluster's topics and indexes, and check its bucket. Safe to run again, also while the services run.

    With the settings below, every other command works on the cluster in place of a data folder.

    Parameters
    ----------
    wait_seconds:
        How long to wait for servers that are not up yet.
    """
    give_up_at, said = time.monotonic() + wait_seconds, ""
    with cluster.open() as backends:
        while True:
            try:
                set_up(backends, cluster.settings())
                break
            except OutageError as error:
                if time.monotonic() + _RETRY_SECONDS > give_up_at:
                    raise
                if said != (said := f"Waiting: {error}"):
                    print(said, file=sys.stderr)
                time.sleep(_RETRY_SECONDS)
    print("Kafka, OpenSearch and S3 are set up.", file=sys.stderr)


def set_up(backends: "Backends", settings: "ClusterSettings", *, restoring: bool = False) -> None:
    from dimts.core.backends.opensearch_index import OpenSearchIndex
    from dimts.core.search import analysis

    with closing(OpenSearchIndex(settings.opensearch)) as index:
        index.check()
        backends.servers["s3"].check()
        if not restoring:
            _refuse_to_forget(backends)
        for server in reversed(
            list(backends.servers.values())
        ):  # the catalog last, since services start once it is there
            server.set_up()
        index.set_up()
        # Otherwise the indexers, or `dimts reindex`, build it from the transcripts.
        if not index.snapshot().analyser and not backends.store.recordings.scan({}, limit=1):
            index.rebuild([], analysis.VERSION)


def _refuse_to_forget(backends: "Backends") -> None:
    """An empty catalog over a full bucket would answer that nothing was ever said, and fetch what was removed."""
    from dimts.core.domain import keys

    if next(backends.store.blobs.keys(keys.RECORDINGS), None):
        try:
            backends.store.recordings.scan({}, limit=1)
        except OutageError as error:
            raise OutageError(
                "the bucket holds a collection whose catalog OpenSearch cannot give. If that is lost, `dimts restore` "
                "brings it back; for a new collection, give DIMTS_S3 another prefix"
            ) from error
