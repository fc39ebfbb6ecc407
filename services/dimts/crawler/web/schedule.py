"""When an address is visited again."""

import time

from msgspec.structs import replace

from dimts.core.domain.address import NEVER, Address, Outcome, Role

MINUTE, HOUR, DAY = 60, 3600, 86_400


def after_reading(address: Address, *, led_to_news: bool) -> Address:
    """A document has changed only if it led somewhere new: most pages differ in some way at every visit."""
    is_front = (address.named or address.role is Role.FEED) and not address.page_number
    if address.interval_seconds:
        interval = address.interval_seconds * (0.5 if led_to_news else 1.5)
    elif is_front:
        interval = 15 * MINUTE
    elif not address.page_number and (address.depth <= 1 or (address.hub and address.depth <= 3)):
        interval = 2 * HOUR * max(1, address.depth) ** 2
    else:
        interval = 14 * DAY
    interval = min(max(interval, 5 * MINUTE), 6 * HOUR if is_front else 180 * DAY)
    return replace(address.resting(Outcome.READ, until=time.time() + interval), interval_seconds=interval)


def after_failing(address: Address, reason: str, *, may_mend: bool) -> Address:
    """A page is often published before its audio is uploaded, so missing audio may mend too."""
    if address.guessed:
        return address.resting(Outcome.IGNORED, reason)
    interval = 4 * address.interval_seconds if address.outcome == Outcome.FAILED else 0
    interval = interval or 15 * MINUTE
    if address.named or address.hub:
        interval = min(interval, DAY)
    elif interval > 30 * DAY or not (may_mend or address.role is Role.AUDIO):
        interval = NEVER
    failed = address.resting(Outcome.FAILED, reason, until=min(NEVER, time.time() + interval))
    return replace(failed, interval_seconds=interval)
