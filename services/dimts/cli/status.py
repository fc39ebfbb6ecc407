"""`dimts status`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from dimts.cli.options import DEFAULT_DATA, Data, Json


def status(
    name: str = "",
    /,
    *,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    json: Json = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Say what is where and why: in the whole collection, or for one source, address, file or recording.

    Parameters
    ----------
    name:
        An address, a path or a recording's id.
    everything:
        List all that was refused, skipped or failed, not just the first 20 of each.
    """
    from dimts.cli.accounts import print_account, print_json, print_overview
    from dimts.core.admin.lookup import source_named
    from dimts.core.admin.status import explain, overview
    from dimts.core.backends.embedded import open_store

    examples = sys.maxsize if everything else 20
    with open_store(data) as store:
        accounts = explain(store, name) if name else []
        source = source_named(store, name) if name else None
        is_whole = not name or (source is not None and not any(account.recording_id for account in accounts[:1]))
        summary = overview(store, [source.id] if source else None, examples=examples) if is_whole else None
    if json:
        print_json({"accounts": accounts, "overview": summary})
        return
    for account in accounts:
        print_account(account)
    if summary:
        print_overview(summary)
