"""`dimts reindex`."""

import sys

from dimts.cli.options import DEFAULT_DATA, Data
from dimts.core.domain.errors import InvalidError


def reindex(*, data: Data = DEFAULT_DATA) -> int:
    """Build the index again from the stored transcripts. Searches go on meanwhile."""
    from dimts.cli.bars import progress_bars
    from dimts.core.backends.embedded import open_store
    from dimts.core.backends.tantivy_index import TantivyIndex
    from dimts.indexer.rebuild import rebuild

    if not data.expanduser().is_dir():
        raise InvalidError(f"there is no collection in {data}; `dimts add` makes one")
    with open_store(data) as store, progress_bars() as show:
        report = rebuild(store, TantivyIndex(data / "index"), progress=lambda share: show("Indexing", share))
    for recording_id, reason in report.left_out.items():
        print(f"Left out {recording_id}: {reason}. `dimts reprocess` writes its transcript again.", file=sys.stderr)
    print(f"Indexed {report.recordings:,} recordings, {report.duration_ms / 3.6e6:,.1f} hours.", file=sys.stderr)
    return 1 if report.left_out else 0
