"""Tells the crawler that a host has work."""

import time
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from dimts.core.domain.host import Host
from dimts.core.domain.record import Stage
from dimts.core.domain.store import Store


def wake(store: Store, sources_by_host: Mapping[str, Collection[str]], *, insist: bool = False) -> None:
    """Call it once the addresses are stored. `insist` is the operator's, and ends a rest not asked for by the host."""
    table = store.catalog.table(Host)
    left = set(sources_by_host)
    while left:
        known = table.get(list(left))
        woken = [_woken(known.get(one) or Host(id=one), sources_by_host[one], insist) for one in left]
        changed = [host for host in woken if host.version and host is not known[host.id]]
        new = [host for host in woken if not host.version]
        stored = (table.create(new) if new else []) + (table.swap(changed) if changed else [])
        store.announce(stored)
        left = {host.id for host in new + changed} - {host.id for host in stored}


def _woken(host: Host, source_ids: Collection[str], insist: bool) -> Host:
    now = time.time()
    if insist:
        outdated = {scheme: (0.0, text) for scheme, (_, text) in host.robots.items()}  # its Crawl-delay still holds
        host = replace(host, robots=outdated, attempts=min(host.attempts, 1), dead=False)
        if not host.asked_to_rest:
            host = replace(host, rest_until=0, trouble="", postponements=0, penalty_seconds=0)
    is_queued = host.stage == Stage.CRAWL and not host.lease and host.due <= max(now, host.rest_until)
    if is_queued and set(source_ids) <= set(host.source_ids):
        return host
    host = replace(host, source_ids=tuple(sorted({*host.source_ids, *source_ids})), wakes=host.wakes + 1)
    return host if host.lease or host.dead else host.queued(Stage.CRAWL, not_before=max(now, host.rest_until))
