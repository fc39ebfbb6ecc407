"""All that `dimts status` says, as one value."""

from msgspec import Struct

from dimts.core.admin.lookup import source_named
from dimts.core.admin.status import Account, Overview, explain, overview
from dimts.core.domain.copies import check_catalog
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.store import Store


class Report(Struct, frozen=True):
    accounts: list[Account]
    overview: Overview | None = None


def report(store: Store, name: str = "", examples: int = 20) -> Report:
    """Of the whole collection, or of one source, address, file or recording."""
    if examples < 0:
        raise InvalidError("the number of examples cannot be negative")
    check_catalog(store)
    if not name:
        return Report([], overview(store, examples=examples))
    accounts, source = explain(store, name), source_named(store, name)
    if source is None or any(account.recording_id for account in accounts[:1]):
        return Report(accounts)
    return Report(accounts, overview(store, [source.id], examples=examples))
