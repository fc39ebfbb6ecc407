"""`dimts reindex`."""

import sys
from contextlib import closing

from dimts.cli.place import DEFAULT_PLACE, Place


def reindex(*, place: Place = DEFAULT_PLACE) -> int:
    """Build the index again from the stored transcripts. Searches go on meanwhile."""
    from dimts.cli.bars import progress_bars
    from dimts.indexer.rebuild import rebuild

    with (
        place.not_remote().open(existing=True) as backends,
        closing(backends.open_index()) as index,
        progress_bars() as show,
    ):
        report = rebuild(backends.store, index, progress=lambda share: show("Indexing", share))
    for recording_id, reason in report.left_out.items():
        print(f"Left out {recording_id}: {reason}. `dimts reprocess` writes its transcript again.", file=sys.stderr)
    print(f"Indexed {report.recordings:,} recordings, {report.duration_ms / 3.6e6:,.1f} hours.", file=sys.stderr)
    return 1 if report.left_out else 0
