"""Limits how often each caller may ask."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from grpc import StatusCode

from dimts.core.runtime.api.refusals import Refusal


class Rates:
    """A token bucket for each caller, which holds one minute's allowance. For the event loop's thread only."""

    def __init__(self, max_callers: int = 100_000, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_callers = max_callers
        self._clock = clock
        self._full_at: OrderedDict[str, float] = OrderedDict()  # when each bucket will have refilled

    def charge(self, caller: str, per_minute: int) -> None:
        if not per_minute:
            return
        now = self._clock()
        full_at = max(now, self._full_at.get(caller, now)) + 60 / per_minute
        if (wait := full_at - now - 60) > 1e-3:
            raise Refusal(
                StatusCode.RESOURCE_EXHAUSTED,
                "RATE_LIMITED",
                f"the limit is {per_minute} requests a minute; try again in {math.ceil(wait)} s",
                metadata={"requests_per_minute": str(per_minute)},
                retry_seconds=math.ceil(wait),
            )
        self._full_at[caller] = full_at
        self._full_at.move_to_end(caller)
        if len(self._full_at) > self._max_callers:
            self._full_at.popitem(last=False)
